#pragma once

#include <string>
#include <vector>

#include "files/reading/dataset.hpp"

// Throws InputError if a filter, a source or an external file of a dataset is missing, too short or from
// another job. For most of these, the library would read fill values and report nothing. Both functions
// return every file that holds some of the data.
namespace crunch::h5 {

/// Checks only what `wanted` needs, but its sizes and chunk indices too, and makes `dataset` ready to be
/// read.
[[nodiscard]] std::vector<std::string> prepare_to_read(Dataset& dataset, const Hyperslab& wanted);

[[nodiscard]] std::vector<std::string> require_dependencies(Id dataset);

}  // namespace crunch::h5
