#include "crunch/blas/gemv.hpp"

#include "crunch/blas/detail/gemv_kernel.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"

#ifndef KOKKOS_ENABLE_CUDA
#include "crunch/blas/cpu/gemv.hpp"
#endif

namespace crunch {
namespace detail::gemv {
namespace {

template <class T>
struct FinishSums {
  Finish<T> finish;
  const Wide<T>* totals;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    finish(scalar_cast<T>(totals[at[2]]), at[0], at[1]);
  }
};

/// One output, summed in double. The offsets are those of the first four operands.
template <class T>
struct SumRowInDouble {
  const T* a;
  const T* x;
  T* out;
  Scaling<T, Wide<T>> scaling;
  Index columns;
  Index a_step;
  Index x_step;
  bool conjugate;

  CRUNCH_INLINE void operator()(const Offsets<4>& at) const {
    Wide<T> sum{};
    for (Index column = 0; column < columns; ++column) {
      const auto element = scalar_cast<Wide<T>>(a[at[matrix] + column * a_step]);
      const auto factor = scalar_cast<Wide<T>>(x[at[vector] + column * x_step]);
      sum = mul_add(conjugate ? conj(element) : element, factor, sum);
    }
    out[at[result]] = scaling(sum, at[addend]);
  }
};

template <class T>
void launch_natively(const ExecutionSpace& space, const Launch& launch, const Work<T>& work) {
#ifndef KOKKOS_ENABLE_CUDA
  if (work.plan.path == GemvPath::cpu)
    return launch_teams("crunch::gemv", space, launch, CpuGemvKernel<T>{work});
#endif
  launch_team_gemv(space, launch, work);
}

/// The axis along which a team takes its items: one that shares the matrix, or else the longest.
std::size_t item_axis(const Shape& batch, const Shape& matrix_strides) {
  const auto merit = [&](std::size_t axis) {
    return std::pair{matrix_strides[axis] == 0 && batch[axis] >= 4, batch[axis]};
  };
  std::size_t best = 0;
  for (std::size_t axis = 1; axis < batch.size(); ++axis) {
    if (merit(axis) >= merit(best)) best = axis;
  }
  return best;
}

template <class T>
void launch_gemv(const ExecutionSpace& space, const Machine& machine, Work<T> work,
                 const Batch<operand_count>& batch, std::size_t axis, Index block_pitch) {
  const GemvSize& team = work.plan.team;
  Shape shape;
  std::array<Shape, operand_count + 3> strides;
  const auto add_axis = [&](Index extent, Index tile, const At& step, int coordinate) {
    shape.push_back(ceil_div(extent, tile));
    for (int k = 0; k < operand_count; ++k) strides[k].push_back(tile * step[k]);
    for (int k = 0; k < 3; ++k) strides[operand_count + k].push_back(k == coordinate ? tile : 0);
  };
  for (std::size_t other = batch.rank; other-- > 0;) {
    if (other != axis) add_axis(batch.extents[other].value(), 1, batch.strides[other], -1);
  }
  work.items = batch.extents[axis].value();
  work.item_step = batch.strides[axis];
  add_axis(work.items, team.items, work.item_step, 0);
  add_axis(std::max<Index>(work.columns, 1), team.columns, work.column_step, 2);
  strides[sums].back() = block_pitch;
  add_axis(work.rows, team.rows, work.row_step, 1);

  Offsets<operand_count + 3> origin{};
  std::copy(batch.origin.begin(), batch.origin.end(), origin.begin());
  for (const auto& teams : BatchAxes<operand_count + 3>(shape, strides).from(origin).batches()) {
    work.teams = teams;
    launch_natively(space, {teams.count, work.plan.lanes, work.plan.scratch_bytes, machine.lane_order}, work);
  }
}

template <class T>
void launch_in_double(const ExecutionSpace& space, const GemvOptions& options, const Strided<const T>& a,
                      const Strided<const T>& x, const Strided<const T>& y, const Strided<T>& out) {
  Shape x_strides = x.strides;
  const Index x_step = std::exchange(x_strides.back(), 0);
  launch_elementwise("crunch::gemv::in_double", space,
                     BatchAxes<4>(out.shape, {a.strides, x_strides, y.strides, out.strides}),
                     SumRowInDouble<T>{a.data,
                                       x.data,
                                       out.data,
                                       {options.alpha, options.beta, y.data},
                                       options.columns,
                                       a.strides.back(),
                                       x_step,
                                       options.conjugate});
}

template <class T>
GemvPlan plan_for(const GemvOptions& options, bool shared, const Machine& machine) {
  return plan_gemv(
      {options.rows, options.columns, sizeof(T), options.by_rows, shared, options.conjugate, options.policy},
      machine);
}

/// The vectors are the rows of X in `X Aᵀ`.
template <class T>
std::optional<Matmul<T>> plan_product(const GemvOptions& options, const Machine& machine) {
  constexpr Index least_vectors = 32;
  const bool is_plain =
      options.alpha == c128{1, 0} && options.beta == c128{} && options.policy == GemvPolicy::automatic;
  if (!is_plain || options.shared_by < least_vectors || options.columns > max_block_terms)
    return std::nullopt;
  return Matmul<T>({options.shared_by, options.columns, options.rows, false, options.conjugate}, machine);
}

template <class T>
void launch_product(const ExecutionSpace& space, const Matmul<T>& product, Strided<const T> a,
                    Strided<const T> x, Strided<T> out) {
  // The rows of X: a new axis, which changes places with a longer one that shares the matrix.
  const Index rows = std::ssize(out.shape) - 1;
  Index longest = rows;
  const auto extent = [&](Index axis) { return axis == rows ? 1 : out.shape[axis]; };
  for (Index axis = 0; axis < rows; ++axis) {
    if (a.strides[axis] == 0 && extent(axis) > extent(longest)) longest = axis;
  }
  const auto move_to_rows = [&](auto& array) {
    array.shape.insert(array.shape.end() - 1, 1);
    array.strides.insert(array.strides.end() - 1, 0);
    std::swap(array.shape[longest], array.shape[rows]);
    std::swap(array.strides[longest], array.strides[rows]);
  };
  move_to_rows(x);
  move_to_rows(out);
  if (longest != rows) a.shape[longest] = 1;
  product(space, x, a.transposed(), out);
}

}  // namespace
}  // namespace detail::gemv

