#include "crunch/output/companions.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace crunch::output {
namespace {

Shape stored_shape(const h5::ResultArray& array) {
  return array.is_variable_length ? Shape{std::ssize(*array.offsets) - 1} : array.shape;
}

/// NAME for NAME_real and NAME_imag, and NAME_r for NAME_r_real.
std::string unsplit_path(const h5::ResultArray& array) {
  const bool is_plane =
      array.path != array.result && (array.path.ends_with("_real") || array.path.ends_with("_imag"));
  return array.path.substr(0, array.path.size() - (is_plane ? 5 : 0));
}

h5::Dimension dimension_of(const h5::ResultArray& array, Index axis,
                           const std::vector<h5::ResultArray>& arrays) {
  const Shape shape = stored_shape(array);
  for (const h5::ResultArray& scale : arrays) {
    // The empty shard of a single item has lost the length of its first axis.
    if (scale.result == array.result && scale.scaled_axis() == axis && scale.shape[0] == shape[axis]) {
      return {scale.path, scale.shape[0]};
    }
  }
  const h5::ResultArray& first = *std::ranges::find(arrays, array.result, &h5::ResultArray::result);
  const bool is_batch =
      axis + 2 < std::ssize(shape) && first.shape.size() == shape.size() && first.shape[axis] == shape[axis];
  return {fmt::format("{}_axis{}", is_batch ? array.result : unsplit_path(array), axis), shape[axis],
          array.result};
}

}  // namespace

std::vector<h5::Dimension> dimensions_of(const std::vector<h5::ResultArray>& arrays,
                                         const std::vector<List>& lists) {
  std::vector<h5::Dimension> dimensions;
  for (const h5::ResultArray& scale : arrays) {
    if (!scale.scaled_axis()) continue;
    dimensions.push_back(
        {scale.path, scale.shape[0], scale.result, scale.path.substr(scale.result.size() + 1)});
  }
  for (const h5::ResultArray& array : arrays) {
    for (Index axis = 0; !array.scaled_axis() && axis < std::ssize(array.shape); ++axis) {
      const h5::Dimension wanted = dimension_of(array, axis, arrays);
      auto found = std::ranges::find(dimensions, wanted.path, &h5::Dimension::path);
      if (found == dimensions.end()) found = dimensions.insert(found, wanted);
      found->axes.emplace_back(array.path, axis);
    }
  }
  for (const List& list : lists) {
    dimensions.push_back(
        {list.path + "_axis0", std::ssize(*list.integers), list.result, "", {{list.path, 0}}});
  }
  return dimensions;
}

}  // namespace crunch::output
