#include "engine/stream/slab_plan.hpp"

#include <algorithm>
#include <stdexcept>

namespace crunch::stream {
namespace {

/// With less than this for each system call, the calls take longer than the bytes.
constexpr Index efficient_run_bytes = 16 << 10;

/// Slabs don't grow past this of their own accord, since pinning memory is slow.
constexpr Index large_slab_bytes = 512 << 20;

class Planner {
 public:
  Planner(const graph::Grid& grid, const Shape& extents, const SlabLimits& limits)
      : grid_(grid), limits_(limits), extents_(extents), smallest_(smallest_tile(grid, extents)) {
    least_ = limits.footprint(smallest_);
    // First the axes along which the main operand repeats, so that it is read once. Then its own, from the
    // innermost, so that its runs are long.
    const graph::Binding& main = grid.main_array();
    for (int axis = grid.summed_axis(); axis >= 0; --axis) {
      if (!main.runs_along(axis)) order_.push_back(axis);
    }
    for (auto tie = main.ties.rbegin(); tie != main.ties.rend(); ++tie) {
      if (tie->axis != graph::untied && std::ranges::count(order_, tie->axis) == 0)
        order_.push_back(tie->axis);
    }
    in_chunks_ = smallest_;
    for (const int axis : order_)
      in_chunks_[axis] = std::min(round_up(limits_.grain[axis], smallest_[axis]), extents_[axis]);
    if (needs_whole_chunks()) least_ = limits.footprint(smallest_ = in_chunks_);
  }

  [[nodiscard]] SlabPlan plan() const {
    if (least_.total(1) > limits_.memory) throw std::logic_error("the smallest slab does not fit");
    // Fewer slabs are kept in flight only where that makes each large enough to be read efficiently.
    for (int depth = least_.per_slab > large_slab_bytes ? std::min(limits_.depth, 2) : limits_.depth;;
         depth /= 2) {
      if (least_.total(depth) > limits_.memory) continue;
      Index bytes = limits_.target_bytes;
      Shape tile = grow(depth, bytes);
      while (!is_efficient(tile) && bytes < large_slab_bytes) tile = grow(depth, bytes *= 2);
      if (depth == 1 || is_efficient(tile) || tile == grow(1, bytes)) {
        return {tile, static_cast<int>(std::min<Index>(depth, Partition(whole(extents_), tile).size()))};
      }
    }
  }

 private:
  /// The slabs finish the sums of some items before they begin the next. If they cut the chunks, as in a sum
  /// over large frames, the rest of every chunk would wait meanwhile: the whole input, decoded.
  [[nodiscard]] bool needs_whole_chunks() const {
    constexpr Index many_slabs = 4;
    return extents_.back() >= many_slabs * in_chunks_.back() &&
           limits_.footprint(in_chunks_).total(1) <= limits_.memory;
  }

  [[nodiscard]] bool fits(const Shape& tile, int depth, Index bytes) const {
    const Footprint footprint = limits_.footprint(tile);
    return footprint.per_slab - least_.per_slab < bytes && footprint.between - least_.between < 4 * bytes &&
           footprint.total(depth) <= limits_.memory;
  }

  [[nodiscard]] bool is_efficient(const Shape& tile) const {
    Index runs = 0;
    for (const graph::Binding& operand : limits_.contiguous) runs += runs_of(operand, tile) - 1;
    return runs <= limits_.footprint(tile).per_slab / efficient_run_bytes;
  }

  /// Where neighbouring places of a batch axis need the same elements, as the outputs of a filter do, a slab
  /// that is short along it would mostly read those again. This lengthens `unit` there, as far as memory
  /// allows.
  [[nodiscard]] Shape beyond_overlaps(const Shape& unit, int depth) const {
    constexpr Index worthwhile = 4;
    Shape tile = unit;
    for (const graph::Binding& operand : grid_.operands) {
      for (std::size_t axis = 0; axis < operand.ties.size(); ++axis) {
        const graph::Tie& tie = operand.ties[axis];
        if (tie.overlap() == 0 || tie.axis == grid_.summed_axis()) continue;
        const Index wanted = tie.places_for(worthwhile * tie.most(smallest_, operand.shape[axis]));
        while (tile[tie.axis] < std::min(wanted, extents_[tie.axis])) {
          Shape longer = tile;
          longer[tie.axis] = std::min(2 * tile[tie.axis], extents_[tie.axis]);
          if (limits_.footprint(longer).total(depth) > limits_.memory) break;
          tile = longer;
        }
      }
    }
    return tile;
  }

  /// The largest tile that adds less than `bytes` to the smallest, in whole chunks if these are not too
  /// large.
  [[nodiscard]] Shape grow(int depth, Index bytes) const {
    const Shape& unit = fits(in_chunks_, depth, 4 * bytes) ? in_chunks_ : smallest_;
    Shape tile = beyond_overlaps(unit, depth);
    // What the overlaps added doesn't count against `bytes`, since even the first item needs it.
    const Footprint first = tile == unit ? least_ : limits_.footprint(tile);
    for (const int axis : order_) {
      const auto with_units = [&](Index units) {
        tile[axis] = std::min(units * unit[axis], extents_[axis]);
        return fits(tile, depth, bytes + first.per_slab - least_.per_slab);
      };
      // Doubling, then bisecting, never asks for the footprint of a tile so large that it overflows.
      const Index all = ceil_div(extents_[axis], unit[axis]);
      Index units = ceil_div(tile[axis], unit[axis]);
      while (units < all && with_units(2 * units)) units *= 2;
      for (Index step = units / 2; step > 0 && units < all; step /= 2) {
        units += with_units(units + step) ? step : 0;
      }
      tile[axis] = std::min(units * unit[axis], extents_[axis]);
      // Along runs that lie far apart, a slab is one place however much room is left.
      if (units < all && !grid_.is_irregular()) break;
    }
    return tile;
  }

  const graph::Grid& grid_;
  const SlabLimits& limits_;
  Shape extents_;
  Shape smallest_;
  Footprint least_;
  /// The smallest tile that cuts no chunk.
  Shape in_chunks_;
  std::vector<int> order_;
};

}  // namespace

Index runs_of(const graph::Binding& operand, const Shape& tile) {
  Shape count = operand.largest(tile);
  while (!count.empty() && count.back() == operand.shape[count.size() - 1]) count.pop_back();
  if (!count.empty()) count.pop_back();
  return element_count(count);
}

Shape smallest_tile(const graph::Grid& grid, const Shape& extents) {
  Shape tile(extents.size(), 1);
  tile.back() = std::min(grid.sum.block, extents.back());
  return tile;
}

SlabPlan plan_slabs(const graph::Grid& grid, const Shape& extents, const SlabLimits& limits) {
  return Planner(grid, extents, limits).plan();
}

}  // namespace crunch::stream
