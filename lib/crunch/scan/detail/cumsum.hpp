#pragma once

#include "crunch/scan/cumsum.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

inline constexpr int sweep_lanes = 256;
inline constexpr int long_run_bytes = 128;
inline constexpr int short_line = 16;

/// Teams that sum whole lines in one sweep post their sums on a *board*, for later teams to read. It has a
/// count of the teams that have begun, and then for each line the total of each tile, and the sum up to the
/// end of each block.
enum class BoardColumn { total, through_block };
inline constexpr int board_columns = 2;

/// What terms of `T` are added in. Integers are unsigned, so that they wrap.
template <class T>
using RunningSum = std::conditional_t<std::is_floating_point_v<T>, double, T>;

/// Adding it changes nothing, not even a -0.
template <class S>
inline constexpr S no_sum = -S{};

/// One sweep over blocks of real terms. It writes `totals` if that is set, and else `sums`.
struct SumSweep {
  Type type;
  LineLayout lines;
  CumsumPlan plan;
  Stretch terms;
  void* totals = nullptr;
  const void* starts = nullptr;
  Stretch sums{};
  /// For whole lines in one sweep: where the teams post their sums.
  std::uint64_t* board = nullptr;

  [[nodiscard]] CRUNCH_INLINE Index blocks() const { return ceil_div(terms.count, plan.block); }
};

/// Calls `f` with a zero of the C++ type that holds the real parts of `type`.
template <class F>
void with_term_type(Type type, const F& f) {
  if (!type.is_floating()) return f(std::uint64_t{});
  return type.is_double ? f(f64{}) : f(f32{});
}

/// Queues the sum of the totals before each of the `blocks` of some real lines.
void find_block_starts(const ExecutionSpace& space, Type type, LineLayout lines, Index blocks,
                       const void* totals, void* starts, LaneOrder order);

void sweep_on_cpu(const ExecutionSpace& space, const SumSweep& sweep);
CRUNCH_GPU_CODE void sweep_on_gpu(const ExecutionSpace& space, const SumSweep& sweep, LaneOrder order);

}  // namespace crunch::detail
