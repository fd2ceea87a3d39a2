#include "crunch/arrays/reduce.hpp"

#include "crunch/arrays/copy.hpp"
#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/arrays/elementwise.hpp"
#include "crunch/core/error.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

using namespace detail::arrays;

/// The type that terms are converted to first.
Type working_type(const ReduceOptions& options) {
  if (!options.type.is_floating()) return type_of<i64>;
  return {options.type.is_double || options.to == ReduceTo::prod, options.type.is_complex};
}

/// The doubles of a SumTree for one sum.
Index width_of_sum(Type type) { return type.is_floating() ? type.parts() : WholeAdder::limbs; }

template <class Reducer>
void reduce_blocks(const ExecutionSpace& space, const Machine& machine, const Blocks& blocks,
                   const typename Reducer::Value* in, const Reducer& reducer) {
#ifndef KOKKOS_ENABLE_CUDA
  if (machine.is_cpu) return launch_on_cpu(space, blocks, in, reducer);
#endif
  detail::linked(reduce_on_gpu<Reducer>)(space, machine, blocks, in, reducer);
}

struct JoinLimbs {
  const double* limbs;
  u64* sums;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    u64 sum = 0;
    for (int limb = 0; limb < WholeAdder::limbs; ++limb) {
      sum += static_cast<u64>(limbs[at[0] * WholeAdder::limbs + limb]) << limb * WholeAdder::limb_bits;
    }
    sums[at[0]] = sum;
  }
};

/// Multiplies the products of an item's blocks in order, so that it doesn't matter where a step ends.
template <class T>
struct MultiplyBlocks {
  /// `[block][item]`.
  const T* products;
  Index blocks;
  Index items;
  /// Null in the first step.
  const T* earlier;
  Multiplier<T> multiplier;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    T product = earlier != nullptr ? earlier[at[0]] : neutral_of<Multiplier<T>>();
    CRUNCH_UNROLL_BY(4)
    for (Index block = 0; block < blocks; ++block) product = product * products[block * items + at[0]];
    multiplier.store({0, at[0], 0}, product, 0);
  }
};

}  // namespace

struct Reduce::Terms {
  /// Its data is null if a program computes the terms.
  ReduceStep step;
  const Program* program = nullptr;
  const ChainedStep* chained = nullptr;

  /// Hands the blocks to `reducer`. An element has so many `parts` of its values.
  template <class Reducer>
  void reduce(const ExecutionSpace& space, const Machine& machine, const Blocks& blocks, int parts,
              const Reducer& reducer) const {
    using Value = typename Reducer::Value;
    if constexpr (std::is_same_v<Reducer, Adder<Value>> || Reducer::has_places) {
      if (program == nullptr)
        return reduce_blocks(space, machine, blocks, static_cast<const Value*>(step.data), reducer);
    }
    compute(space, machine, {reducer, blocks, {}, parts});
  }

  void compute(const ExecutionSpace& space, const Machine& machine, const MapReduction& whole) const {
    const int axis = chained->axis;
    const Shape& shape = chained->operands[0].shape;
    const Index block = whole.blocks.plan.block();
    for_each_map(*program, chained->operands, shape, {axis, block}, [&](const Map& map) {
      MapReduction box = whole;
      box.blocks.outer = element_count({map.shape.begin(), map.shape.begin() + axis});
      box.blocks.terms = map.shape[axis];
      box.blocks.inner = element_count({map.shape.begin() + axis + 1, map.shape.end()}) * box.parts;
      Index first = 0;
      for (std::size_t i = 0; i < shape.size(); ++i) first = first * shape[i] + map.start[i];
      box.origin[term_place] = map.start[axis];
      box.origin[term_result] = first / (step.terms * step.inner) * box.blocks.outer_pitch +
                                map.start[axis] / block * box.blocks.block_pitch +
                                first % step.inner * box.parts;
#ifndef KOKKOS_ENABLE_CUDA
      if (machine.is_cpu) return launch_on_cpu(space, map, box);
#endif
      detail::linked(map_on_gpu)(space, machine, map, &box);
    });
  }
};

