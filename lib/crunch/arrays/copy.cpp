#include "crunch/arrays/copy.hpp"

#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/arrays/elementwise.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

using namespace detail::arrays;

struct WriteRamp {
  void* to;
  bool is_exact;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    if (is_exact) {
      static_cast<Index*>(to)[at[0]] = at[1];
    } else {
      static_cast<double*>(to)[at[0]] = static_cast<double>(at[1]);
    }
  }
};

}  // namespace

void copy_array(const ExecutionSpace& space, const AnyArray& from, const AnyArray& to,
                const Machine& machine) {
  const ProfilingRegion region("crunch::copy_array");
  if (from.type != to.type || from.shape != to.shape) {
    throw std::invalid_argument("a copy needs arrays of one shape and type");
  }
  const std::optional<TransposePlan> plan = plan_transpose(from, to, machine);
  if (!plan) return convert_array(space, from, to, machine);
#ifndef KOKKOS_ENABLE_CUDA
  if (machine.is_cpu) return launch_on_cpu(space, *plan, from, to);
#endif
  detail::linked(transpose_on_gpu)(space, machine, *plan, from, to);
}

void fill_array(const ExecutionSpace& space, const Literal& value, const AnyArray& to,
                const Machine& machine) {
  convert_array(space, value, to, machine);
}

void fill_ramp(const ExecutionSpace& space, Index first, const AnyArray& to) {
  if ((to.type != type_of<f64> && to.type != type_of<i64>) || to.shape.size() != 1) {
    throw std::invalid_argument("a ramp is a vector of f64 or i64");
  }
  launch_elementwise("crunch::fill_ramp", space,
                     BatchAxes<2>(to.shape, {to.strides, Shape{1}}).from({0, first}),
                     WriteRamp{to.data, to.type.is_integer()});
}

}  // namespace crunch
