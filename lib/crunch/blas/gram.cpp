#include "crunch/blas/gram.hpp"

#include "crunch/blas/detail/gram_finish.hpp"
#include "crunch/blas/native_gram.hpp"
#include "crunch/team/elementwise.hpp"

namespace crunch {
namespace {

/// The offsets of a launch. `part` is a pair of tiles, or an element, of the lower triangle.
enum Operand { matrix, addend, result, sums, part, first_row, operand_count };
using At = Offsets<operand_count>;

template <class T>
struct Operands {
  const T* a;
  std::array<Index, 2> a_strides;
  Index rows;
  Index block_rows;
  int columns;
  Conjugate conjugate;
  detail::GramFinish<T> finish;
  /// Lower triangles, packed by rows. Null if a matrix is one block.
  Wide<T>* sums;

  [[nodiscard]] CRUNCH_INLINE StridedView<const T, 2> view(const At& at) const {
    return {a + at[matrix], {0, a_strides}};
  }
};

template <class T, class Micro>
struct GramKernel {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = Micro::registers;

  GramPlan plan;
  Operands<T> operands;
  Batch<operand_count> teams;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const At at = teams(lanes.team().rank);
    const GramPart own{static_cast<int>(std::min(operands.block_rows, operands.rows - at[first_row])),
                       operands.columns, triangle_place(static_cast<int>(at[part])), operands.conjugate};
    const auto store = [&](int i, int j, const Wide<T>& sum) CRUNCH_INLINED {
      if (operands.sums != nullptr) {
        operands.sums[at[sums] + triangle_size(i) + j] = sum;
      } else {
        operands.finish(at[addend], at[result], i, j, scalar_cast<T>(sum));
      }
    };
    team_gram<Micro>(lanes, plan, own, operands.view(at), store, scratch);
  }
};

/// One element of a tiny matrix, straight from the cache.
template <class T>
struct TinyElement {
  Operands<T> operands;

  CRUNCH_INLINE void operator()(const At& at) const {
    const auto [i, j] = triangle_place(static_cast<int>(at[part]));
    const StridedView<const T, 2> a = operands.view(at);
    const bool conjugated = operands.conjugate != Conjugate::none;
    T sum{};
    for (int k = 0; k < operands.rows; ++k) {
      sum = mul_add(conjugated ? conj(a.get({k, i})) : a.get({k, i}), a.get({k, j}), sum);
    }
    operands.finish(at[addend], at[result], i, j, operands.conjugate == Conjugate::second ? conj(sum) : sum);
  }
};

template <class T>
struct FinishSums {
  detail::GramFinish<T> finish;
  const Wide<T>* totals;

  CRUNCH_INLINE void operator()(const At& at) const {
    const auto [i, j] = triangle_place(static_cast<int>(at[part]));
    finish(at[addend], at[result], i, j, scalar_cast<T>(totals[at[sums] + at[part]]));
  }
};

std::array<Index, 2> matrix_strides(const Shape& strides) { return {strides.end()[-2], strides.back()}; }

/// Every item, then its `blocks` of rows, then the `parts` of its triangle.
template <class T>
BatchAxes<operand_count> work_axes(const Strided<const T>& a, const Shape& c_strides, const Strided<T>& out,
                                   Index blocks, Index block_rows, Index parts) {
  Shape shape = batch_shape(out.shape, 2);
  const Index elements = triangle_size(out.shape.back());
  Shape sum_strides = dense_strides(shape);
  for (Index& stride : sum_strides) stride *= elements;
  const Shape none(shape.size(), 0);
  std::array<Shape, operand_count> strides{a.strides, c_strides, out.strides, sum_strides, none, none};
  const At block_step{block_rows * a.strides.end()[-2], 0, 0, element_count(shape) * elements, 0, block_rows};
  for (int k = 0; k < operand_count; ++k) {
    strides[k].resize(shape.size());
    strides[k].insert(strides[k].end(), {block_step[k], k == part ? 1 : 0});
  }
  shape.insert(shape.end(), {blocks, parts});
  return {shape, strides};
}

template <class T>
void launch_gram(const ExecutionSpace& space, const Machine& machine, const GramPlan& plan,
                 const Operands<T>& operands, const BatchAxes<operand_count>& axes) {
  with_native_micro_kernel<T>(plan, [&]<class Micro>(Micro) {
    for (const Batch<operand_count>& teams : axes.batches()) {
      launch_teams("crunch::gram", space, {teams.count, plan.lanes, plan.scratch_bytes, machine.lane_order},
                   GramKernel<T, Micro>{plan, operands, teams});
    }
  });
}

}  // namespace

template <class T>
Gram<T>::Gram(const GramOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      plan_(plan_gram(
          {std::min(options.rows, options.block_rows), options.columns, sizeof(Real<T>), is_complex<T>},
          machine)),
      tree_(ceil_div(options.rows, options.block_rows),
            triangle_size(options.columns) * (is_complex<T> ? 2 : 1)) {}

template <class T>
bool Gram<T>::tiny() const {
  const Index products = options_.rows * triangle_size(options_.columns);
  return options_.rows <= std::min<Index>(64, options_.block_rows) &&
         products <= (machine_.vectorised ? 256 : 8192);
}

template <class T>
void Gram<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, Index first_row,
                         const Strided<const T>& c, const Strided<T>& out) const {
  if (element_count(out.shape) == 0) return;
  const Index items = element_count(batch_shape(out.shape, 2));
  const Index rows = a.shape.end()[-2];
  const Index blocks = std::max<Index>(1, ceil_div(rows, options_.block_rows));
  const Index elements = triangle_size(options_.columns);
  const Shape c_strides = c.data != nullptr ? c.strides : Shape(out.shape.size(), 0);
  const detail::GramFinish<T> finish{{options_.alpha, options_.beta, c.data},
                                     options_.triangle,
                                     options_.conjugate != Conjugate::none,
                                     out.data,
                                     matrix_strides(c_strides),
                                     matrix_strides(out.strides)};
  auto* const inbox = tree_.blocks() > 1 ? reinterpret_cast<Wide<T>*>(tree_.inbox(items, blocks)) : nullptr;
  const Operands<T> operands{a.data,
                             matrix_strides(a.strides),
                             rows,
                             options_.block_rows,
                             static_cast<int>(options_.columns),
                             options_.conjugate,
                             finish,
                             inbox};

  if (tiny()) {
    launch_elementwise("crunch::gram::tiny", space, work_axes(a, c_strides, out, 1, 0, elements),
                       TinyElement<T>{operands});
    return;
  }
  launch_gram(space, machine_, plan_, operands,
              work_axes(a, c_strides, out, blocks, options_.block_rows, triangle_size(plan_.tiles)));
  if (inbox == nullptr) return;
  if (const double* const totals = tree_.add(space, items, first_row / options_.block_rows, blocks)) {
    launch_elementwise("crunch::gram::finish", space, work_axes(a, c_strides, out, 1, 0, elements),
                       FinishSums<T>{finish, reinterpret_cast<const Wide<T>*>(totals)});
  }
}

template class Gram<f32>;
template class Gram<f64>;
template class Gram<c64>;
template class Gram<c128>;

}  // namespace crunch
