#include "crunch/arrays/cpu/copy_run.hpp"
#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

template <class T>
struct TransposeTiles {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;

  const T* from;
  T* to;
  TileOrder reading;
  TileOrder writing;
  Batch<tile_place_count> tiles;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<tile_place_count> tile = tiles(lanes.team().rank);
    T* const held = scratch[Slot<T>{}];
    copy_tile(reading, tile, from + tile[tile_source], &TileAxis::array_stride, held,
              &TileAxis::scratch_stride);
    copy_tile(writing, tile, held, &TileAxis::scratch_stride, to + tile[tile_target],
              &TileAxis::array_stride);
  }

  static void copy_tile(const TileOrder& order, const Offsets<tile_place_count>& tile, const T* source,
                        int TileAxis::* source_stride, T* target, int TileAxis::* target_stride) {
    std::array<int, max_tile_rank> extent{};
    std::array<Index, max_tile_rank> in{};
    std::array<Index, max_tile_rank> out{};
    for (int axis = 0; axis < max_tile_rank; ++axis) {
      extent[axis] = order[axis].extent_at(tile);
      in[axis] = order[axis].*source_stride;
      out[axis] = order[axis].*target_stride;
    }
    for (int k = 0; k < extent[3]; ++k) {
      for (int j = 0; j < extent[2]; ++j) {
        for (int i = 0; i < extent[1]; ++i) {
          copy_run(source + i * in[1] + j * in[2] + k * in[3], in[0],
                   target + i * out[1] + j * out[2] + k * out[3], out[0], extent[0]);
        }
      }
    }
  }
};

}  // namespace

void launch_on_cpu(const ExecutionSpace& space, const TransposePlan& plan, const AnyArray& from,
                   const AnyArray& to) {
  with_raw(to.type.bytes(), [&]<class T>(T) {
    for (const Batch<tile_place_count>& tiles : plan.tiles) {
      launch_teams("crunch::transpose::vectorised", space,
                   {tiles.count, 1, plan.scratch_elements * int{sizeof(T)}},
                   TransposeTiles<T>{static_cast<const T*>(from.data), static_cast<T*>(to.data), plan.reading,
                                     plan.writing, tiles});
    }
  });
}

}  // namespace crunch::detail::arrays
