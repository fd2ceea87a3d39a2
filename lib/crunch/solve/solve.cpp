#include "crunch/solve/solve.hpp"

#include "crunch/core/error.hpp"
#include "crunch/solve/cpu/factor.hpp"
#include "crunch/solve/detail/column_kernels.hpp"
#include "crunch/solve/detail/examine.hpp"
#include "crunch/solve/detail/solve_kernels.hpp"
#include "crunch/solve/gpu/systems.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

using detail::FactorLimits;
using detail::FactorPath;
using detail::SolveOperands;
using detail::System;
using SystemAxes = BatchAxes<System::operand_count>;

/// The batch of a call.
struct Systems {
  Shape shape;
  /// Of the distinct A: one along each axis where it is broadcast.
  Shape matrices;
  std::array<Shape, System::operand_count> strides;

  Systems(const Shape& batch, const std::array<Shape, System::operand_count>& operand_strides)
      : shape(batch), matrices(batch), strides(operand_strides) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (strides[System::a][axis] == 0) matrices[axis] = 1;
    }
    strides[System::stored] = dense_strides(matrices);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (matrices[axis] == 1) strides[System::stored][axis] = 0;
    }
  }

  /// Every system, and then its columns.
  [[nodiscard]] SystemAxes columns(Index count) const {
    Shape with_columns = shape;
    with_columns.push_back(count);
    auto steps = strides;
    for (int k = 0; k < System::operand_count; ++k) {
      const Index step = k == System::b || k == System::x ? steps[k].back() : 0;
      steps[k].resize(shape.size());
      steps[k].push_back(step);
    }
    return {with_columns, steps};
  }
};

template <class Kernel, class T>
void launch_crews(const char* label, const ExecutionSpace& space, const Machine& machine,
                  const FactorPlan& plan, const SolveOperands<T>& operands, const SystemAxes& axes) {
  for (const auto& batch : axes.batches()) {
    const Kernel kernel{{{}, plan, operands, batch}};
    launch_teams(label, space, plan.crews.launch(batch.count, kernel.scratch_bytes(), machine), kernel);
  }
}

/// Both kernels give the same bits.
template <Assume How, class T>
void solve_columns(const ExecutionSpace& space, const Machine& machine, int n,
                   const SolveOperands<T>& operands, const SystemAxes& columns) {
  using Columns = detail::SolveColumns<T, How>;
  const int column_bytes = n * int{sizeof(T)};
  const int lanes = machine.is_cpu ? 1 : Columns::max_lanes;
  const bool in_scratch = Index{lanes} * column_bytes <= machine.scratch_bytes;
  for (const auto& batch : columns.batches()) {
    constexpr int few_columns = 16384;
    if (!machine.is_cpu && n > 2 * warp_lanes && batch.count < few_columns &&
        column_bytes <= machine.scratch_bytes) {
      detail::linked(detail::solve_long_columns<How, T>)(space, machine, n, operands, batch);
    } else {
      launch_teams(
          "crunch::solve::columns", space,
          {ceil_div(batch.count, lanes), lanes, in_scratch ? lanes * column_bytes : 0, machine.lane_order},
          Columns{n, in_scratch, operands, batch});
    }
  }
}

template <class T>
void examine_stored_factors(const ExecutionSpace& space, const Machine& machine, const FactorPlan& plan,
                            const SolveOperands<T>& operands, const Systems& systems) {
  const Shape& numbers = systems.strides[System::stored];
  Shape offsets = numbers;
  for (Index& offset : offsets) offset *= plan.n * (plan.n + Index{1});
  detail::examine<T>(space, machine,
                     {.evidence = detail::Evidence::stored_factors,
                      .assume = plan.assume,
                      .n = plan.n,
                      .subjects = operands.factors,
                      .subject_strides = {1, plan.n},
                      .outcomes = operands.factor_outcomes,
                      .work = operands.work},
                     {systems.matrices, {offsets, numbers, numbers, numbers}});
}

template <class T>
void examine_matrices(const ExecutionSpace& space, const Machine& machine, const FactorPlan& plan,
                      const SolveOperands<T>& operands, const Systems& systems) {
  const auto& strides = systems.strides;
  detail::examine<T>(
      space, machine,
      {.evidence = detail::Evidence::matrix,
       .assume = plan.assume,
       .n = plan.n,
       .subjects = operands.a,
       .subject_strides = {operands.a_walk.stride(0), operands.a_walk.stride(1)},
       .outcomes = operands.outcomes,
       .ridge = operands.ridge,
       .results = operands.x,
       .result_strides = {operands.x_walk.stride(0), operands.x_walk.stride(1)},
       .columns = plan.columns},
      {systems.shape,
       {strides[System::a], strides[System::x], strides[System::outcome], strides[System::stored]}});
}

