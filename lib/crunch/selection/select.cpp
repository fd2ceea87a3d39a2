#include "crunch/selection/select.hpp"

#include "crunch/core/operand_check.hpp"
#include "crunch/selection/detail/selection.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

/// The counts of such digits fit a team's scratch.
constexpr int shared_digit_bits = 11;

}  // namespace

void detail::select_from_items(const ExecutionSpace& space, Selection selection, const BatchAxes<3>& items,
                               const Machine& machine) {
  for (const Batch<3>& batch : items.batches()) {
    selection.items = batch;
    if constexpr (!on_gpu) {
      if (machine.is_cpu) {
        select_on_cpu(space, selection);
        continue;
      }
    }
    linked(select_on_gpu)(space, selection, machine);
  }
}

Select::Select(const SelectOptions& options, const Machine& machine)
    : options_(options), machine_(machine), search_(options, shared_digit_bits, machine) {}

Index Select::most_shared_items() const {
  constexpr Index least_terms = 1 << 17;
  if (options_.terms < least_terms * (1 + options_.queries / 16)) return 0;
  return machine_.is_cpu ? machine_.threads / 3 : 64;
}

Index Select::bytes(Index items) const {
  const Index shared = std::min(items, most_shared_items());
  return search_.bytes(shared) + shared * options_.queries * Index{sizeof(DigitSearch::Progress)};
}

void Select::reserve(const ExecutionSpace& space, Index items) {
  const Index shared = std::min(items, most_shared_items());
  if (shared == 0) return;
  search_.reserve(space, shared);
  progress_ = borrow<DigitSearch::Progress>(space, "crunch::select::progress", shared * options_.queries);
}

void Select::operator()(const ExecutionSpace& space, const Strided<const void>& x,
                        const Strided<const Index>& ranks, void* out) const {
  const ProfilingRegion region("crunch::Select");
  const OperandCheck check("crunch::Select", ranks.shape, 1);
  check("x", x, {std::min(options_.terms, max_select_terms)});
  check("ranks", ranks, {options_.queries});
  const Shape batch = batch_shape(ranks.shape, 1);
  if (element_count(batch) <= most_shared_items() && x.strides == dense_strides(x.shape)) {
    for (int round = 0; round < search_.rounds(); ++round) {
      search_(space, {round, x.data, options_.terms, 0, ranks, progress_.data()},
              round + 1 < search_.rounds() ? progress_.data() : out);
    }
    return;
  }
  Shape answers = ranks.shape;
  answers.back() *= 2;
  detail::select_from_items(
      space,
      {options_.type, x.data, x.strides.back(), static_cast<int>(options_.terms), ranks.data,
       static_cast<int>(options_.queries), options_.spreads_nan, out},
      BatchAxes<3>(batch, {x.strides, ranks.strides, dense_strides(answers)}).follow(x.strides), machine_);
}

std::string Select::describe() const { return "selection by rank"; }

}  // namespace crunch
