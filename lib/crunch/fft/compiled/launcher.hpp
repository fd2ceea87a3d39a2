#pragma once

#include "crunch/fft/compiled/tables.hpp"
#include "crunch/fft/detail/lines.hpp"

namespace crunch::detail::compiled {

/// Runs the kernels that the driver has compiled for `plan`. Returns false, and does nothing, while there are
/// none, and then may begin to compile them. There are never any on a CPU, or unless the lines are plain and
/// lie end to end. `work` is as for a LineTransform.
template <class R>
[[nodiscard]] bool try_run(const ExecutionSpace& space, const FftPlan& plan, const Lines<R>& lines,
                           const Tables& tables, Complex<R>* work = nullptr);

}  // namespace crunch::detail::compiled
