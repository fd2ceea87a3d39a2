#include "crunch/team/crews.hpp"

namespace crunch {

Crews plan_crews(int size, Index elements, int element_bytes, const Machine& machine) {
  // Small teams wait least at their barriers, and fill the scratch of a multiprocessor most evenly.
  constexpr int wanted_lanes = 128;
  constexpr Index wanted_bytes = Index{36} << 10;
  Crews crews{Divisor(size), 1, static_cast<int>(elements)};
  if (machine.is_cpu) return crews;
  const auto busy_fraction = [&](int count) {
    return count * size / static_cast<double>(round_up(count * size, warp_lanes));
  };
  for (int count = 2; count * size <= wanted_lanes && count * elements * element_bytes <= wanted_bytes;
       ++count) {
    if (busy_fraction(count) >= busy_fraction(crews.count) || crews.lanes() <= wanted_lanes / 4)
      crews.count = count;
  }
  return crews;
}

MatrixWalk::MatrixWalk(const Shape& strides, const Point<2>& most, int lanes)
    : strides_{strides.end()[-2], strides.back()},
      down_(most[1] == 1 || (most[0] > 1 && std::abs(strides_[0]) < std::abs(strides_[1]))),
      near_(std::clamp(down_ ? most[0] : most[1], 1, lanes)),
      far_(lanes / near_.value()),
      step_(far_ * strides_[down_ ? 1 : 0]) {}

}  // namespace crunch
