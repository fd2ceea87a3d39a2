#include "crunch/square/triangular.hpp"

#include "crunch/core/operand_check.hpp"
#include "crunch/square/detail/launches.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class T>
void TriangularSolve<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a,
                                    const Strided<const T>& b, const Strided<T>& x,
                                    const Strided<Outcome>& outcomes) const {
  using Systems = square::LowerSystems<T>;
  const ProfilingRegion region("crunch::TriangularSolve");
  const Index n = options_.n;
  const OperandCheck check("crunch::TriangularSolve", x.shape, 1);
  check("a", a, {n, n});
  check("b", b, {n});
  check("x", x, {n});
  check("outcomes", outcomes, {});

  const Index way = options_.is_lower ? 1 : -1;
  const Index first = options_.is_lower ? 0 : std::max<Index>(n - 1, 0);
  BatchAxes<Systems::operand_count> axes(outcomes.shape, {a.strides, b.strides, x.strides, outcomes.strides});
  axes.from({first * (a.strides.end()[-2] + a.strides.back()), first * b.strides.back(),
             first * x.strides.back(), 0});
  for (const auto& batch : axes.batches()) {
    const Systems systems{.n = static_cast<int>(n),
                          .is_conjugated = options_.is_conjugated,
                          .has_unit_diagonal = options_.has_unit_diagonal,
                          .a = a.data,
                          .b = b.data,
                          .x = x.data,
                          .outcomes = outcomes.data,
                          .a_strides = {way * a.strides.end()[-2], way * a.strides.back()},
                          .b_stride = way * b.strides.back(),
                          .x_stride = way * x.strides.back(),
                          .batch = batch};
    if (!machine_.is_cpu) detail::linked(square::substitute_on_gpu<T>)(space, machine_, systems);
    if constexpr (!on_gpu) {
      if (machine_.is_cpu) square::substitute_in_packs(space, systems);
    }
  }
}

template class TriangularSolve<f32>;
template class TriangularSolve<f64>;
template class TriangularSolve<c64>;
template class TriangularSolve<c128>;

}  // namespace crunch
