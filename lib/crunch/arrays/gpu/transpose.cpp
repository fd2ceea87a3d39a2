#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

/// A team to a tile of at most `Rank` axes.
template <class T, int Rank>
struct TransposeKernel {
  static constexpr int max_lanes = Rank == 2 ? 256 : 128;
  static constexpr int registers = 40;

  const T* from;
  T* to;
  int elements;
  TileOrder reading;
  TileOrder writing;
  Batch<tile_place_count> tiles;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<tile_place_count> tile = tiles(lanes.team().rank);
    T* const held = scratch[Slot<T>{}];
    const T* const source = from + tile[tile_source];
    T* const target = to + tile[tile_target];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      walk(lane, reading, tile, [&](int in_array, int in_scratch) CRUNCH_INLINED {
        if constexpr (sizeof(T) < 4) {
          held[in_scratch] = source[in_array];
        } else {
          copy_async(held + in_scratch, source + in_array);
        }
      });
      await_copies();
    });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      walk(lane, writing, tile,
           [&](int in_array, int in_scratch) CRUNCH_INLINED { target[in_array] = held[in_scratch]; });
    });
  }

  /// Calls `move` with both offsets of each element that falls to `lane`.
  template <class Move>
  CRUNCH_INLINE void walk(const Worker& lane, const TileOrder& order, const Offsets<tile_place_count>& tile,
                          const Move& move) const {
    int extents[Rank];
    CRUNCH_UNROLL
    for (int axis = 0; axis < Rank; ++axis) extents[axis] = order[axis].extent_at(tile);
    CRUNCH_UNROLL_BY(4)
    for (int element = lane.rank; element < elements; element += max_lanes) {
      int rest = element;
      int in_array = 0;
      int in_scratch = 0;
      bool exists = true;
      CRUNCH_UNROLL
      for (int axis = 0; axis < Rank; ++axis) {
        const Division split = axis == Rank - 1 ? Division{0, rest} : order[axis].extent.divide(rest);
        in_array += split.remainder * order[axis].array_stride;
        in_scratch += split.remainder * order[axis].scratch_stride;
        exists &= split.remainder < extents[axis];
        rest = split.quotient;
      }
      if (exists) move(in_array, in_scratch);
    }
  }
};

/// With the kernel of the least rank that will do, since each axis costs every element a division.
template <class T, int Rank = 2>
void launch_transpose(const ExecutionSpace& space, const Machine& machine, const TransposePlan& plan,
                      const T* from, T* to) {
  if constexpr (Rank < max_tile_rank) {
    if (plan.rank > Rank) return launch_transpose<T, Rank + 1>(space, machine, plan, from, to);
  }
  using Kernel = TransposeKernel<T, Rank>;
  const int scratch_bytes = plan.scratch_elements * int{sizeof(T)};
  for (const Batch<tile_place_count>& tiles : plan.tiles) {
    launch_teams("crunch::transpose::lanes", space,
                 {tiles.count, Kernel::max_lanes, scratch_bytes, machine.lane_order},
                 Kernel{from, to, plan.elements, plan.reading, plan.writing, tiles});
  }
}

}  // namespace

void transpose_on_gpu(const ExecutionSpace& space, const Machine& machine, const TransposePlan& plan,
                      const AnyArray& from, const AnyArray& to) {
  with_raw(to.type.bytes(), [&]<class Bytes>(Bytes) {
    launch_transpose(space, machine, plan, static_cast<const Bytes*>(from.data),
                     static_cast<Bytes*>(to.data));
  });
}

}  // namespace crunch::detail::arrays
