#include "crunch/ranks/share.hpp"

#include <algorithm>

namespace crunch::ranks {

Region share_of(const Region& region, const Shape& grain, Share share) {
  Region result = region;
  if (region.size() == 0) return result;
  if (region.count.size() == 1) {
    if (share.index > 0) result.count[0] = 0;
    return result;
  }
  // The busiest share's part of the items, and of the chunks.
  std::vector<double> load(region.count.size() - 1);
  for (std::size_t axis = 0; axis < load.size(); ++axis) {
    const Index extent = region.count[axis];
    const Index longest = ceil_div(extent, share.count);
    const Index decoded = std::min(extent, round_up(longest, grain[axis]));
    load[axis] = static_cast<double>(longest + decoded) / static_cast<double>(extent);
  }
  const double least = std::ranges::min(load);
  const auto axis =
      std::ranges::find_if(load, [&](double value) { return value <= 1.1 * least; }) - load.begin();
  const Index extent = region.count[axis];
  const auto border = [&](Index index) {
    return extent / share.count * index + std::min(index, extent % share.count);
  };
  result.start[axis] += border(share.index);
  result.count[axis] = border(share.index + 1) - border(share.index);
  return result;
}

}  // namespace crunch::ranks
