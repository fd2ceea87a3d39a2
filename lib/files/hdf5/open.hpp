#pragma once

#include <string>
#include <vector>

#include "files/hdf5/handle.hpp"
#include "files/hdf5/live_files.hpp"

namespace crunch::h5 {

/// Read-only, and also while a writer holds it. Its error names the file and says what that is instead.
[[nodiscard]] Handle open_file(const std::string& path);

/// Whether every link on the way to `path` exists. The last may still dangle.
[[nodiscard]] bool has_link(Id file, const std::string& path);

/// Not open if the `path`, from the file's root or from a group, leads nowhere.
[[nodiscard]] Handle find_object(Id place, const std::string& path);

/// The names of a group's links, in their order.
[[nodiscard]] std::vector<std::string> link_names(Id group);

/// A group, a dataset or a named type. Its error is a predicate that says where the way breaks off.
[[nodiscard]] Handle open_object(Id file, const std::string& path);

}  // namespace crunch::h5
