#pragma once

#include <optional>

#include "crunch/core/axis.hpp"
#include "crunch/h5/handle.hpp"

// The names and coordinates that a file gives the axes of a dataset.
namespace crunch::h5 {

/// One for each extent of `shape`, which may go on past the dataset's own axes. An axis has the name of its
/// first dimension scale, as in netCDF, or else its label. Coordinates that can't be read are left out, with
/// a predicate in `warnings`.
[[nodiscard]] Axes axes_of(Id dataset, const Shape& shape, std::vector<std::string>& warnings);

/// The axis that the object at `path` is the dimension of. Nothing if that is no dimension scale of `file`
/// itself.
[[nodiscard]] std::optional<Axis> dimension_at(const std::string& file, const std::string& path);

}  // namespace crunch::h5
