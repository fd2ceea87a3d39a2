// Elementwise functions and transposes on a CPU.

#include <cstring>

#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

template <class T>
CRUNCH_INLINE void copy_run(const T* from, Index from_step, T* to, Index to_step, int count) {
  if (count < 8) {
    // A loop that is vectorised takes longer to begin.
    CRUNCH_UNROLL
    for (int i = 0; i < 7; ++i) {
      if (i == count) break;
      to[i * to_step] = from[i * from_step];
    }
  } else if (to_step == 1 && from_step == 1) {
    std::memcpy(to, from, count * sizeof(T));
  } else if (to_step == 1 && from_step == 0) {
    std::fill_n(to, count, T{*from});
  } else {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
  }
}

/// Copies `count` elements of `array` from `first` on into `packed`, or back. It divides only where the
/// second axis ends, since the first may be very short.
template <class T, bool Gathers>
void move_elements(const MapArray& array, int first, int count, void* packed) {
  const Batch<1>& places = array.places;
  const int row = places.extents[0].value();
  const Index step = places.strides[0][0];
  T* next = static_cast<T*>(packed);
  while (count > 0) {
    auto [rows_before, column] = places.extents[0].divide(first);
    T* start = static_cast<T*>(array.data) + places(first - column)[0];
    int rows = places.extents[1].value() - places.extents[1].divide(rows_before).remainder;
    for (; rows > 0 && count > 0; --rows, start += places.strides[1][0], column = 0) {
      const int run = std::min(count, row - column);
      T* const strided = start + column * step;
      Gathers ? copy_run(strided, step, next, 1, run) : copy_run(next, 1, strided, step, run);
      next += run;
      first += run;
      count -= run;
    }
  }
}

/// A team takes its elements in chunks that stay in the cache. The function's loop works on an array itself
/// where a chunk of it is contiguous, and on a copy in scratch otherwise.
struct MapChunks {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;
  static constexpr int chunk_bytes = 4096;
  static constexpr int team_elements = 1 << 14;
  static constexpr int scratch_bytes = (max_arity + 1) * chunk_bytes;

  using Move = void (*)(const MapArray& array, int first, int count, void* packed);

  Map map;
  FunctionLoop loop;
  Move gather;
  Move scatter;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const int chunk = static_cast<int>(chunk_bytes / std::max(map.in.bytes(), map.out.bytes()));
    const auto copy_of = [&](int k) { return scratch[Slot<std::byte>{k * chunk_bytes}]; };
    for (int k = 0; k < map.arity; ++k) {
      // This also defines the elements that fill up a last granule.
      with_type(map.in, [&]<class T>(T) {
        std::fill_n(reinterpret_cast<T*>(copy_of(k)), chunk, scalar_cast<T>(map.operands[k].constant));
      });
    }
    const int begin = lanes.team().rank * team_elements;
    const int end = std::min(begin + team_elements, map.result.places.count);
    for (int first = begin; first < end; first += chunk) {
      const int count = std::min(chunk, end - first);
      std::array<void*, max_arity> in{copy_of(0), copy_of(1), copy_of(2)};
      for (int k = 0; k < map.arity; ++k) {
        if (map.operands[k].data == nullptr) continue;
        if (void* const run = contiguous(map.operands[k], map.in, first, count)) {
          in[k] = run;
        } else {
          gather(map.operands[k], first, count, in[k]);
        }
      }
      void* const out = contiguous(map.result, map.out, first, count);
      loop(in[0], in[1], in[2], out != nullptr ? out : copy_of(max_arity), ceil_div(count, loop_granule));
      if (out == nullptr) scatter(map.result, first, count, copy_of(max_arity));
    }
  }

  /// Null unless these elements are whole granules without a gap.
  static void* contiguous(const MapArray& array, Type type, int first, int count) {
    const Divisor& row = array.places.extents[0];
    if (array.places.strides[0][0] != 1 || count % loop_granule != 0) return nullptr;
    if (row.divide(first).remainder + count > row.value()) return nullptr;
    return static_cast<std::byte*>(array.data) + array.places(first)[0] * type.bytes();
  }
};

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

void launch_on_cpu(const ExecutionSpace& space, const Map& map) {
  const MapChunks kernel{
      map, function_loop(map),
      with_type(map.in, []<class T>(T) -> MapChunks::Move { return move_elements<T, true>; }),
      with_type(map.out, []<class T>(T) -> MapChunks::Move { return move_elements<T, false>; })};
  const Index teams = ceil_div(map.result.places.count, MapChunks::team_elements);
  launch_teams("crunch::map::vectorised", space, {teams, 1, MapChunks::scratch_bytes}, kernel);
}

void launch_on_cpu(const ExecutionSpace& space, const TransposePlan& plan, const AnyArray& from,
                   const AnyArray& to) {
  with_type(to.type, [&]<class T>(T) {
    for (const Batch<tile_place_count>& tiles : plan.tiles) {
      launch_teams("crunch::transpose::vectorised", space,
                   {tiles.count, 1, plan.scratch_elements * int{sizeof(T)}},
                   TransposeTiles<T>{static_cast<const T*>(from.data), static_cast<T*>(to.data), plan.reading,
                                     plan.writing, tiles});
    }
  });
}

}  // namespace crunch::detail::arrays
