#pragma once

#include "crunch/core/axis.hpp"
#include "crunch/h5/handle.hpp"

// The values and attributes of a dimension scale, on their way from an input to a result.
namespace crunch::h5 {

/// Gives `axis` the coordinates in `scale`, if that is a list of as many numbers or texts which can be read.
/// They are read from its file when they are asked for, and the file is not held open meanwhile.
void take_coordinates(Id scale, Axis& axis);

/// The type of a dataset that holds the coordinates of `axis`.
[[nodiscard]] Handle type_of_coordinates(const Axis& axis);

/// Fills such a dataset, and gives it the attributes that the coordinates came with.
void write_coordinates(Id scale, const Axis& axis);

}  // namespace crunch::h5
