#include "crunch/blas/gemv.hpp"

#include "crunch/blas/scaling.hpp"
#include "crunch/blas/team_gemv.hpp"
#include "crunch/team/elementwise.hpp"

#ifndef KOKKOS_ENABLE_CUDA
#include "crunch/blas/detail/gemv_packs.hpp"
#endif

namespace crunch {
namespace {

/// The operands of a launch, in the order of their offsets. `sums` is the inbox of the tree.
enum Operand { matrix, vector, addend, result, sums, operand_count };
using At = Offsets<operand_count>;

template <class T>
struct Finish {
  Scaling<T> scaling;
  T* out;

  CRUNCH_INLINE void operator()(const T& sum, Index y_offset, Index out_offset) const {
    out[out_offset] = scaling(sum, y_offset);
  }
};

template <class T>
struct FinishSums {
  Finish<T> finish;
  const Wide<T>* totals;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    finish(scalar_cast<T>(totals[at[2]]), at[0], at[1]);
  }
};

/// A team takes a run of items, some of their rows, and one block of columns.
template <class T, bool Shared>
struct GemvKernel {
  static constexpr int max_lanes = gemv_max_lanes;
  static constexpr int registers = Shared && sizeof(T) > 4 ? 128 : 64;

  GemvPlan plan;
  const T* a;
  const T* x;
  Finish<T> finish;
  /// Null if a row is one block.
  Wide<T>* inbox;
  Index items;
  Index rows;
  Index columns;
  /// Of each operand, from one item, row and column to the next.
  At item_step;
  At row_step;
  At column_step;
  /// The operands' offsets, then the first item, row and column.
  Batch<operand_count + 3> teams;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto at = teams(lanes.team().rank);
    const GemvSize size{
        static_cast<int>(std::min<Index>(plan.team.items, items - at[operand_count])),
        static_cast<int>(std::min<Index>(plan.team.rows, rows - at[operand_count + 1])),
        static_cast<int>(std::min<Index>(plan.team.columns, columns - at[operand_count + 2]))};
    const StridedView<const T, 3> matrices{a + at[matrix],
                                           {0, {item_step[matrix], row_step[matrix], column_step[matrix]}}};
    const StridedView<const T, 2> vectors{x + at[vector], {0, {item_step[vector], column_step[vector]}}};
    const auto store = [&](int item, int row, const T& sum) CRUNCH_INLINED {
      const auto offset = [&](Operand of)
                              CRUNCH_INLINED { return at[of] + item * item_step[of] + row * row_step[of]; };
      if (inbox != nullptr) {
        inbox[offset(sums)] = scalar_cast<Wide<T>>(sum);
      } else {
        finish(sum, offset(addend), offset(result));
      }
    };
#ifndef KOKKOS_ENABLE_CUDA
    if (plan.path == GemvPath::vectorised) return detail::gemv_packs(plan, size, matrices, vectors, store);
#endif
    team_gemv<Shared>(lanes, plan, size, matrices, vectors, store, scratch);
  }
};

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

template <class T, bool Shared>
void launch_gemv(const ExecutionSpace& space, const Machine& machine, GemvKernel<T, Shared> kernel,
                 const Batch<operand_count>& batch, std::size_t axis, Index block_pitch) {
  const GemvSize& team = kernel.plan.team;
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
  kernel.items = batch.extents[axis].value();
  kernel.item_step = batch.strides[axis];
  add_axis(kernel.items, team.items, kernel.item_step, 0);
  add_axis(std::max<Index>(kernel.columns, 1), team.columns, kernel.column_step, 2);
  strides[sums].back() = block_pitch;
  add_axis(kernel.rows, team.rows, kernel.row_step, 1);

  Offsets<operand_count + 3> origin{};
  std::copy(batch.origin.begin(), batch.origin.end(), origin.begin());
  for (const auto& teams : BatchAxes<operand_count + 3>(shape, strides).from(origin).batches()) {
    kernel.teams = teams;
    launch_teams("crunch::gemv", space,
                 {teams.count, kernel.plan.lanes, kernel.plan.scratch_bytes, machine.lane_order}, kernel);
  }
}

template <class T>
GemvPlan plan_for(const GemvOptions& options, bool shared, const Machine& machine) {
  return plan_gemv(
      {options.rows, options.columns, sizeof(T), options.by_rows, shared, options.conjugate, options.policy},
      machine);
}

}  // namespace

template <class T>
Gemv<T>::Gemv(const GemvOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      own_(plan_for<T>(options, false, machine)),
      shared_(plan_for<T>(options, true, machine)),
      tree_(ceil_div(options.columns, own_.team.columns), options.rows * (is_complex<T> ? 2 : 1)) {}

template <class T>
void Gemv<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& x,
                         const Strided<const T>& y, const Strided<T>& out) const {
  const Shape batch_extents = batch_shape(out.shape, 1);
  const Index items = element_count(batch_extents);
  const Shape y_strides = y.data != nullptr ? y.strides : Shape(out.shape.size(), 0);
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
    const auto launch = [&]<bool Shared>(std::bool_constant<Shared>) {
      const GemvKernel<T, Shared> kernel{
          Shared ? shared_ : own_, a.data,           x.data, finish,   inbox,       0,
          options_.rows,           options_.columns, {},     row_step, column_step, {}};
      launch_gemv(space, machine_, kernel, batch, axis, items * options_.rows);
    };
    if (matrix_strides[axis] == 0 && extents[axis] > 1) {
      launch(std::true_type{});
    } else {
      launch(std::false_type{});
    }
  }
  if (inbox == nullptr) return;
  const auto* const totals = reinterpret_cast<const Wide<T>*>(tree_.add(space, items, 0, tree_.blocks()));
  launch_elementwise("crunch::gemv::finish", space,
                     BatchAxes<3>(out.shape, {y_strides, out.strides, sum_strides}),
                     FinishSums<T>{finish, totals});
}

template class Gemv<f32>;
template class Gemv<f64>;
template class Gemv<c64>;
template class Gemv<c128>;

}  // namespace crunch
