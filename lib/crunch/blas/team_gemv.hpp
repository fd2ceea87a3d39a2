#pragma once

#include "crunch/blas/detail/gemv_direct.hpp"
#include "crunch/blas/detail/gemv_tiled.hpp"

namespace crunch {

/// Calls `store(item, row, (A x)[row])` once for each row of each item, up to the size `plan.team`.
///
/// `a.get({item, row, column})` and `x.get({item, column})` give the operands; a StridedView is fastest, and
/// a transpose is a view with two strides swapped. `Shared` must be `plan.shared`. All `plan.lanes` lanes
/// must call it, with `plan.scratch_bytes` of scratch. The plan is one for a GPU, or for a forced policy.
template <bool Shared = false, class A, class X, class Store>
CRUNCH_INLINE void team_gemv(const Lanes& lanes, const GemvPlan& plan, const GemvSize& size, const A& a,
                             const X& x, const Store& store, Scratch scratch) {
  using T = decltype(x.get({}));
  constexpr int block = Shared ? gemv_block(sizeof(T)) : 1;
  if (plan.path == GemvPath::tiled) {
    detail::gemv_tiled<T, block>(lanes, plan, size, a, x, store, scratch);
  } else {
    detail::gemv_direct<T, block>(lanes, plan, size, a, x, store, scratch);
  }
}

}  // namespace crunch
