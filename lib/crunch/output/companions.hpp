#pragma once

#include "crunch/h5/result_file.hpp"

// The small datasets beside a result: its lists, and a dimension for each axis, as netCDF wants them.
namespace crunch::output {

/// NAME_offsets or NAME_failed.
struct List {
  std::string result;
  std::string path;
  const Shape* integers = nullptr;
};

/// The dimensions of the `arrays` and the `lists`. An array's scale is its dimension along that axis. Arrays
/// of one result have the same dimensions where they have the same batch; the two axes of a matrix never do.
[[nodiscard]] std::vector<h5::Dimension> dimensions_of(const std::vector<h5::ResultArray>& arrays,
                                                       const std::vector<List>& lists);

}  // namespace crunch::output
