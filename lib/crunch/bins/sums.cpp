#include "crunch/bins/sums.hpp"

#include "crunch/bins/detail/block_sums.hpp"
#include "crunch/core/error.hpp"
#include "crunch/core/operand_check.hpp"
#include "crunch/team/detail/flat_arrays.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {

BinSums::BinSums(const BinPlan& plan, Type weights, const Machine& machine)
    : plan_(plan),
      weights_(weights),
      machine_(machine),
      tree_(ceil_div(plan.terms, plan.block()), plan.bins) {}

Index BinSums::head_count(Index items, Index terms_per_step) const {
  if (machine_.is_cpu || !plan_.is_wide()) return 0;
  return items * round_up(terms_per_step, plan_.run()) / detail::wide_stretch;
}

Index BinSums::bytes(Index items, Index terms_per_step) const {
  return tree_.bytes(items, ceil_div(terms_per_step, plan_.block())) +
         head_count(items, terms_per_step) * Index{sizeof(double)};
}

void BinSums::reserve(const ExecutionSpace& space, Index items, Index terms_per_step) {
  tree_.reserve(space, items, ceil_div(terms_per_step, plan_.block()));
  heads_ = borrow<double>(space, "crunch::bins::heads", head_count(items, terms_per_step));
}

void BinSums::operator()(const ExecutionSpace& space, const WeightStep& step, double* out) const {
  const ProfilingRegion region("crunch::BinSums");
  require_step("crunch::BinSums", "terms", step.first, step.terms, plan_.block(), plan_.terms);
  require_reserved(std::cmp_less_equal(head_count(step.items, step.terms), heads_.size()));
  const Index blocks = ceil_div(step.terms, plan_.block());
  const bool is_one_block = tree_.blocks() == 1;
  const detail::BlockSums job{step,         weights_.is_double,
                              plan_.bins,   plan_.block(),
                              blocks,       is_one_block ? out : tree_.inbox(step.items, blocks),
                              heads_.data()};
  if (!machine_.is_cpu) {
    detail::linked(detail::sum_blocks_on_gpu)(space, plan_, job, machine_);
  } else if constexpr (!on_gpu) {
    detail::sum_blocks_on_cpu(space, plan_, job);
  }
  if (is_one_block) return;
  if (const double* const totals = tree_.add(space, step.items, step.first / plan_.block(), blocks))
    detail::copy_elements("crunch::bins::totals", space, totals, step.items * plan_.bins, out);
}

std::string BinSums::describe() const {
  return "sums in " + std::to_string(plan_.bins) + " bins, by blocks of " + std::to_string(plan_.block());
}

}  // namespace crunch
