#pragma once

#include <string>
#include <vector>

#include "base/layout/element.hpp"
#include "crunch/core/error.hpp"
#include "crunch/core/shape.hpp"
#include "files/hdf5/handle.hpp"

namespace crunch::h5 {

/// The dataset holds something other than an array of numbers. Nothing is wrong with it.
class NotNumeric : public InputError {
 public:
  using InputError::InputError;
};

/// How the elements of a dataset are read.
struct StoredType {
  Element element;
  /// The library's name for what is read of one stored element, with the member names that the file uses.
  Handle memory;
  /// If that is an array of `element`s: its shape.
  Shape inner{};
  /// Whether it is the enum of FALSE and TRUE that h5py writes.
  bool is_boolean = false;

  [[nodiscard]] Index bytes() const { return element.bytes() * element_count(inner); }
};

/// Equal for types that are laid out alike, down to the names of their members.
[[nodiscard]] std::string spelling_of(Id type);

/// `members`, outermost first, lead into a compound type. Throws NotNumeric.
[[nodiscard]] StoredType stored_type(Id file_type, const std::vector<std::string>& members = {});

/// Whether a type has variable-length parts or references. Its size in the file is then not the one that the
/// library tells.
[[nodiscard]] bool points_elsewhere(Id type);

/// IEEE numbers of 2, 4 or 8 bytes, in this machine's byte order.
[[nodiscard]] Handle floating_type(std::size_t width);

/// Complex numbers are the compound {r, i}, and booleans the enum that h5py reads as such.
[[nodiscard]] Handle result_type(Type type);

/// For any type: "c64", "bool", "complex i16", "big-endian f64", "text".
[[nodiscard]] std::string describe_type(Id file_type);

}  // namespace crunch::h5
