#include "crunch/arrays/copy.hpp"

#include "crunch/arrays/detail/vectorised.hpp"
#include "crunch/arrays/elementwise.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/async_copy.hpp"
#include "crunch/team/elementwise.hpp"
#include "crunch/team/profiling.hpp"

namespace crunch {
namespace {

using namespace detail::arrays;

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
        copy_async(held + in_scratch, source + in_array);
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

struct WriteRamp {
  double* to;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const { to[at[0]] = static_cast<double>(at[1]); }
};

}  // namespace

void copy_array(const ExecutionSpace& space, const AnyArray& from, const AnyArray& to,
                const Machine& machine) {
  const ProfilingRegion region("crunch::copy_array");
  if (from.type != to.type || from.shape != to.shape) {
    throw std::invalid_argument("a copy needs arrays of one shape and type");
  }
  const std::optional<TransposePlan> plan = plan_transpose(from, to, machine);
  if (!plan) return convert_array(space, from, to, machine);
#ifndef KOKKOS_ENABLE_CUDA
  if (machine.vectorised) return launch_vectorised(space, *plan, from, to);
#endif
  with_type(to.type, [&]<class T>(T) {
    // f64 and c64 are the same to a copy.
    using Bytes = Packet<std::uint32_t, sizeof(T) / 4>;
    launch_transpose(space, machine, *plan, static_cast<const Bytes*>(from.data),
                     static_cast<Bytes*>(to.data));
  });
}

void fill_array(const ExecutionSpace& space, c128 value, const AnyArray& to, const Machine& machine) {
  convert_array(space, value, to, machine);
}

void fill_ramp(const ExecutionSpace& space, Index first, const AnyArray& to) {
  if (to.type != Type{.is_double = true} || to.shape.size() != 1) {
    throw std::invalid_argument("a ramp is a vector of f64");
  }
  launch_elementwise("crunch::fill_ramp", space,
                     BatchAxes<2>(to.shape, {to.strides, Shape{1}}).from({0, first}),
                     WriteRamp{static_cast<double*>(to.data)});
}

}  // namespace crunch
