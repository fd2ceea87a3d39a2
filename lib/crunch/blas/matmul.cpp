#include "crunch/blas/matmul.hpp"

#include "crunch/blas/detail/matmul_tensor_plan.hpp"
#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

/// It takes the place of the other plans.
template <class T>
auto tensor_plan_for(const MatmulPlan& plan, const Machine& machine) {
  return detail::matmul::plan_tensor_cores(plan.options, is_complex<T>, machine);
}

}  // namespace

template <class T>
Matmul<T>::Matmul(const MatmulOptions& options, const Machine& machine)
    : machine_(machine),
      plan_(plan_matmul(options, sizeof(T), machine)),
      blocks_(detail::matmul::plan_blocks(options, sizeof(Real<T>), is_complex<T>, machine)) {}

template <class T>
std::string Matmul<T>::describe() const {
  if (machine_.is_cpu) return "strips of SIMD packs";
  if (const auto tensor = tensor_plan_for<T>(plan_, machine_)) return tensor->describe();
  return blocks_ ? blocks_->describe() : plan_.describe();
}

template <class T>
void Matmul<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                           const Strided<T>& out) const {
  using namespace detail::matmul;
  const ProfilingRegion region("crunch::Matmul");
  const OperandCheck check("crunch::Matmul", out.shape, 2);
  const Index rows = check.extent(a.shape, 2);
  const Index columns = check.extent(b.shape, 1);
  check("a", a, {rows, plan_.options.inner});
  check("b", b, {plan_.options.inner, columns});
  check("out", out, {rows, columns});
  MatmulPlan plan = plan_;
  plan.options.rows = rows;
  plan.options.columns = columns;
  if constexpr (!on_gpu) {
    if (machine_.is_cpu) return launch_on_cpu(space, plan.options, a, b, out);
  }
  if (const auto tensor = tensor_plan_for<T>(plan_, machine_)) {
    return detail::linked(launch_on_tensor_cores<T>)(space, *tensor, plan.options, a, b, out,
                                                     machine_.lane_order);
  }
  if (blocks_)
    return detail::linked(launch_in_blocks<T>)(space, *blocks_, plan.options, a, b, out, machine_.lane_order);
  detail::linked(launch_in_crews<T>)(space, plan, a, b, out, machine_);
}

template class Matmul<f32>;
template class Matmul<c64>;
template class Matmul<f64>;
template class Matmul<c128>;

}  // namespace crunch