Reduce::Reduce(const ReduceOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      plan_(plan_reduce(options)),
      tree_(options.to == ReduceTo::sum ? ceil_div(options.length, plan_.block()) : 0,
            width_of_sum(options.type)) {
  if (!options.accumulates() && (options.type.is_complex || options.length == 0)) {
    throw std::invalid_argument("only a sum and a product take complex terms, or none");
  }
  if (options.place_type != type_of<f64> && options.place_type != type_of<i64>) {
    throw std::invalid_argument("places are f64 or i64");
  }
}

Index Reduce::candidate_doubles(Index items, Index terms_per_step) const {
  if (options_.accumulates()) return ceil_div(terms_per_step, plan_.block()) * leader_doubles(items);
  Index candidates = 0;
  for (Index terms = terms_per_step; terms > plan_.block(); candidates += terms) {
    terms = ceil_div(terms, plan_.block());
  }
  return candidates * items * (options_.finds_place() ? 2 : 1);
}

Index Reduce::leader_doubles(Index items) const {
  if (options_.to == ReduceTo::sum || options_.length <= plan_.block()) return 0;
  return items * (options_.to == ReduceTo::prod ? options_.type.parts()
                                                : Index{sizeof(Leader<f64>) / sizeof(double)});
}

Index Reduce::bytes(Index items, Index terms_per_step) const {
  return tree_.bytes(items, ceil_div(terms_per_step, plan_.block())) +
         (candidate_doubles(items, terms_per_step) + leader_doubles(items)) * Index{sizeof(double)};
}

void Reduce::reserve(const ExecutionSpace& space, Index items, Index terms_per_step) {
  tree_.reserve(space, items, ceil_div(terms_per_step, plan_.block()));
  candidates_ = {};
  candidates_ = borrow<double>(space, "crunch::reduce::candidates", candidate_doubles(items, terms_per_step));
  leaders_ = borrow<double>(space, "crunch::reduce::leaders", leader_doubles(items));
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
  if (options_.type.is_floating() && options_.to != ReduceTo::prod) return run(space, {step}, out);
  // The other kinds have no kernel of their own.
  Chain chain;
  chain.operand(options_.type);
  const Shape shape{step.outer, step.terms, step.inner};
  const AnyArray terms{const_cast<void*>(step.data), options_.type, shape, dense_strides(shape)};
  (*this)(space, chain, {{terms}, 1, step.first}, out);
}

void Reduce::operator()(const ExecutionSpace& space, const Chain& chain, const ChainedStep& step,
                        void* out) const {
  if (step.operands.empty() || step.axis < 0 || step.axis >= std::ssize(step.operands[0].shape)) {
    throw std::invalid_argument("a reduction needs an operand that has its axis");
  }
  const Shape& shape = step.operands[0].shape;
  require_launchable(chain, step.operands, shape);
  if (chain.result_type() != options_.type) throw std::invalid_argument("a chain must give the terms' type");
  Chain widened = chain;
  widened.convert(static_cast<int>(chain.steps().size()) - 1, working_type(options_));
  const Program program = program_for(widened, step.operands, machine_);
  const auto axis = shape.begin() + step.axis;
  const ReduceStep extents{nullptr, element_count({shape.begin(), axis}), *axis,
                           element_count({axis + 1, shape.end()}), step.first};
  run(space, {extents, &program, &step}, out);
}

void Reduce::run(const ExecutionSpace& space, const Terms& terms, void* out) const {
  const ProfilingRegion region("crunch::Reduce");
  const ReduceStep& step = terms.step;
  const Index items = step.outer * step.inner;
  if (items == 0) return;
  const Index end = step.first + step.terms;
  const auto is_border = [&](Index place) { return place % plan_.block() == 0; };
  if (step.inner > options_.inner || end > options_.length || !is_border(step.first) ||
      (end < options_.length && !is_border(end)) || (step.terms == 0 && options_.length > 0)) {
    throw std::invalid_argument("a step of a reduction must be whole blocks of its array");
  }
  require_reserved(std::cmp_less_equal(candidate_doubles(items, step.terms), candidates_.size()) &&
                   std::cmp_less_equal(leader_doubles(items), leaders_.size()));
  const Type type = options_.type;
  if (step.terms == 0) {
    fill_array(space, options_.to == ReduceTo::prod ? 1 : 0, {out, options_.result_type(), {items}, {1}},
               machine_);
  } else if (options_.to == ReduceTo::sum) {
    if (!type.is_floating()) return sum<WholeAdder>(space, terms, out);
    type.is_double ? sum<Adder<f64>>(space, terms, out) : sum<Adder<f32>>(space, terms, out);
  } else if (options_.to == ReduceTo::prod) {
    if (!type.is_floating()) return multiply<u64>(space, terms, out);
    type.is_complex ? multiply<c128>(space, terms, out) : multiply<f64>(space, terms, out);
  } else {
    if (!type.is_floating()) return find<i64>(space, terms, out);
    type.is_double ? find<f64>(space, terms, out) : find<f32>(space, terms, out);
  }
}

template <class Reducer>
void Reduce::sum(const ExecutionSpace& space, const Terms& terms, void* out) const {
  const ReduceStep& step = terms.step;
  const auto parts = static_cast<int>(options_.type.parts());
  const Index items = step.outer * step.inner;
  const Blocks blocks{plan_, step.outer, step.terms, step.inner * parts, step.inner * parts, items * parts};
  double* const inbox = tree_.blocks() > 1 ? tree_.inbox(items, blocks.count()) : nullptr;
  terms.reduce(space, machine_, blocks, parts, Reducer{inbox, static_cast<typename Reducer::Value*>(out)});
  if (inbox == nullptr) return;
  const double* const totals = tree_.add(space, items, step.first / plan_.block(), blocks.count());
  if (totals == nullptr) return;
  if (options_.type.is_floating()) {
    convert_array(space, AnyArray{const_cast<double*>(totals), type_of<f64>, {items * parts}, {1}},
                  {out, options_.type.real(), {items * parts}, {1}}, machine_);
  } else {
    launch_elementwise("crunch::reduce::join_limbs", space, coordinates<1>({items}),
                       JoinLimbs{totals, static_cast<u64*>(out)});
  }
}

template <class T>
void Reduce::multiply(const ExecutionSpace& space, const Terms& terms, void* out) const {
  const ReduceStep& step = terms.step;
  const Index items = step.outer * step.inner;
  const Blocks blocks{plan_, step.outer, step.terms, step.inner, step.inner, items};
  const Multiplier<T> last{static_cast<T*>(out), options_.type.is_floating() && !options_.type.is_double};
  if (options_.length <= plan_.block()) return terms.reduce(space, machine_, blocks, 1, last);
  auto* const products = reinterpret_cast<T*>(candidates_.data());
  auto* const running = reinterpret_cast<T*>(leaders_.data());
  terms.reduce(space, machine_, blocks, 1, Multiplier<T>{products});
  launch_elementwise(
      "crunch::reduce::multiply_blocks", space, coordinates<1>({items}),
      MultiplyBlocks<T>{products, blocks.count(), items, step.first > 0 ? running : nullptr,
                        step.first + step.terms < options_.length ? Multiplier<T>{running} : last});
}

/// The best of each block are the terms of a further round, until one block is left. No order of comparisons
/// can change which term wins.
template <class R>
void Reduce::find(const ExecutionSpace& space, const Terms& terms, void* out) const {
  const ReduceStep& step = terms.step;
  const bool is_max = options_.to == ReduceTo::max || options_.to == ReduceTo::argmax;
  Finder<R> finder{.sign = is_max ? R{-1} : R{1}, .inner = step.inner, .origin = step.first};
  if constexpr (std::is_integral_v<R>) {
    finder.sign = (is_max ? -1 : 0) ^ (options_.type == type_of<u64> ? std::numeric_limits<i64>::min() : 0);
  }
  Terms round = terms;
  Blocks blocks{plan_, step.outer, step.terms, step.inner, step.inner, step.inner};
  for (double* room = candidates_.data(); blocks.count() > 1; blocks.terms = blocks.count()) {
    const Index candidates = step.outer * step.inner * blocks.count();
    blocks.outer_pitch = blocks.count() * step.inner;
    finder.out_values = std::exchange(room, room + candidates);
    if (options_.finds_place())
      finder.out_places = reinterpret_cast<Index*>(std::exchange(room, room + candidates));
    round.reduce(space, machine_, blocks, 1, finder);
    round = {{.data = std::exchange(finder.out_values, nullptr)}};
    finder.places = std::exchange(finder.out_places, nullptr);
  }
  auto* const leaders = reinterpret_cast<Leader<R>*>(leaders_.data());
  if (step.first > 0) finder.earlier = leaders;
  if (step.first + step.terms < options_.length) {
    finder.leaders = leaders;
  } else if (!options_.finds_place()) {
    finder.out_values = out;
    finder.value_bytes = static_cast<int>(options_.type.bytes());
  } else if (options_.place_type.is_floating()) {
    finder.out_double_places = static_cast<double*>(out);
  } else {
    finder.out_places = static_cast<Index*>(out);
  }
  blocks.outer_pitch = step.inner;
  round.reduce(space, machine_, blocks, 1, finder);
}

}  // namespace crunch
