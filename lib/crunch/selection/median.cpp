#include "crunch/selection/median.hpp"

#include "crunch/core/operand_check.hpp"
#include "crunch/selection/detail/selection.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class R>
void median(const ExecutionSpace& space, const Strided<const R>& x, const Strided<R>& out,
            const Machine& machine) {
  const ProfilingRegion region("crunch::median");
  const OperandCheck check("crunch::median", out.shape, 0);
  check("x", x, {std::max<Index>(check.extent(x.shape, 1, max_median_terms), 1)});
  const Shape no_ranks(out.shape.size(), 0);
  detail::select_from_items(space,
                            {Type{sizeof(R) == 8}, x.data, x.strides.back(), static_cast<int>(x.shape.back()),
                             nullptr, 1, true, out.data},
                            BatchAxes<3>(out.shape, {x.strides, no_ranks, out.strides}).follow(x.strides),
                            machine);
}

template void median(const ExecutionSpace&, const Strided<const f32>&, const Strided<f32>&, const Machine&);
template void median(const ExecutionSpace&, const Strided<const f64>&, const Strided<f64>&, const Machine&);

}  // namespace crunch