template <Assume How, class T>
void solve_in_two_steps(const ExecutionSpace& space, const Machine& machine, const FactorPlan& plan,
                        const SolveOperands<T>& operands, const Systems& systems, Index columns) {
  const SystemAxes matrices(systems.matrices, systems.strides);
  if (plan.in_scratch) {
    launch_crews<detail::StoreFactors<T, How, FactorLimits<T, FactorPath::large>>>(
        "crunch::solve::factor", space, machine, plan, operands, matrices);
  } else if (plan.in_panels) {
    for (const auto& batch : matrices.batches()) {
      launch_teams("crunch::solve::factor_in_panels", space,
                   plan.crews.launch(batch.count, plan.matrix_bytes(sizeof(T)), machine),
                   detail::StorePanels<T, How>{{}, plan.n, operands, batch});
    }
  } else {
    launch_crews<detail::StoreFactors<T, How, FactorLimits<T, FactorPath::memory>>>(
        "crunch::solve::factor_in_memory", space, machine, plan, operands, matrices);
  }

  examine_stored_factors(space, machine, plan, operands, systems);
  solve_columns<How>(space, machine, plan.n, operands, systems.columns(columns));
  launch_elementwise("crunch::solve::judge", space, SystemAxes(systems.shape, systems.strides),
                     detail::JudgeSolution<T>{plan.n, columns, operands});
}

/// A crew takes its columns one after another, and a team with large scratch has few others beside it. So
/// many columns are better solved in two steps, with a lane to each.
FactorPlan plan_with_columns(const SolveOptions& options, Index columns, int element_bytes,
                             const Machine& machine) {
  constexpr Index few_columns = 16;
  return plan_factor(options.n, options.assume, columns, element_bytes,
                     columns <= few_columns ? machine.with_large_scratch() : machine);
}

}  // namespace

template <class T>
Solve<T>::Solve(const SolveOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      fused_(plan_with_columns(options, options.columns, sizeof(T), machine)),
      alone_(plan_with_columns(options, 1, sizeof(T), machine)),
      in_registers_(plan_registers(options.n, options.assume, options.columns, sizeof(T), machine)) {}

template <class T>
Index Solve<T>::stored_factors(Index items, Index matrices) const {
  // Empty matrices have strides of zero, whether they are shared or not.
  if (options_.n == 0) return 0;
  // A matrix that is sure to be examined would be factored twice.
  const bool is_trusted = options_.n <= most_trusted_order<Real<T>>;
  return fused_.in_scratch && is_trusted && matrices >= items ? 0 : matrices;
}

template <class T>
Index Solve<T>::bytes(Index items, Index matrices) const {
  const Index elements = options_.n * (options_.n + 1) + work_elements();
  return stored_factors(items, matrices) * (elements * Index{sizeof(T)} + 1);
}

template <class T>
Index Solve<T>::work_elements() const {
  const bool holds_upper = alone_.in_panels && options_.assume == Assume::general;
  return options_.n * std::max<Index>(holds_upper ? options_.n : 0, growth_vectors);
}

template <class T>
void Solve<T>::reserve(const ExecutionSpace& space, Index items, Index matrices) {
  const Index stored = stored_factors(items, matrices);
  factors_ = allocate_work<T>(space, "crunch::solve::factors", stored * options_.n * (options_.n + 1));
  work_ = allocate_work<T>(space, "crunch::solve::work", stored * work_elements());
  factor_outcomes_ = allocate_work<Outcome>(space, "crunch::solve::outcomes", stored);
}

template <class T>
void Solve<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                          const Strided<T>& x, const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::Solve");
  const OperandCheck check("crunch::Solve", x.shape, 2);
  check("a", a, {options_.n, options_.n});
  check("b", b, {options_.n, options_.columns});
  check("x", x, {options_.n, options_.columns});
  check("outcomes", outcomes, {});
  const Systems systems(batch_shape(x.shape, 2), {a.strides, b.strides, x.strides, outcomes.strides, {}});
  if (element_count(systems.shape) == 0) return;
  const Index stored = stored_factors(element_count(systems.shape), element_count(systems.matrices));
  require_reserved(std::cmp_less_equal(stored, factor_outcomes_.size()));
  if constexpr (!on_gpu) {
    if (stored == 0 && fused_.in_cpu_packs) return detail::cpu_solve(space, options_, a, b, x, outcomes);
  }
  const FactorPlan& plan = stored == 0 ? fused_ : alone_;
  const int lanes = plan.crews.size.value();
  const SolveOperands<T> operands{a.data,
                                  b.data,
                                  x.data,
                                  outcomes.data,
                                  {a.strides, {plan.n, plan.n}, lanes},
                                  {b.strides, {plan.n, plan.columns}, lanes},
                                  {x.strides, {plan.n, plan.columns}, lanes},
                                  options_.ridge,
                                  factors_.data(),
                                  factor_outcomes_.data(),
                                  work_.data()};
  const auto run = [&]<Assume How>(std::integral_constant<Assume, How>) {
    if (stored > 0)
      return solve_in_two_steps<How>(space, machine_, plan, operands, systems, options_.columns);
    const SystemAxes axes(systems.shape, systems.strides);
    if (in_registers_)
      return detail::linked(detail::solve_in_registers<How, T>)(space, machine_, *in_registers_, operands,
                                                                axes);
    detail::with_scratch_limits<T>(plan, [&]<class Limits>(Limits) {
      launch_crews<detail::FusedSolve<T, How, Limits>>("crunch::solve", space, machine_, plan, operands,
                                                       axes);
    });
  };
  if (options_.assume == Assume::general) {
    run(std::integral_constant<Assume, Assume::general>{});
  } else {
    run(std::integral_constant<Assume, Assume::positive>{});
  }
  if (stored == 0) examine_matrices(space, machine_, plan, operands, systems);
}

template class Solve<f32>;
template class Solve<c64>;
template class Solve<f64>;
template class Solve<c128>;

}  // namespace crunch
