#include "crunch/arrays/reduce.hpp"

#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/arrays/elementwise.hpp"
#include "crunch/core/error.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

using namespace detail::arrays;

template <class Reducer>
void reduce_blocks(const ExecutionSpace& space, const Machine& machine, const Blocks& blocks,
                   const typename Reducer::Value* in, const Reducer& reducer) {
#ifndef KOKKOS_ENABLE_CUDA
  if (machine.is_cpu) return launch_on_cpu(space, blocks, in, reducer);
#endif
  detail::linked(reduce_on_gpu<Reducer>)(space, machine, blocks, in, reducer);
}

}  // namespace

Reduce::Reduce(const ReduceOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      plan_(plan_reduce(options)),
      tree_(options.to == ReduceTo::sum ? ceil_div(options.length, plan_.block()) : 0, options.type.parts()) {
  if (options.to != ReduceTo::sum && (options.type.is_complex || options.length == 0)) {
    throw std::invalid_argument("only a sum takes complex terms, or none");
  }
}

Index Reduce::candidate_doubles(Index items, Index terms_per_step) const {
  if (options_.to == ReduceTo::sum) return 0;
  Index candidates = 0;
  for (Index terms = terms_per_step; terms > plan_.block(); candidates += terms) {
    terms = ceil_div(terms, plan_.block());
  }
  return candidates * items * (options_.finds_place() ? 2 : 1);
}

Index Reduce::leader_doubles(Index items) const {
  const bool has_leaders = options_.to != ReduceTo::sum && options_.length > plan_.block();
  return has_leaders ? items * Index{sizeof(Leader) / sizeof(double)} : 0;
}

Index Reduce::bytes(Index items, Index terms_per_step) const {
  return tree_.bytes(items, ceil_div(terms_per_step, plan_.block())) +
         (candidate_doubles(items, terms_per_step) + leader_doubles(items)) * Index{sizeof(double)};
}

void Reduce::reserve(const ExecutionSpace& space, Index items, Index terms_per_step) {
  tree_.reserve(space, items, ceil_div(terms_per_step, plan_.block()));
  candidates_ = {};
  candidates_ =
      allocate<double>(space, "crunch::reduce::candidates", candidate_doubles(items, terms_per_step));
  leaders_ = allocate<double>(space, "crunch::reduce::leaders", leader_doubles(items));
}

std::span<std::byte> Reduce::carry(Index items) const {
  if (options_.to == ReduceTo::sum) return tree_.carry(items);
  return std::as_writable_bytes(std::span(leaders_.data(), leader_doubles(items)));
}

std::string Reduce::describe() const {
  return "blocks of " + std::to_string(plan_.block()) + " terms in " + std::to_string(plan_.strands) +
         (plan_.strands == 1 ? " strand" : " strands");
}

void Reduce::operator()(const ExecutionSpace& space, const ReduceStep& step, void* out) const {
  const ProfilingRegion region("crunch::Reduce");
  if (step.outer * step.inner == 0) return;
  const Index end = step.first + step.terms;
  const auto is_border = [&](Index place) { return place % plan_.block() == 0; };
  if (step.inner > options_.inner || end > options_.length || !is_border(step.first) ||
      (end < options_.length && !is_border(end)) || (step.terms == 0 && options_.length > 0)) {
    throw std::invalid_argument("a step of a reduction must be whole blocks of its array");
  }
  if (options_.to != ReduceTo::sum) {
    options_.type.is_double ? find<double>(space, step, out) : find<float>(space, step, out);
  } else if (options_.type.is_double) {
    sum(space, step, static_cast<double*>(out));
  } else {
    sum(space, step, static_cast<float*>(out));
  }
}

template <class R>
void Reduce::sum(const ExecutionSpace& space, const ReduceStep& step, R* out) const {
  const Index items = step.outer * step.inner;
  const Index inner = step.inner * options_.type.parts();
  const Index reals = step.outer * inner;
  const Blocks blocks{plan_, step.outer, step.terms, inner, inner, reals};
  double* const inbox = tree_.blocks() > 1 ? tree_.inbox(items, blocks.count()) : nullptr;
  reduce_blocks(space, machine_, blocks, static_cast<const R*>(step.data), Adder<R>{inbox, out});
  if (inbox == nullptr) return;
  if (const double* const totals = tree_.add(space, items, step.first / plan_.block(), blocks.count())) {
    convert_array(space, AnyArray{const_cast<double*>(totals), {.is_double = true}, {reals}, {1}},
                  {out, options_.type.real(), {reals}, {1}}, machine_);
  }
}

/// The best of each block are the terms of a further round, until one block is left. No order of comparisons
/// can change which term wins.
template <class R>
void Reduce::find(const ExecutionSpace& space, const ReduceStep& step, void* out) const {
  const Index items = step.outer * step.inner;
  require_reserved(std::cmp_less_equal(candidate_doubles(items, step.terms), candidates_.size()) &&
                   std::cmp_less_equal(leader_doubles(items), leaders_.size()));
  const bool is_max = options_.to == ReduceTo::max || options_.to == ReduceTo::argmax;
  Finder<R> finder{.sign = is_max ? R{-1} : R{1}, .inner = step.inner, .origin = step.first};
  const auto* in = static_cast<const R*>(step.data);
  Blocks blocks{plan_, step.outer, step.terms, step.inner, step.inner, step.inner};
  for (double* room = candidates_.data(); blocks.count() > 1; blocks.terms = blocks.count()) {
    const Index candidates = items * blocks.count();
    blocks.outer_pitch = blocks.count() * step.inner;
    finder.out_values = reinterpret_cast<R*>(std::exchange(room, room + candidates));
    if (options_.finds_place()) finder.out_places = std::exchange(room, room + candidates);
    reduce_blocks(space, machine_, blocks, in, finder);
    in = std::exchange(finder.out_values, nullptr);
    finder.places = std::exchange(finder.out_places, nullptr);
  }
  auto* const leaders = reinterpret_cast<Leader*>(leaders_.data());
  if (step.first > 0) finder.earlier = leaders;
  if (step.first + step.terms < options_.length) {
    finder.leaders = leaders;
  } else if (options_.finds_place()) {
    finder.out_places = static_cast<double*>(out);
  } else {
    finder.out_values = static_cast<R*>(out);
  }
  blocks.outer_pitch = step.inner;
  reduce_blocks(space, machine_, blocks, in, finder);
}

}  // namespace crunch
