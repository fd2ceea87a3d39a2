#pragma once

#include <string>
#include <vector>

#include "crunch/h5/handle.hpp"

namespace crunch::h5 {

struct Dependencies {
  /// Every file that holds some of the data.
  std::vector<std::string> files;
  /// The sources of a virtual dataset. While they are open, the library can't fail to open them.
  std::vector<Handle> sources;
};

/// Throws InputError if a filter, a source or an external file of the dataset is missing or too short.
/// For most of these, the library would read fill values and report nothing.
[[nodiscard]] Dependencies require_dependencies(Id dataset);

}  // namespace crunch::h5
