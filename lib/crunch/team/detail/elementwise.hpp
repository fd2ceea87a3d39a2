#pragma once

#include "crunch/team/detail/batch.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {
namespace detail {

template <class Body>
inline constexpr int registers_of = 40;
template <class Body>
  requires(Body::registers > 0)
inline constexpr int registers_of<Body> = Body::registers;

template <int K, class Body>
struct ElementwiseKernel {
  static constexpr int max_lanes = on_gpu ? 256 : 1;
  static constexpr int registers = registers_of<Body>;

  Batch<K> batch;
  Body body;

  /// A CPU cuts even a short batch into teams for all its threads, since each item may be a long sum.
  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const {
    const int size = on_gpu ? 2 * max_lanes : std::min(round_up(batch.count / 128 + 1, 128), 1 << 14);
    return {.end = batch.count, .size = size};
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), [&](const Tile<int>& tile) CRUNCH_INLINED {
      if constexpr (on_gpu) {
        lanes.each([&](const Worker& lane) CRUNCH_INLINED {
          for_each_index(lane, tile.size(), [&](int i) CRUNCH_INLINED { body(batch(tile.begin + i)); });
        });
      } else {
        walk(tile);
      }
    });
  }

  /// A lone lane steps along the innermost axis, and divides only where that ends.
  CRUNCH_INLINE void walk(const Tile<int>& tile) const {
    const Body local = body;
    const Offsets<K> step = batch.strides[0];
    for (int item = tile.begin; item < tile.end;) {
      const int run_end = item + batch.extents[0].value() - batch.extents[0].divide(item).remainder;
      for (Offsets<K> offsets = batch(item); item < std::min(run_end, tile.end); ++item) {
        local(offsets);
        CRUNCH_UNROLL
        for (int k = 0; k < K; ++k) offsets[k] += step[k];
      }
    }
  }
};

}  // namespace detail

/// Queues `body(offsets)` for every item of `axes`: the light passes around the real kernels. A body that
/// needs more than 40 `registers` states them.
template <int K, class Body>
void launch_elementwise(const char* label, const ExecutionSpace& space, const BatchAxes<K>& axes,
                        const Body& body) {
  using Kernel = detail::ElementwiseKernel<K, Body>;
  for (const Batch<K>& batch : axes.batches()) {
    const Kernel kernel{batch, body};
    launch_teams(label, space, {workers_for<Mapping::direct>(kernel.tiles()), Kernel::max_lanes}, kernel);
  }
}

}  // namespace crunch
