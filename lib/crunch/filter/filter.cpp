#include "crunch/filter/filter.hpp"

#include "crunch/arrays/copy.hpp"
#include "crunch/core/error.hpp"
#include "crunch/filter/detail/convolver.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

template <class T>
detail::ConvolverPointer<T> convolver_for(const FilterOptions& options, const FilterPlan& plan,
                                          const Machine& machine) {
  if (options.complex_taps && !is_complex<T>) throw InputError("complex taps need complex samples");
  if (plan.method == FilterMethod::in_memory) return detail::blocks_in_memory<T>(options, plan, machine);
  if (plan.method == FilterMethod::gpu_blocks)
    return detail::linked(detail::gpu_blocks<T>)(options, plan, machine);
  if constexpr (!on_gpu) {
    if (plan.method == FilterMethod::cpu_blocks) return detail::cpu_blocks<T>(options, plan, machine);
    if (plan.method == FilterMethod::tiled && machine.is_cpu) return detail::cpu_direct_sums<T>(options);
  }
  if (plan.method == FilterMethod::tiled) return detail::linked(detail::gpu_direct_sums<T>)(options, machine);
  return detail::plain_sums<T>(options, machine);
}

template <class T>
AnyArray erased(const Strided<T>& array) {
  return {const_cast<std::remove_const_t<T>*>(array.data), detail::filtered_type<T>, array.shape,
          array.strides};
}

/// `array` if its rows are contiguous, and else room for them in `rows`.
template <class T>
Strided<T> as_rows(const Strided<T>& array, const Buffer<std::remove_const_t<T>>& rows) {
  if (array.strides.back() == 1 || array.shape.back() <= 1) return array;
  require_reserved(element_count(array.shape) <= static_cast<Index>(rows.size()));
  return dense<T>(rows.data(), array.shape);
}

}  // namespace

template <class T>
Filter<T>::Filter(const FilterOptions& options, const Machine& machine)
    : Filter(options, plan_filter(options, detail::filtered_type<T>, machine.is_cpu), machine) {}

template <class T>
Filter<T>::Filter(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
    : options_(options),
      plan_(plan),
      machine_(machine),
      convolver_(convolver_for<T>(options, plan, machine)) {}

template <class T>
Filter<T>::~Filter() = default;

template <class T>
Index Filter<T>::bytes(const FilterSizes& sizes) const {
  const Index copied = options_.interleaved ? sizes.recordings * (sizes.samples + sizes.outputs) : 0;
  return copied * Index{sizeof(T)} + convolver_->bytes(sizes);
}

template <class T>
void Filter<T>::reserve(const ExecutionSpace& space, const FilterSizes& sizes) {
  convolver_->reserve(space, sizes);
  if (!options_.interleaved) return;
  sample_rows_ = allocate<T>(space, "crunch::filter::sample_rows", sizes.recordings * sizes.samples);
  output_rows_ = allocate<T>(space, "crunch::filter::output_rows", sizes.recordings * sizes.outputs);
}

template <class T>
void Filter<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x,
                           const Planes<const Real<T>>& taps, const Strided<T>& y,
                           const FilterPlace& place) const {
  const ProfilingRegion region("crunch::Filter");
  const OperandCheck check("crunch::Filter", y.shape, 1);
  check("x", x, {check.extent(x.shape, 1)});
  check("taps", taps, {options_.taps});
  check("y", y, {check.extent(y.shape, 1, options_.outputs - place.first_output)});
  if (taps.im != nullptr && !options_.complex_taps)
    refuse_call("crunch::Filter", "the plan is for real taps");
  if (element_count(y.shape) == 0) return;
  const detail::FilterCall<T> call{as_rows(x, sample_rows_), taps, as_rows(y, output_rows_), place};
  if (call.x.data != x.data) copy_array(space, erased(x), erased(call.x), machine_);
  convolver_->run(space, call);
  if (call.y.data != y.data) copy_array(space, erased(call.y), erased(y), machine_);
}

template class Filter<f32>;
template class Filter<f64>;
template class Filter<c64>;
template class Filter<c128>;

}  // namespace crunch
