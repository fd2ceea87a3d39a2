#pragma once

#include <string>

#include "crunch/core/shape.hpp"
#include "files/hdf5/handle.hpp"

// How netCDF-4 lays its variables and dimensions out in HDF5. A dimension is a dimension scale, and a
// variable is a dataset with a scale attached to each axis.
namespace crunch::h5 {

/// Not open if the axis has no scale. A coordinate variable is the scale of its own first axis.
[[nodiscard]] Handle dimension_of(Id dataset, unsigned axis);

/// Whether netCDF wrote the dataset, or the file that holds it.
[[nodiscard]] bool is_netcdf(Id dataset);

/// A scale that stands for a dimension which has no coordinate variable.
[[nodiscard]] bool is_mere_dimension(Id dataset);

/// Where the variable that netCDF calls `path` is stored. One that has the name of a dimension without being
/// its coordinates gets a prefix. For all else, this is `path`.
[[nodiscard]] std::string variable_path(Id file, const std::string& path);

/// The shape that netCDF shows. An unlimited dimension is as long as its longest variable, and the others end
/// in fill values that are not stored. For all else, this is the stored shape.
[[nodiscard]] Shape variable_shape(Id dataset, Shape stored);

}  // namespace crunch::h5
