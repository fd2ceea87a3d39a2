#include "engine/ranks/share.hpp"

#include <algorithm>

#include "crunch/core/sum_pieces.hpp"

namespace crunch::ranks {
namespace {

/// Even shares of so many `blocks`, which begin at multiples of `unit`.
Shape borders_at_units(Index blocks, Index unit, Index ranks) {
  const Index units = ceil_div(blocks, unit);
  Shape borders;
  for (Index rank = 0; rank <= ranks; ++rank) {
    borders.push_back(std::min(blocks, (units / ranks * rank + std::min(rank, units % ranks)) * unit));
  }
  return borders;
}

/// In the time that one block takes: the longest share, and then all pieces and the last block, which one
/// rank adds.
double duration_with(const Shape& borders) {
  constexpr double blocks_per_piece = 0.125;
  Index longest = 0;
  Index pieces = 0;
  for (std::size_t rank = 0; rank + 1 < borders.size(); ++rank) {
    longest = std::max(longest, borders[rank + 1] - borders[rank]);
    pieces += std::ssize(sum_pieces(borders[rank], borders[rank + 1]));
  }
  return static_cast<double>(longest + 1) + blocks_per_piece * static_cast<double>(pieces);
}

}  // namespace

std::size_t axis_to_share(const Shape& extents, const Shape& grain, Index shares) {
  // The busiest share's part of the items, and of the chunks.
  std::vector<double> load(extents.size());
  for (std::size_t axis = 0; axis < load.size(); ++axis) {
    const Index extent = std::max<Index>(extents[axis], 1);
    const Index longest = ceil_div(extent, shares);
    const Index decoded = std::min(extent, round_up(longest, grain[axis]));
    load[axis] = static_cast<double>(longest + decoded) / static_cast<double>(extent);
  }
  const double least = std::ranges::min(load);
  return std::ranges::find_if(load, [&](double value) { return value <= 1.1 * least; }) - load.begin();
}

Region share_along(Region region, std::size_t axis, Share share) {
  const Index extent = region.count.at(axis);
  const auto border = [&](Index index) {
    return extent / share.count * index + std::min(index, extent % share.count);
  };
  region.start[axis] += border(share.index);
  region.count[axis] = border(share.index + 1) - border(share.index);
  return region;
}

Region share_of(const Region& region, const Shape& grain, Share share) {
  if (region.size() == 0) return region;
  const Shape batch(region.count.begin(), region.count.end() - 1);
  if (!batch.empty()) return share_along(region, axis_to_share(batch, grain, share.count), share);
  return share.index == 0 ? region : Region{region.start, {0}};
}

Shape borders_of_blocks(Index blocks, Index shares) {
  // Borders between the higher nodes of the tree make fewer pieces, but less even shares.
  Shape best = borders_at_units(blocks - 1, 1, shares);
  for (Index unit = sum_fan_in; unit < blocks; unit *= sum_fan_in) {
    Shape borders = borders_at_units(blocks - 1, unit, shares);
    if (duration_with(borders) < duration_with(best)) best = std::move(borders);
  }
  return best;
}

Shape borders_of_sum(const Region& region, const Shape& grain, Index block, Index ranks) {
  if (region.size() == 0 || ranks == 1) return {};
  const Index blocks = ceil_div(region.count.back(), block);
  Shape best = borders_of_blocks(blocks, ranks);
  const double busiest =
      static_cast<double>(share_of(region, grain, {0, ranks}).size()) / static_cast<double>(region.size());
  if (1.1 * duration_with(best) >= busiest * static_cast<double>(blocks)) return {};
  for (Index& border : best) border *= block;
  return best;
}

}  // namespace crunch::ranks
