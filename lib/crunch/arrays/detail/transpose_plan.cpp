#include "crunch/arrays/detail/transpose_plan.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace crunch::detail::arrays {
namespace {

constexpr Index tile_bytes = 16 << 10;

/// Runs of so many bytes need no tiles.
constexpr Index long_run_bytes = 128;

/// Tiles cut an axis at multiples of this, so that they begin where a sector does.
constexpr Index cut_granule = sector_bytes / sizeof(float);

struct Axis {
  Index extent;
  /// By `tile_source` and `tile_target`.
  std::array<Index, 2> strides;
  Index tile = 1;
  int scratch_stride = 0;
  int limit = 0;
};

/// Innermost first.
using Order = std::vector<Axis*>;

/// From the innermost of `to`. Those that continue each other in both arrays are one.
std::vector<Axis> merged_axes(const AnyArray& from, const AnyArray& to) {
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < to.shape.size(); ++axis) {
    if (to.shape[axis] != 1) axes.push_back({to.shape[axis], {from.strides[axis], to.strides[axis]}});
  }
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.strides[tile_target]); });
  std::vector<Axis> merged;
  for (const Axis& axis : axes) {
    const auto continues = [&](int side) {
      return axis.strides[side] == merged.back().strides[side] * merged.back().extent;
    };
    if (!merged.empty() && continues(tile_source) && continues(tile_target)) {
      merged.back().extent *= axis.extent;
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

/// An axis along which the source repeats comes last.
Order reading_order(Order order) {
  std::ranges::sort(order, {}, [](const Axis* axis) {
    return std::tuple(axis->strides[tile_source] == 0, std::abs(axis->strides[tile_source]), axis);
  });
  return order;
}

bool reads_long_runs(const Order& reading, const Order& writing, Index element_bytes) {
  Index run_bytes = element_bytes;
  auto next = reading.begin();
  for (const Axis* axis : writing) {
    if (axis->strides[tile_source] == 0) continue;
    if (axis != *next++) return run_bytes >= long_run_bytes;
    run_bytes *= axis->extent;
  }
  return true;
}

/// The elements of a tile that are neighbours in this order, and the axis that would add more.
std::pair<Index, Axis*> run_of(const Order& order) {
  Index run = 1;
  for (Axis* axis : order) {
    run *= axis->tile;
    if (axis->tile < axis->extent) return {run, axis};
  }
  return {run, nullptr};
}

/// Doubles the shorter of the two runs, as long as the tile has room.
void grow_tile(const Order& reading, const Order& writing, Index room) {
  Index elements = 1;
  int rank = 0;
  const auto grow = [&](Axis* axis) {
    if (axis == nullptr || (axis->tile == 1 && rank == max_tile_rank)) return false;
    const Index others = elements / axis->tile;
    Index tile = std::min(2 * axis->tile, axis->extent);
    if (tile * others > room) tile = room / others / cut_granule * cut_granule;
    if (tile <= axis->tile) return false;
    rank += axis->tile == 1 ? 1 : 0;
    axis->tile = tile;
    elements = others * tile;
    return true;
  };
  for (bool has_grown = true; has_grown;) {
    auto shorter = run_of(writing);
    auto longer = run_of(reading);
    if (longer.first < shorter.first) shorter.swap(longer);
    has_grown = grow(shorter.second) || grow(longer.second);
  }
  for (Axis* axis : writing) {
    axis->tile = std::min(axis->tile, round_up(even_part(axis->extent, axis->tile), cut_granule));
  }
}

TileOrder tile_order(Order order, int side, const Machine& machine) {
  std::erase_if(order, [](const Axis* axis) { return axis->tile == 1; });
  if (machine.is_cpu) {
    // A CPU has the tile in its cache, and gains more from a long inner loop than from a contiguous one.
    const auto inner =
        std::ranges::find_if(order, [](const Axis* axis) { return axis->tile >= cut_granule; });
    if (inner != order.end()) std::rotate(order.begin(), inner, inner + 1);
  }
  TileOrder axes;
  std::ranges::transform(order, axes.begin(), [&](const Axis* axis) {
    return TileAxis{Divisor(static_cast<int>(axis->tile)), static_cast<int>(axis->strides[side]),
                    axis->scratch_stride, axis->limit};
  });
  return axes;
}

std::vector<Batch<tile_place_count>> tiles_of(const Order& writing) {
  Shape counts;
  std::array<Shape, tile_place_count> strides;
  Offsets<tile_place_count> origin{};
  for (auto outer = writing.rbegin(); outer != writing.rend(); ++outer) {
    const Axis& axis = **outer;
    counts.push_back(ceil_div(axis.extent, axis.tile));
    for (const int side : {tile_source, tile_target}) strides[side].push_back(axis.tile * axis.strides[side]);
    for (const int limit : {left_of_first, left_of_second}) {
      strides[limit].push_back(axis.limit == limit ? -axis.tile : 0);
      if (axis.limit == limit) origin[limit] = axis.extent;
    }
  }
  return BatchAxes<tile_place_count>(counts, strides).from(origin).batches();
}

}  // namespace

std::optional<TransposePlan> plan_transpose(const AnyArray& from, const AnyArray& to,
                                            const Machine& machine) {
  if (element_count(to.shape) == 0) return std::nullopt;
  std::vector<Axis> axes = merged_axes(from, to);
  Order writing;
  for (Axis& axis : axes) writing.push_back(&axis);
  const Order reading = reading_order(writing);
  if (reads_long_runs(reading, writing, to.type.bytes())) return std::nullopt;
  grow_tile(reading, writing, tile_bytes / to.type.bytes());

  TransposePlan plan;
  int limit = left_of_first;
  Index span = 0;
  for (Axis* axis : reading) {
    if (axis->tile == 1) continue;
    if (axis->tile < axis->extent) axis->limit = limit++;
    // Odd strides spread a column over the banks of scratch, or the sets of a cache.
    axis->scratch_stride = plan.scratch_elements | 1;
    plan.scratch_elements = axis->scratch_stride * static_cast<int>(axis->tile);
    plan.elements *= static_cast<int>(axis->tile);
    ++plan.rank;
    span += (axis->tile - 1) * std::max(std::abs(axis->strides[0]), std::abs(axis->strides[1]));
  }
  // Offsets within a tile have 32 bits.
  if (span > std::numeric_limits<int>::max()) return std::nullopt;
  plan.reading = tile_order(reading, tile_source, machine);
  plan.writing = tile_order(writing, tile_target, machine);
  plan.tiles = tiles_of(writing);
  return plan;
}

}  // namespace crunch::detail::arrays
