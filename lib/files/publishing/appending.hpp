#pragma once

#include "base/sys/file.hpp"
#include "files/publishing/result_dimensions.hpp"

// What --append must look out for in a file that is the user's.
namespace crunch::output {

/// Throws InputError if another program has `file` open for writing, or if the file is no longer as it was
/// `before`. Replacing it with our copy would then drop what that program wrote.
void require_undisturbed(const std::string& file, const sys::FileStatus& before);

/// The paths that a result needs in a file.
struct Claim {
  /// The result's name. All datasets of an earlier result of that name are replaced.
  std::string name;
  /// The paths that the user named. --force replaces any dataset there.
  std::vector<std::string> named{};
  /// The paths that we made up, such as NAME_r. --force replaces a dataset there only if an earlier result
  /// owns it.
  std::vector<std::string> companions{};
};

/// The datasets of `file` that make way for `claim`. Throws InputError if something is in its way that must
/// stay.
[[nodiscard]] std::vector<std::string> datasets_to_replace(const std::string& file, const Claim& claim);

/// What `file` has at `path`, once the `replaced` datasets are gone.
[[nodiscard]] Namesake namesake_in(const std::string& file, const std::vector<std::string>& replaced,
                                   const std::string& path, const Axis& axis);

}  // namespace crunch::output
