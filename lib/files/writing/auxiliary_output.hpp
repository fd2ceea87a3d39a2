#pragma once

#include "files/writing/netcdf_output.hpp"

namespace crunch::h5 {

/// Gives each dataset that uses these `dimensions` the auxiliary coordinates and the bounds that lie along
/// its axes, and the attributes that name them. The dimensions are attached already.
///
/// A variable keeps its name, and is shared with all datasets that have the same. Where that name is taken by
/// something else, or one of its dimensions is called after a result, it is called after the result too.
void add_auxiliaries(Id file, const std::vector<Dimension>& dimensions);

}  // namespace crunch::h5
