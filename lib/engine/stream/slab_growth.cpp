#include "engine/stream/slab_growth.hpp"

#include <algorithm>
#include <optional>

#include "engine/stream/device.hpp"

namespace crunch::stream {
namespace {

struct RatedPlan {
  SlabPlan plan;
  Index bytes = 0;
  double seconds = 0;
};

class Grower {
 public:
  Grower(const graph::Grid& grid, const Shape& extents, const SlabLimits& limits, const SlabCost& cost)
      : grid_(grid), extents_(extents), limits_(limits), cost_(cost), periods_(cost.periods()) {}

  [[nodiscard]] RatedPlan rated(const Shape& tile, int most_depth) const {
    // With one slab in flight, reading and writing don't overlap with the kernels.
    constexpr double without_overlap = 1.2;
    const auto depth = static_cast<int>(std::min<Index>(most_depth, Partition(whole(extents_), tile).size()));
    const Footprint bytes = limits_.footprint(tile);
    return {{tile, depth},
            bytes.total(depth),
            cost_.seconds(tile) * (depth == 1 && limits_.depth > 1 ? without_overlap : 1) +
                SlabCost::allocation_seconds(depth * bytes.per_slab, bytes.shared + bytes.between)};
  }

  /// Lengthens one axis at a time, always the one that saves the most time for the memory that it takes.
  [[nodiscard]] RatedPlan grown(const Shape& tile, int depth) const {
    RatedPlan now = rated(tile, depth);
    while (const std::optional<RatedPlan> next = best_step(now, depth)) now = *next;
    return now;
  }

 private:
  [[nodiscard]] std::optional<RatedPlan> best_step(const RatedPlan& now, int depth) const {
    constexpr double least_gain = 0.03;
    std::optional<RatedPlan> best;
    double best_yield = 0;
    for (int axis = grid_.summed_axis(); axis >= 0; --axis) {
      for (const Index length : longer(now.plan.tile[axis], axis)) {
        Shape tile = now.plan.tile;
        tile[axis] = length;
        const RatedPlan next = rated(tile, depth);
        const double gain = now.seconds - next.seconds;
        const double yield = gain / static_cast<double>(std::max<Index>(next.bytes - now.bytes, 1));
        if (next.bytes > limits_.memory || gain < least_gain * now.seconds || yield <= best_yield) continue;
        best = next;
        best_yield = yield;
      }
    }
    return best;
  }

  /// Twice the `length`, which keeps it on the borders of chunks and blocks, and a length that ends with an
  /// item.
  [[nodiscard]] Shape longer(Index length, int axis) const {
    if (length >= extents_[axis]) return {};
    Shape lengths{std::min(2 * length, extents_[axis])};
    const Index block = axis == grid_.summed_axis() ? grid_.sum.block : 1;
    if (periods_[axis] > 1)
      lengths.push_back(std::min(round_up(round_up(length + 1, periods_[axis]), block), extents_[axis]));
    return lengths;
  }

  const graph::Grid& grid_;
  const Shape& extents_;
  const SlabLimits& limits_;
  const SlabCost& cost_;
  Shape periods_;
};

}  // namespace

SlabPlan without_waste(const SlabPlan& plan, const graph::Grid& grid, const Shape& extents,
                       const SlabLimits& limits, const SlabCost& cost) {
  // The estimate is rough, so only a clear gain counts. On a GPU it understates gains, since the transfers
  // that it includes run beside the kernels.
  const double clear_gain = Device::is_gpu() ? 1.1 : 1.25;
  // The search takes about as long as some slabs' launches.
  constexpr double slabs_for_search = 20;
  if (plan.tile == extents || cost.seconds(plan.tile) < clear_gain * cost.seconds(extents) +
                                                            slabs_for_search * cost.launch_seconds()) {
    return plan;
  }
  std::vector<Shape> starts{plan.tile};
  // The estimate knows nothing of chunks, so slabs that follow them may only grow.
  if (element_count(limits.grain) == 1) starts.push_back(smallest_tile(grid, extents));
  // A symmetric product takes half the time in a slab that has all of it, which no doubling would show.
  Shape all_items = extents;
  all_items.back() = std::min(round_up(limits.grain.back(), grid.sum.block), extents.back());
  if (saturated_product(graph::batch_of(whole(extents)).count) <= limits.memory) starts.push_back(all_items);
  const Grower grower(grid, extents, limits, cost);
  RatedPlan best = grower.rated(plan.tile, plan.depth);
  best.seconds /= clear_gain;
  for (const Shape& start : starts) {
    for (int depth = limits.depth; depth > 0; depth /= 4) {
      const RatedPlan other = grower.grown(start, depth);
      if (other.bytes <= limits.memory && other.seconds < best.seconds) best = other;
    }
  }
  return best.plan;
}

}  // namespace crunch::stream
