#include "crunch/blas/gram.hpp"

#include "crunch/blas/detail/gram_kernel.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace detail::gram {
namespace {

/// One element of one block, straight from the cache: for tiny matrices, and for products in double.
template <class T, class Product>
struct SumElement {
  Operands<T, Product> operands;

  CRUNCH_INLINE void operator()(const At& at) const {
    constexpr bool tiny = std::is_same_v<Product, T>;
    const auto [i, j] = triangle_place(static_cast<int>(at[part]));
    const StridedView<const T, 2> a = operands.view(at);
    const bool conjugated = operands.conjugate != Conjugate::none;
    const int rows = tiny ? static_cast<int>(operands.rows) : operands.rows_of_block(at);
    Product sum{};
    for (int k = 0; k < rows; ++k) {
      const Product left = scalar_cast<Product>(a.get({k, i}));
      sum = mul_add(conjugated ? conj(left) : left, scalar_cast<Product>(a.get({k, j})), sum);
    }
    if (operands.conjugate == Conjugate::second) sum = conj(sum);
    if constexpr (tiny) {
      operands.finish(at[addend], at[result], i, j, sum);
    } else {
      operands.store(at, i, j, sum);
    }
  }
};

template <class T, class Product>
struct FinishSums {
  GramFinish<T, Product> finish;
  const Wide<T>* totals;

  CRUNCH_INLINE void operator()(const At& at) const {
    const auto [i, j] = triangle_place(static_cast<int>(at[part]));
    finish(at[addend], at[result], i, j, scalar_cast<Product>(totals[at[sums] + at[part]]));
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

/// The warps of `launch_narrow` for a block of rows, or zero where it doesn't apply.
template <class T>
int narrow_warps(const GramOptions& options, const Machine& machine) {
  // With less for each, adding up their sums would take longer than computing them.
  constexpr Index warp_bytes = 16 << 10;
  constexpr Index warp_rows = 300;
  if (sizeof(Real<T>) == 8 || options.columns > most_narrow_columns || !has_fast_tensor_cores(machine))
    return 0;
  const Index rows = std::min(options.rows, options.block_rows);
  const Index most = std::min(rows * options.columns * Index{sizeof(T)} / warp_bytes, rows / warp_rows);
  return most >= 4 ? 4 : most >= 2 ? 2 : 1;
}

template <class T>
void launch_natively(const ExecutionSpace& space, const Machine& machine, const GramPlan& plan,
                     int narrow_warps, const Operands<T>& operands, const BatchAxes<operand_count>& axes) {
  if constexpr (sizeof(Real<T>) == 4) {
    if (narrow_warps > 0) return linked(launch_narrow<T>)(space, machine, narrow_warps, operands, axes);
  }
#ifndef KOKKOS_ENABLE_CUDA
  if (plan.micro == MicroKernel::cpu) return launch<CpuMicro>(space, machine, plan, operands, axes);
#endif
  linked(launch_on_gpu<T>)(space, machine, plan, operands, axes);
}

}  // namespace
}  // namespace detail::gram

template <class T>
Gram<T>::Gram(const GramOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      plan_(plan_gram({.rows = std::min(options.rows, options.block_rows),
                       .columns = options.columns,
                       .real_bytes = sizeof(Real<T>),
                       .complex = is_complex<T>,
                       .trims_team = true},
                      machine)),
      tree_(ceil_div(options.rows, options.block_rows),
            triangle_size(options.columns) * (is_complex<T> ? 2 : 1)) {}

template <class T>
bool Gram<T>::tiny() const {
  const Index products = options_.rows * triangle_size(options_.columns);
  return options_.rows <= std::min<Index>(64, options_.block_rows) &&
         products <= (machine_.is_cpu ? 256 : 8192);
}

template <class T>
std::string Gram<T>::describe() const {
  if (needs_double<T>(options_.alpha, options_.beta)) return "a lane to an element, in double";
  if (tiny()) return "a lane to an element";
  return detail::gram::narrow_warps<T>(options_, machine_) > 0 ? "tensor cores in double" : plan_.describe();
}

template <class T>
void Gram<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, Index first_row,
                         const Strided<const T>& c, const Strided<T>& out) const {
  const ProfilingRegion region("crunch::Gram");
  const OperandCheck check("crunch::Gram", out.shape, 2);
  const Index left = options_.rows - first_row;
  const Index rows = check.extent(a.shape, 2);
  check("a", a, {rows < left && rows % options_.block_rows == 0 ? rows : left, options_.columns});
  check("out", out, {options_.columns, options_.columns});
  check.optional("c", c, {options_.columns, options_.columns});
  require_step("crunch::Gram", "rows", first_row, rows, options_.block_rows, options_.rows);
  if (element_count(out.shape) == 0) return;
  if (needs_double<T>(options_.alpha, options_.beta)) return run<Wide<T>>(space, a, first_row, c, out);
  run<T>(space, a, first_row, c, out);
}

template <class T>
template <class Product>
void Gram<T>::run(const ExecutionSpace& space, const Strided<const T>& a, Index first_row,
                  const Strided<const T>& c, const Strided<T>& out) const {
  using namespace detail::gram;
  const Index items = element_count(batch_shape(out.shape, 2));
  const Index rows = a.shape.end()[-2];
  const Index blocks = std::max<Index>(1, ceil_div(rows, options_.block_rows));
  const Index elements = triangle_size(options_.columns);
  const Shape c_strides = c.data != nullptr ? c.strides : Shape(out.shape.size(), 0);
  const detail::GramFinish<T, Product> finish{{options_.alpha, options_.beta, c.data},
                                              options_.triangle,
                                              options_.conjugate != Conjugate::none,
                                              out.data,
                                              matrix_strides(c_strides),
                                              matrix_strides(out.strides)};
  auto* const inbox = tree_.blocks() > 1 ? reinterpret_cast<Wide<T>*>(tree_.inbox(items, blocks)) : nullptr;
  const Operands<T, Product> operands{a.data,
                                      matrix_strides(a.strides),
                                      rows,
                                      options_.block_rows,
                                      static_cast<int>(options_.columns),
                                      options_.conjugate,
                                      finish,
                                      inbox};

  const auto work = [&](Index parts) {
    return work_axes(a, c_strides, out, blocks, options_.block_rows, parts);
  };
  if constexpr (!std::is_same_v<Product, T>) {
    launch_elementwise("crunch::gram::in_double", space, work(elements), SumElement<T, Product>{operands});
  } else if (tiny()) {
    launch_elementwise("crunch::gram::tiny", space, work(elements), SumElement<T, T>{operands});
  } else {
    launch_natively(space, machine_, plan_, narrow_warps<T>(options_, machine_), operands,
                    work(triangle_size(plan_.tiles)));
  }
  if (inbox == nullptr) return;
  if (const double* const totals = tree_.add(space, items, first_row / options_.block_rows, blocks)) {
    launch_elementwise("crunch::gram::finish", space, work_axes(a, c_strides, out, 1, 0, elements),
                       FinishSums<T, Product>{finish, reinterpret_cast<const Wide<T>*>(totals)});
  }
}

template class Gram<f32>;
template class Gram<f64>;
template class Gram<c64>;
template class Gram<c128>;

}  // namespace crunch
