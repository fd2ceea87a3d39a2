#pragma once

#include <functional>

#include "engine/graph/grid.hpp"

// Two users of an array often need nearly the same part of it. In `x[1:] - x[:-1]`, place i needs the places
// i + 1 and i of x. A pass then holds them both in one part, which has a margin of one beyond the slab.
namespace crunch::graph {

/// A tie with at most two links, whose range holds that of `tie` for every slab of `grid`. `extent` is that
/// of the array's axis. A tie whose steps are too large to be multiplied stays as it is.
[[nodiscard]] Tie shortened(const Tie& tie, const Region& grid, Index extent);

/// The parts that a pass holds of one array.
struct Holders {
  std::vector<Binding> bindings{};
  /// For each binding that was wanted: the number of the one whose part holds it, for every slab.
  std::vector<std::size_t> numbers{};
};

/// Unites the `wanted` bindings of one array. Two stay apart if they move differently with the slab, as `x`
/// and `x[::-1]` do, or lie so far apart that one part would save nothing. If the union also holds places
/// between the two, as for `x[9:] - x[:-9]`, then `has_room` decides.
[[nodiscard]] Holders holders_of(std::vector<Binding> wanted, const Region& grid,
                                 const std::function<bool(const Binding&)>& has_room);

/// The smallest tile of `grid`, from `tile` on, for which `array` lies in runs that are worth a system call.
[[nodiscard]] Shape with_long_runs(Shape tile, const Binding& array, const Region& grid);

/// The smallest tile of `grid`, from `tile` on, beside which the margins of `array` are small.
[[nodiscard]] Shape beyond_margins(Shape tile, const Binding& array, const Region& grid);

}  // namespace crunch::graph
