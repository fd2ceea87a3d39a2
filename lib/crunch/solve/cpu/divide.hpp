#pragma once

#include "crunch/solve/detail/factors.hpp"

namespace crunch::detail {

/// Solves `to Lᴴ = from` for all `rows`, each in its own element of a SIMD pack. L's diagonal holds
/// reciprocals. `tile` has room for a QrPlan's `tile_rows`. Only a build for a CPU defines it.
template <class T>
void cpu_divide(const Packed<T>& l, Index rows, int n, const StridedView<const T, 2>& from,
                const StridedView<T, 2>& to, T* tile);

}  // namespace crunch::detail
