#include "engine/ops/arrays/reshaped_axes.hpp"

#include <algorithm>

namespace crunch::ops {

Axes reshaped_axes(const Axes& axes, const Shape& shape) {
  Axes parts;
  for (const Axis& axis : axes) {
    if (axis.merged) parts.insert(parts.end(), axis.merged->begin(), axis.merged->end());
    if (!axis.merged) parts.push_back(axis);
  }
  // A new axis is made of whole parts if as many elements lie before each of its ends as before one of
  // theirs.
  Shape borders{1};
  for (const Axis& part : parts) borders.push_back(borders.back() * part.length);
  Axes result = unnamed_axes(shape);
  Index before = 1;
  auto unused = borders.begin();
  for (Axis& axis : result) {
    const auto start = std::find(unused, borders.end(), before);
    before *= axis.length;
    if (start == borders.end()) continue;
    const auto end = std::find(start + 1, borders.end(), before);
    if (end == borders.end()) continue;
    unused = end;
    Axes own(parts.begin() + (start - borders.begin()), parts.begin() + (end - borders.begin()));
    if (std::ranges::count(own, axis.length, &Axis::length) > 0) {
      axis = *std::ranges::find(own, axis.length, &Axis::length);
    } else if (std::ranges::any_of(own, &Axis::is_named)) {
      axis.merged = std::make_shared<const Axes>(std::move(own));
    }
  }
  return result;
}

}  // namespace crunch::ops
