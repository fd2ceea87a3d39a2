#include "crunch/bins/counts.hpp"

#include "crunch/bins/detail/binning.hpp"
#include "crunch/bins/detail/span_counts.hpp"
#include "crunch/core/operand_check.hpp"
#include "crunch/selection/detail/counting.hpp"
#include "crunch/team/detail/flat_arrays.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

BinCounts::BinCounts(const BinOptions& options, const Machine& machine)
    : options_(options), machine_(machine), counts_(options.bins, block) {}

void BinCounts::operator()(const ExecutionSpace& space, const BinStep& step, Index* out) const {
  const ProfilingRegion region("crunch::BinCounts");
  require_step("crunch::BinCounts", "terms", step.first, step.terms, block, options_.terms);
  Index* const counts = counts_.begin_step(space, 1, step.first);
  if (detail::counts_in_spans(options_.bins, machine_)) {
    detail::linked(detail::count_in_spans)(space, options_, step, counts, machine_);
  } else {
    detail::with_binning(options_, step.edges, [&]<class Binning>(const Binning& binning) {
      using Term = typename Binning::Term;
      const detail::CountedRows<Term> row{
          static_cast<const Term*>(step.x), 1, step.terms, 1, options_.bins, counts};
      detail::count_by_bins("crunch::bins::count", space, row, binning, machine_);
    });
  }
  counts_.end_step(step.first + step.terms);
  if (step.first + step.terms == options_.terms)
    detail::copy_elements("crunch::bins::totals", space, counts, options_.bins, out);
}

std::string BinCounts::describe() const { return "counts in " + std::to_string(options_.bins) + " bins"; }

}  // namespace crunch
