#pragma once

// Where the elements of a team's box come from, and where its outputs go.

#include <limits>

#include "crunch/image/detail/plan.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// The element of an axis that `place` stands for. Beyond a constant edge it is `place` itself.
CRUNCH_INLINE Index folded(Index place, Index extent, Edge edge) {
  if ((place >= 0 && place < extent) || edge == Edge::constant) return place;
  if (edge == Edge::nearest || extent == 1) return place < 0 ? 0 : extent - 1;
  const Index period = edge == Edge::wrap ? extent : 2 * extent - (edge == Edge::mirror ? 2 : 0);
  // A GPU is slow to divide, and only a footprint that is longer than the axis needs that.
  if (place < -period || place >= period) place %= period;
  if (place < 0) place += period;
  return place < extent ? place : period - place - (edge == Edge::reflect ? 1 : 0);
}

/// An axis of one launch.
struct TileAxis {
  Divisor tiles;
  Divisor box;
  int tile;
  Edge edge;
  /// Of the whole input, and the place in it at which the first box begins.
  Index extent;
  Index first;
  /// The part of the input that is in memory.
  Index held_start;
  Index held;
  Index outputs;
  Index in_stride;
  Index out_stride;

  /// Which of the held elements lies so far from the start of the first box. Negative for none: the place is
  /// beyond a constant edge, or no output needs it.
  [[nodiscard]] CRUNCH_INLINE Index source(Index place) const {
    const Index found = folded(first + place, extent, edge) - held_start;
    return found < held ? found : -1;
  }
};

/// What a column of a box reads if it has no element.
inline constexpr int no_column = std::numeric_limits<int>::min();

struct TileGrid {
  std::array<TileAxis, max_tile_axes> axes{};
  int rank = 0;
  Divisor channels{};
  int teams = 0;
  /// Of a box, and of those up to its last output.
  int rows = 0;
  int output_rows = 0;
  /// The words in a row of a box, and the outputs among them.
  Divisor pitch{};
  Divisor width{};
};

/// The box of one team.
class Box {
 public:
  CRUNCH_INLINE Box(const TileGrid& grid, int team) : grid_(grid), last_(grid.axes[grid.rank - 1]) {
    const Division tile = last_.tiles.divide(team);
    outer_tile_ = tile.quotient;
    start_ = Index{tile.remainder} * last_.tile;
    base_ = std::max<Index>(0, std::min(unfolded_start(), last_.held - 1));
  }

  [[nodiscard]] CRUNCH_INLINE RowPlace row(int number) const {
    constexpr Index nowhere = -(Index{1} << 59);
    RowPlace place{base_ * last_.in_stride, start_ * last_.out_stride};
    Division tile{outer_tile_, 0};
    Division row{number, 0};
    CRUNCH_ROLLED
    for (int i = grid_.rank - 2; i >= 0; --i) {
      const TileAxis& axis = grid_.axes[i];
      tile = axis.tiles.divide(tile.quotient);
      row = axis.box.divide(row.quotient);
      const Index output = Index{tile.remainder} * axis.tile + row.remainder;
      const Index source = axis.source(output);
      place.source += source >= 0 ? source * axis.in_stride : nowhere;
      place.target += row.remainder < axis.tile && output < axis.outputs ? output * axis.out_stride : nowhere;
    }
    return place;
  }

  /// From a row's source to the element of this column, or `no_column`.
  [[nodiscard]] CRUNCH_INLINE int column(int number) const {
    const Division place = grid_.channels.divide(number);
    const Index source = last_.source(start_ + place.quotient);
    return source < 0 ? no_column
                      : static_cast<int>(source - base_) * grid_.channels.value() + place.remainder;
  }

  /// The columns before this one are outputs.
  [[nodiscard]] CRUNCH_INLINE int outputs() const {
    return static_cast<int>(std::min<Index>(last_.tile, last_.outputs - start_)) * grid_.channels.value();
  }

  /// The columns from `inner(0)` to `inner(held)` are a plain copy of a part of the row.
  [[nodiscard]] int inner(Index place) const {
    const Index column = std::max<Index>(0, std::min<Index>(place - unfolded_start(), last_.box.value()));
    return static_cast<int>(column) * grid_.channels.value();
  }

  [[nodiscard]] Index held() const { return last_.held; }

 private:
  [[nodiscard]] CRUNCH_INLINE Index unfolded_start() const { return last_.first + start_ - last_.held_start; }

  const TileGrid& grid_;
  const TileAxis& last_;
  int outer_tile_;
  /// Along the last axis: its first output, and the held element from which its columns count.
  Index start_;
  Index base_;
};

/// What every kernel is launched with.
struct TileWork {
  TileGrid grid;
  const void* in;
  void* out;
  const Term* terms;
  const TilePass* passes;
  int pass_count;
  /// The word at which the last pass leaves the outputs.
  int result;
  TileSlots slots;
};

void launch_direct(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work);
void launch_cpu_tiles(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work);
CRUNCH_GPU_CODE void launch_gpu_tiles(const ExecutionSpace& space, const TilePlan& plan,
                                      const TileWork& work);
CRUNCH_GPU_CODE void launch_strips(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work);

}  // namespace crunch::detail
