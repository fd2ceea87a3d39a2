// Counts in more bins than a team's usual scratch holds. The bins are cut into *spans* that fit the large
// scratch, and each span has a team of its own for the same terms. Those teams are neighbours, so all but one
// find the terms in the cache.

#include "crunch/bins/detail/binning.hpp"
#include "crunch/bins/detail/span_counts.hpp"
#include "crunch/selection/detail/counting.hpp"

namespace crunch::detail {
namespace {

template <class Binning>
struct CountInSpans {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = 64;
  static constexpr bool large_scratch = true;
  using Term = typename Binning::Term;

  Binning binning;
  const Term* x;
  Index terms;
  Index bins;
  Index* totals;
  int spans;
  int span;
  /// The terms of a team.
  int part;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Index first = Index{lanes.team().rank / spans} * part;
    const auto first_bin = static_cast<std::uint32_t>(lanes.team().rank % spans * span);
    const auto width = static_cast<std::uint32_t>(std::min<Index>(span, bins - first_bin));
    const Binning bin_of = binning.of_item(0);
    int* const counts = scratch[Slot<int>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for (std::uint32_t bin = lane.rank; bin < width; bin += max_lanes) counts[bin] = 0;
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_loaded<64 / sizeof(Term)>(Worker{lane.rank, max_lanes}, x + first, 1,
                                         static_cast<int>(std::min<Index>(part, terms - first)),
                                         [&](Term term) CRUNCH_INLINED {
                                           const std::uint32_t bin = bin_of(term) - first_bin;
                                           if (bin < width) count_in_team(counts + bin);
                                         });
    });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for (std::uint32_t bin = lane.rank; bin < width; bin += max_lanes) {
        if (counts[bin] != 0) atomic_add(totals + first_bin + bin, counts[bin]);
      }
    });
  }
};

}  // namespace

void count_in_spans(const ExecutionSpace& space, const BinOptions& options, const BinStep& step,
                    Index* totals, const Machine& machine) {
  constexpr Index enough_teams = 512;
  const Index spans = spans_for(options.bins, machine);
  const Index span = ceil_div(options.bins, spans);
  // A team should count more terms than it has bins to clear and to add.
  const Index part = std::clamp<Index>(ceil_div(step.terms * spans, enough_teams), 2 * span, 1 << 30);
  with_binning(options, step.edges, [&]<class Binning>(const Binning& binning) {
    using Kernel = CountInSpans<Binning>;
    launch_teams("crunch::bins::count_in_spans", space,
                 {ceil_div(step.terms, part) * spans, Kernel::max_lanes, static_cast<int>(span * sizeof(int)),
                  machine.lane_order},
                 Kernel{binning, static_cast<const typename Binning::Term*>(step.x), step.terms, options.bins,
                        totals, static_cast<int>(spans), static_cast<int>(span), static_cast<int>(part)});
  });
}

}  // namespace crunch::detail
