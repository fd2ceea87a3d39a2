#include "crunch/bins/entries.hpp"

#include "crunch/bins/detail/binning.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {
namespace {

/// A team takes `narrow_run` terms, which lie within one run of any plan.
template <class Binning>
struct WriteEntries {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 40;

  Binning binning;
  const typename Binning::Term* x;
  Index terms;
  Index run;
  std::uint32_t bins;
  bool is_wide;
  void* entries;

  template <class Entry>
  CRUNCH_INLINE void write(const Worker& lane, Index first, int place_bits) const {
    const Binning bin_of = binning.of_item(0);
    const auto* const from = x + std::min(first, terms);
    Entry* const to = static_cast<Entry*>(entries) + first;
    const auto count = static_cast<int>(std::clamp<Index>(terms - first, 0, int{BinPlan::narrow_run}));
    const auto place = static_cast<Entry>(first % run);
    const std::uint32_t end = bins;
    CRUNCH_UNROLL_BY(4)
    for (int i = lane.rank; i < count; i += lane.count) {
      const std::uint32_t bin = bin_of(read_only(from + i));
      to[i] = bin < end ? Entry{bin} << place_bits | (place + i) : ~Entry{0};
    }
    for (int i = count + lane.rank; i < BinPlan::narrow_run; i += lane.count) to[i] = ~Entry{0};
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index first = Index{lanes.team().rank} * BinPlan::narrow_run;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      is_wide ? write<std::uint64_t>(lane, first, 32)
              : write<std::uint32_t>(lane, first, BinPlan::narrow_place_bits);
    });
  }
};

}  // namespace

BinEntries::BinEntries(const BinOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      plan_{options.terms, options.bins},
      sort_({plan_.entry_type(), plan_.run()}, machine) {}

void BinEntries::reserve(const ExecutionSpace& space, Index runs) {
  if (!machine_.is_cpu) sort_.reserve(space, runs);
}

void BinEntries::operator()(const ExecutionSpace& space, const BinStep& step, void* entries) const {
  const ProfilingRegion region("crunch::BinEntries");
  const Index runs = ceil_div(step.terms, plan_.run());
  detail::with_binning(options_, step.edges, [&]<class Binning>(const Binning& binning) {
    using Kernel = WriteEntries<Binning>;
    launch_teams("crunch::bins::entries", space,
                 {runs * plan_.run() / BinPlan::narrow_run, machine_.is_cpu ? 1 : Kernel::max_lanes, 0,
                  machine_.lane_order},
                 Kernel{binning, static_cast<const typename Binning::Term*>(step.x), step.terms, plan_.run(),
                        static_cast<std::uint32_t>(plan_.bins), plan_.is_wide(), entries});
  });
  if (!machine_.is_cpu) sort_(space, entries, runs, entries);
}

std::string BinEntries::describe() const {
  return machine_.is_cpu ? "the bin of each term"
                         : "terms sorted by bin, in runs of " + std::to_string(plan_.run());
}

}  // namespace crunch
