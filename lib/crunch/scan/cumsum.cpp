#include "crunch/scan/detail/cumsum.hpp"

#include <bit>

#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {
namespace {

Index power_from(Index n) { return static_cast<Index>(std::bit_ceil<std::uint64_t>(n)); }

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
  Lines lines;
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
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { sum[lane] = detail::no_sum<S>; });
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
void launch_starts(const ExecutionSpace& space, Lines lines, Index blocks, const void* totals, void* starts,
                   LaneOrder order) {
  using Kernel = StartsKernel<S>;
  const auto crew = static_cast<int>(
      std::bit_ceil<std::uint64_t>(std::min<Index>(ceil_div(blocks, Kernel::run), Kernel::max_lanes)));
  launch_teams("crunch::cumsum::starts", space,
               {ceil_div(lines.count(), Kernel::max_lanes / crew), Kernel::max_lanes,
                Kernel::max_lanes * (Kernel::run + 1) * int{sizeof(S)}, order},
               Kernel{static_cast<const S*>(totals), static_cast<S*>(starts), lines, blocks, crew});
}

void run_sweep(const ExecutionSpace& space, const detail::SumSweep& sweep, const Machine& machine) {
  const ProfilingRegion region("crunch::Cumsum");
  if (sweep.lines.count() == 0 || sweep.terms.count == 0) return;
  if constexpr (!on_gpu) {
    if (machine.is_cpu) return detail::sweep_on_cpu(space, sweep);
  }
  detail::linked(detail::sweep_on_gpu)(space, sweep, machine.lane_order);
}

}  // namespace

Index CumsumPlan::board_words(Index lines, Index length) const {
  return 1 + detail::board_columns * lines * ceil_div(length, Index{run} * runs);
}

CumsumPlan plan_cumsum(const CumsumOptions& options, bool is_for_cpu) {
  constexpr Index team_terms = 32768;
  const Index inner = options.inner * options.type.parts();
  const Index length = options.length;
  const auto run = static_cast<int>(detail::long_run_bytes / options.type.real().bytes());
  // Fewer lines in a tile leave more lanes to each, and so let it look further back.
  Index lines = power_from(std::min<Index>(inner, warp_lanes));
  while (lines > 8 && length > team_terms / lines &&
         detail::sweep_lanes / lines * ceil_div(inner, lines) < 32)
    lines /= 2;
  CumsumPlan plan{.block = team_terms / lines, .run = run, .is_along_rows = inner == 1};
  // A CPU takes a pack of blocks at a time, and each of its threads needs several.
  if (is_for_cpu && inner <= 2 && length > plan.block) plan.block /= 8;
  // The totals of a line must fit the memory wherever a block does.
  while (plan.block < length / plan.block) plan.block *= 2;
  if (is_for_cpu) return plan;
  if (inner == 1 && length <= plan.block) {
    // Short rows waste less in small tiles.
    plan.run /= 2;
    lines = length > 4096 ? 2 : 8;
  }
  plan.runs = static_cast<int>(std::min(power_from(ceil_div(length, plan.run)), detail::sweep_lanes / lines));
  if (inner > 1 && length <= detail::short_line) plan.run = 0;
  return plan;
}

Cumsum::Cumsum(const CumsumOptions& options, const Machine& machine)
    : options_(options), machine_(machine), plan_(plan_cumsum(options, machine.is_cpu)) {}

/// The board marks what is missing by a NaN, which integers lack.
bool Cumsum::is_chained() const { return !machine_.is_cpu && options_.type.is_floating(); }

Index Cumsum::work_bytes(Index lines) const {
  if (options_.length <= plan_.block) return 0;
  const Index reals = lines * options_.type.parts();
  const Index words = is_chained() ? plan_.board_words(reals, options_.length)
                                   : 2 * reals * ceil_div(options_.length, plan_.block);
  return words * Index{sizeof(double)};
}

void Cumsum::operator()(const ExecutionSpace& space, Lines lines, const void* terms, void* work,
                        const Stretch& sums) const {
  const Stretch all{const_cast<void*>(terms), 0, options_.length};
  if (options_.length <= plan_.block) return this->sums(space, lines, all, nullptr, sums);
  auto* const words = static_cast<std::uint64_t*>(work);
  const Lines reals = lines.of_reals(options_.type);
  if (is_chained())
    return run_sweep(space, {options_.type, reals, plan_, all, nullptr, nullptr, sums, words}, machine_);
  std::uint64_t* const before = words + reals.count() * ceil_div(options_.length, plan_.block);
  totals(space, lines, all, words);
  starts(space, lines, words, before);
  this->sums(space, lines, all, before, sums);
}

void Cumsum::totals(const ExecutionSpace& space, Lines lines, const Stretch& terms, void* totals) const {
  run_sweep(space, {options_.type, lines.of_reals(options_.type), plan_, terms, totals}, machine_);
}

void Cumsum::starts(const ExecutionSpace& space, Lines lines, const void* totals, void* starts) const {
  const auto launch = options_.type.is_floating() ? launch_starts<double> : launch_starts<std::uint64_t>;
  launch(space, lines.of_reals(options_.type), ceil_div(options_.length, plan_.block), totals, starts,
         machine_.lane_order);
}

void Cumsum::sums(const ExecutionSpace& space, Lines lines, const Stretch& terms, const void* starts,
                  const Stretch& sums) const {
  run_sweep(space, {options_.type, lines.of_reals(options_.type), plan_, terms, nullptr, starts, sums},
            machine_);
}

std::string Cumsum::describe() const { return "running sums in blocks of " + std::to_string(plan_.block); }

}  // namespace crunch