template <class T>
Gemv<T>::Gemv(const GemvOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      own_(detail::gemv::plan_for<T>(options, false, machine)),
      shared_(detail::gemv::plan_for<T>(options, true, machine)),
      tree_(ceil_div(options.columns, own_.team.columns), options.rows * (is_complex<T> ? 2 : 1)),
      product_(detail::gemv::plan_product<T>(options, machine)) {}

template <class T>
void Gemv<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& x,
                         const Strided<const T>& y, const Strided<T>& out) const {
  using namespace detail::gemv;
  const ProfilingRegion region("crunch::Gemv");
  const OperandCheck check("crunch::Gemv", out.shape, 1);
  const Index rows = tree_.blocks() > 1 ? options_.rows : check.extent(a.shape, 2, options_.rows);
  check("a", a, {rows, options_.columns});
  check("x", x, {options_.columns});
  check("out", out, {rows});
  check.optional("y", y, {rows});
  if (product_) return launch_product(space, *product_, a, x, out);
  const Shape batch_extents = batch_shape(out.shape, 1);
  const Index items = element_count(batch_extents);
  const Shape y_strides = y.data != nullptr ? y.strides : Shape(out.shape.size(), 0);
  if constexpr (!std::is_same_v<T, Wide<T>>) {
    if (needs_double<T>(options_.alpha, options_.beta))
      return launch_in_double(space, options_, a, x, {y.data, out.shape, y_strides}, out);
  }
  const Shape sum_strides = dense_strides(out.shape);
  const Finish<T> finish{{options_.alpha, options_.beta, y.data}, out.data};
  auto* const inbox =
      tree_.blocks() > 1 ? reinterpret_cast<Wide<T>*>(tree_.inbox(items, tree_.blocks())) : nullptr;
  const At row_step{a.strides.end()[-2], 0, y_strides.back(), out.strides.back(), 1};
  const At column_step{a.strides.back(), x.strides.back(), 0, 0, 0};

  const BatchAxes<operand_count> axes(batch_extents,
                                      {a.strides, x.strides, y_strides, out.strides, sum_strides});
  for (const Batch<operand_count>& batch : axes.batches()) {
    Shape extents;
    Shape matrix_strides;
    for (int axis = 0; axis < batch.rank; ++axis) {
      extents.push_back(batch.extents[axis].value());
      matrix_strides.push_back(batch.strides[axis][matrix]);
    }
    const std::size_t axis = item_axis(extents, matrix_strides);
    const bool shared = matrix_strides[axis] == 0 && extents[axis] > 1;
    const Work<T> work{shared ? shared_ : own_, a.data, x.data,   finish,      inbox, 0, rows,
                       options_.columns,        {},     row_step, column_step, {}};
    launch_gemv(space, machine_, work, batch, axis, items * rows);
  }
  if (inbox == nullptr) return;
  const auto* const totals = reinterpret_cast<const Wide<T>*>(tree_.add(space, items, 0, tree_.blocks()));
  launch_elementwise("crunch::gemv::finish", space,
                     BatchAxes<3>(out.shape, {y_strides, out.strides, sum_strides}),
                     FinishSums<T>{finish, totals});
}

template <class T>
std::string Gemv<T>::describe() const {
  if (product_) return "a matrix product, " + product_->describe();
  return needs_double<T>(options_.alpha, options_.beta) ? "a lane to an output, in double" : own_.describe();
}

template class Gemv<f32>;
template class Gemv<f64>;
template class Gemv<c64>;
template class Gemv<c128>;

}  // namespace crunch
