#include <bit>

#include "crunch/scan/detail/cumsum.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The totals of a line must be added one after another, so only their loads and stores are shared: a team
/// holds a tile of totals for some lines, and one lane goes through each line.
template <class S>
struct StartsKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 128;
  /// The totals that a lane moves for each tile, and that one adds at a time.
  static constexpr int run = 16;

  const S* totals;
  S* starts;
  LineLayout lines;
  Index blocks;
  /// The lanes that move the totals of one line. It is a power of two.
  int crew;

  /// Calls `body(place in the tile, place in the arrays)` for the totals from `first` on that there are.
  template <class Body>
  CRUNCH_INLINE void for_each_total(const Lanes& lanes, Index first, const Body& body) const {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const Index line = Index{lanes.team().rank} * (max_lanes / crew) + lane.rank / crew;
      if (line >= lines.count()) return;
      const int row = lane.rank / crew * (crew * run + 1);
      const Index origin = lines.offset(line, blocks) + first * lines.inner;
      CRUNCH_UNROLL
      for (int i = 0, time = lane.rank % crew; i < run; ++i, time += crew) {
        if (first + time < blocks) body(row + time, origin + time * lines.inner);
      }
    });
  }

  /// Replaces `count` totals, and up to a run beyond them, by what comes before each. The next run is loaded
  /// while this one is added.
  CRUNCH_INLINE static void add_row(S* row, int count, S& sum) {
    S values[run];
    CRUNCH_UNROLL
    for (int i = 0; i < run; ++i) values[i] = row[i];
    CRUNCH_ROLLED
    for (; count > 0; count -= run, row += run) {
      const S* const next = count > run ? row + run : row;
      CRUNCH_UNROLL
      for (int i = 0; i < run; ++i) {
        const S before = sum;
        sum += values[i];
        values[i] = next[i];
        row[i] = before;
      }
    }
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    S* const tile = scratch[Slot<S>{}];
    const int times = crew * run;
    Private<S, max_lanes> sum;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { sum[lane] = no_sum<S>; });
    for (Index first = 0; first < blocks; first += times) {
      for_each_total(lanes, first,
                     [&](int i, Index at) CRUNCH_INLINED { copy_async(tile + i, totals + at); });
      lanes.phase([](const Worker& /*lane*/) CRUNCH_INLINED { await_copies(); });
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        if (lane.rank * crew < max_lanes)
          add_row(tile + lane.rank * (times + 1), static_cast<int>(std::min<Index>(blocks - first, times)),
                  sum[lane]);
      });
      for_each_total(lanes, first, [&](int i, Index at) CRUNCH_INLINED { starts[at] = tile[i]; });
    }
  }
};

template <class S>
void launch_starts(const ExecutionSpace& space, LineLayout lines, Index blocks, const void* totals,
                   void* starts, LaneOrder order) {
  using Kernel = StartsKernel<S>;
  const auto crew = static_cast<int>(
      std::bit_ceil<std::uint64_t>(std::min<Index>(ceil_div(blocks, Kernel::run), Kernel::max_lanes)));
  launch_teams("crunch::cumsum::starts", space,
               {ceil_div(lines.count(), Kernel::max_lanes / crew), Kernel::max_lanes,
                Kernel::max_lanes * (Kernel::run + 1) * int{sizeof(S)}, order},
               Kernel{static_cast<const S*>(totals), static_cast<S*>(starts), lines, blocks, crew});
}

}  // namespace

void find_block_starts(const ExecutionSpace& space, Type type, LineLayout lines, Index blocks,
                       const void* totals, void* starts, LaneOrder order) {
  const auto launch = type.is_floating() ? launch_starts<double> : launch_starts<std::uint64_t>;
  launch(space, lines, blocks, totals, starts, order);
}

}  // namespace crunch::detail
