#pragma once

// For a FactorPlan that is `in_cpu_packs`. Only a build for a CPU defines these.

#include "crunch/solve/solve.hpp"

namespace crunch::detail {

template <class T>
void cpu_cholesky(const ExecutionSpace& space, double ridge, const Strided<const T>& a, const Strided<T>& l,
                  const Strided<Outcome>& outcomes);

template <class T>
void cpu_solve(const ExecutionSpace& space, const SolveOptions& options, const Strided<const T>& a,
               const Strided<const T>& b, const Strided<T>& x, const Strided<Outcome>& outcomes);

}  // namespace crunch::detail
