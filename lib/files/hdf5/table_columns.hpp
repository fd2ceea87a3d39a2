#pragma once

#include <string>
#include <vector>

#include "files/hdf5/handle.hpp"

namespace crunch::h5 {

/// A column of a table: a member of a compound type that has no members of its own.
struct Member {
  /// The names of the compounds around it, outermost first, and then its own.
  std::vector<std::string> path;
  bool is_numeric = false;
};

/// All columns of a type, through nested compounds and arrays of them. A complex number is one value, so like
/// any type that is not a compound it has none.
[[nodiscard]] std::vector<Member> members_of(Id file_type);

/// "position.x"
[[nodiscard]] std::string member_name(const std::vector<std::string>& path);

}  // namespace crunch::h5
