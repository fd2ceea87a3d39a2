#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/hdf5/handle.hpp"

// How NeXus marks the data of a file: a group of the class NXdata names its signal and that signal's axes.
// Before 2014 these names were attributes of the datasets, and both forms are read.
namespace crunch::h5 {

/// The path of the signal that the `group` stands for: its own, the one that its `default` attributes lead
/// to, or else the only one in its entries.
[[nodiscard]] std::optional<std::string> nexus_signal(Id file, const std::string& group);

/// For each of the `rank` axes of the dataset at `path`: the path of its coordinates. It is empty for an axis
/// that has none, and for all if the dataset is no signal.
[[nodiscard]] std::vector<std::string> nexus_axes(Id file, const std::string& path, std::size_t rank);

}  // namespace crunch::h5
