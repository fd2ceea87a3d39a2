#include "crunch/scan/detail/cumsum.hpp"

#include <bit>

#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

Index least_power_of_two(Index n) { return static_cast<Index>(std::bit_ceil<std::uint64_t>(n)); }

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
  Index lines = least_power_of_two(std::min<Index>(inner, warp_lanes));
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
  plan.runs =
      static_cast<int>(std::min(least_power_of_two(ceil_div(length, plan.run)), detail::sweep_lanes / lines));
  if (inner > 1 && length <= detail::short_line) plan.run = 0;
  return plan;
}

Cumsum::Cumsum(const CumsumOptions& options, const Machine& machine)
    : options_(options), machine_(machine), plan_(plan_cumsum(options, machine.is_cpu)) {}

/// A total that is not posted yet is marked by a NaN, which integers lack.
bool Cumsum::is_chained() const { return !machine_.is_cpu && options_.type.is_floating(); }

Index Cumsum::work_bytes(Index lines) const {
  if (options_.length <= plan_.block) return 0;
  const Index reals = lines * options_.type.parts();
  const Index words = is_chained() ? plan_.board_words(reals, options_.length)
                                   : 2 * reals * ceil_div(options_.length, plan_.block);
  return words * Index{sizeof(double)};
}

void Cumsum::operator()(const ExecutionSpace& space, LineLayout lines, const void* terms, void* work,
                        const Stretch& sums) const {
  const Stretch all{const_cast<void*>(terms), 0, options_.length};
  if (options_.length <= plan_.block) return this->sums(space, lines, all, nullptr, sums);
  auto* const words = static_cast<std::uint64_t*>(work);
  const LineLayout reals = lines.of_reals(options_.type);
  if (is_chained())
    return run_sweep(space, {options_.type, reals, plan_, all, nullptr, nullptr, sums, words}, machine_);
  std::uint64_t* const before = words + reals.count() * ceil_div(options_.length, plan_.block);
  totals(space, lines, all, words);
  starts(space, lines, words, before);
  this->sums(space, lines, all, before, sums);
}

void Cumsum::totals(const ExecutionSpace& space, LineLayout lines, const Stretch& terms, void* totals) const {
  run_sweep(space, {options_.type, lines.of_reals(options_.type), plan_, terms, totals}, machine_);
}

void Cumsum::starts(const ExecutionSpace& space, LineLayout lines, const void* totals, void* starts) const {
  detail::find_block_starts(space, options_.type, lines.of_reals(options_.type),
                            ceil_div(options_.length, plan_.block), totals, starts, machine_.lane_order);
}

void Cumsum::sums(const ExecutionSpace& space, LineLayout lines, const Stretch& terms, const void* starts,
                  const Stretch& sums) const {
  run_sweep(space, {options_.type, lines.of_reals(options_.type), plan_, terms, nullptr, starts, sums},
            machine_);
}

std::string Cumsum::describe() const { return "running sums in blocks of " + std::to_string(plan_.block); }

}  // namespace crunch
