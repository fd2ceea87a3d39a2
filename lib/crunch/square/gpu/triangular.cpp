// Both kernels subtract the same terms from each unknown in the same order, so they give the same bits.

#include "crunch/square/detail/launches.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::square {
namespace {

template <class T>
struct LaneSubstitution {
  static constexpr int max_lanes = 128;
  static constexpr int registers = sizeof(T) == 16 ? 128 : 80;

  LowerSystems<T> all;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const int system = lanes.team().rank * max_lanes + lane.rank;
      if (system >= all.batch.count) return;
      const auto at = all.batch(system);
      all.judge(at, substitute_forwards(
                        all.n, all.has_unit_diagonal,
                        [&](int i, int j) CRUNCH_INLINED { return all.element(at, i, j); },
                        [&](int i) CRUNCH_INLINED { return all.known(at, i); },
                        [&](int i) CRUNCH_INLINED -> T& { return all.unknown(at, i); }));
    });
  }
};

/// What is left of `b` stays in scratch. Every lane finds the next few unknowns, and subtracts them from its
/// rows below. So it reads whole sectors of an A that lies by rows.
template <class T>
struct TeamSubstitution {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = 128;
  static constexpr bool large_scratch = true;
  static constexpr int width = sizeof(T) == 4 ? 8 : 4;

  LowerSystems<T> all;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto at = all.batch(lanes.team().rank);
    T* const rests = scratch[Slot<T>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, all.n, [&](int i) CRUNCH_INLINED { rests[i] = all.known(at, i); });
    });
    bool is_solved = true;
    CRUNCH_ROLLED
    for (int first = 0; first < all.n; first += width) {
      T unknowns[width] = {};
      CRUNCH_UNROLL
      for (int d = 0; d < width; ++d) {
        if (first + d < all.n) unknowns[d] = rests[first + d];
      }
      const auto a = [&](int i, int j) CRUNCH_INLINED { return all.element(at, i, j); };
      is_solved = substitute_in_block(all.n, first, all.has_unit_diagonal, a, unknowns) && is_solved;
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int d = 0; d < width; ++d) {
          if (lane.rank == d && first + d < all.n) all.unknown(at, first + d) = unknowns[d];
        }
        for_each_index(lane, all.n - first - width, [&](int below) CRUNCH_INLINED {
          const int i = first + width + below;
          T rest = rests[i];
          CRUNCH_UNROLL
          for (int d = 0; d < width; ++d) rest = mul_sub(a(i, first + d), unknowns[d], rest);
          rests[i] = rest;
        });
      });
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) all.judge(at, is_solved);
    });
  }
};

}  // namespace

template <class T>
void substitute_on_gpu(const ExecutionSpace& space, const Machine& machine, const LowerSystems<T>& systems) {
  // Lanes suit long systems only if they fill the card, and neighbours read the same elements of A.
  constexpr int enough_lanes = 1 << 13;
  const auto& batch = systems.batch;
  const bool shares_matrices = batch.strides[0][systems.matrix] == 0 && batch.extents[0].value() >= 8;
  const int bytes = systems.n * int{sizeof(T)};
  if (systems.n <= warp_lanes || (shares_matrices && batch.count >= enough_lanes) ||
      bytes > machine.large_scratch_bytes) {
    constexpr int lanes = LaneSubstitution<T>::max_lanes;
    return launch_teams("crunch::triangular::by_lanes", space,
                        {ceil_div(batch.count, lanes), lanes, 0, machine.lane_order},
                        LaneSubstitution<T>{systems});
  }
  const int lanes = std::min(round_up(systems.n / 4, warp_lanes), int{max_team_lanes});
  launch_teams("crunch::triangular::by_teams", space, {batch.count, lanes, bytes, machine.lane_order},
               TeamSubstitution<T>{systems});
}

template void substitute_on_gpu(const ExecutionSpace&, const Machine&, const LowerSystems<f32>&);
template void substitute_on_gpu(const ExecutionSpace&, const Machine&, const LowerSystems<f64>&);
template void substitute_on_gpu(const ExecutionSpace&, const Machine&, const LowerSystems<c64>&);
template void substitute_on_gpu(const ExecutionSpace&, const Machine&, const LowerSystems<c128>&);

}  // namespace crunch::square
