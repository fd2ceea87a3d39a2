#pragma once

#include <optional>

#include "base/axes/axis.hpp"
#include "files/hdf5/handle.hpp"

// The names and coordinates that a file gives the axes of a dataset.
namespace crunch::h5 {

struct NamedAxes {
  Axes axes;
  /// Every file that holds some of their coordinates.
  std::vector<std::string> files{};
};

/// One for each extent of `shape`, which may go on past the axes of the `dataset` at `path` in `file`. An
/// axis has the name of its first dimension scale, as in netCDF, or of its NeXus axis, or else its label.
/// Coordinates that can't be read are an InputError if they `must_be_read`, and are left out otherwise.
[[nodiscard]] NamedAxes axes_of(Id file, const std::string& path, Id dataset, const Shape& shape,
                                bool must_be_read);

/// The axis that the object at `path` is the dimension of. Nothing if that is no dimension scale of `file`
/// itself.
[[nodiscard]] std::optional<Axis> dimension_at(const std::string& file, const std::string& path);

}  // namespace crunch::h5
