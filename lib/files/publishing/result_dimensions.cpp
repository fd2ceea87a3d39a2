#include "files/publishing/result_dimensions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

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

class Dimensions {
 public:
  Dimensions(const std::vector<h5::ResultArray>& arrays, const FindNamesake& find_namesake)
      : arrays_(arrays), find_namesake_(find_namesake) {
    for (const h5::ResultArray& array : arrays) {
      taken_.insert({array.path, array.result});
      for (const char* suffix : {h5::offsets_suffix, h5::failed_suffix, h5::files_suffix})
        taken_.insert(array.result + suffix);
    }
  }

  void attach(const h5::ResultArray& array, Index axis) {
    const bool has_name = axis < std::ssize(array.axes) && array.axes[axis].is_named() &&
                          array.axes[axis].length == stored_shape(array)[axis];
    h5::Dimension* dimension = has_name ? named(array, array.axes[axis]) : nullptr;
    (dimension != nullptr ? *dimension : unnamed(array, axis))
        .uses.push_back({array.path, axis, array.result, has_name ? array.axes[axis] : Axis{}});
  }

  std::vector<h5::Dimension> all;

 private:
  /// Null if all paths that it might have are taken.
  h5::Dimension* named(const h5::ResultArray& array, const Axis& axis) {
    const std::string plain = array.path.substr(0, array.path.rfind('/') + 1) + axis.name;
    for (const std::string& path :
         {plain, array.result + "_" + axis.name, unsplit_path(array) + "_" + axis.name}) {
      if (taken_.contains(path) || (path == plain && axis.is_made)) continue;
      const auto found = std::ranges::find(all, path, &h5::Dimension::path);
      if (found != all.end()) {
        if (found->axis.is_same_as(axis)) return &*found;
        continue;
      }
      const Namesake namesake = path == plain ? find_namesake_(path, axis) : Namesake::none;
      if (namesake == Namesake::other) continue;
      return &all.emplace_back(
          h5::Dimension{path, axis, path == plain ? "" : array.result, namesake == Namesake::same_axis});
    }
    return nullptr;
  }

  h5::Dimension& unnamed(const h5::ResultArray& array, Index axis) {
    const Shape shape = stored_shape(array);
    const h5::ResultArray& first = *std::ranges::find(arrays_, array.result, &h5::ResultArray::result);
    const bool is_batch = axis + 2 < std::ssize(shape) && first.shape.size() == shape.size() &&
                          first.shape[axis] == shape[axis];
    const std::string path = fmt::format("{}_axis{}", is_batch ? array.result : unsplit_path(array), axis);
    const auto found = std::ranges::find_if(
        all, [&](const h5::Dimension& other) { return other.path == path && !other.axis.is_named(); });
    return found != all.end() ? *found
                              : all.emplace_back(h5::Dimension{path, {.length = shape[axis]}, array.result});
  }

  const std::vector<h5::ResultArray>& arrays_;
  const FindNamesake& find_namesake_;
  std::set<std::string> taken_;
};

}  // namespace

std::vector<h5::Dimension> dimensions_of(const std::vector<h5::ResultArray>& arrays,
                                         const std::vector<List>& lists, const FindNamesake& find_namesake) {
  Dimensions dimensions(arrays, find_namesake);
  for (const h5::ResultArray& array : arrays) {
    for (Index axis = 0; axis < std::ssize(array.shape); ++axis) dimensions.attach(array, axis);
  }
  for (const List& list : lists) {
    dimensions.all.push_back(
        {list.path + "_axis0", {.length = list.size()}, list.result, false, {{list.path, 0}}});
  }
  return std::move(dimensions.all);
}

}  // namespace crunch::output
