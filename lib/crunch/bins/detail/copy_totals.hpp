#pragma once

#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {

template <class T>
struct CopyTotals {
  const T* from;
  T* to;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const { to[at[0]] = from[at[0]]; }
};

template <class T>
void copy_totals(const ExecutionSpace& space, const T* from, Index count, T* to) {
  launch_elementwise("crunch::bins::totals", space, coordinates<1>({count}), CopyTotals<T>{from, to});
}

}  // namespace crunch::detail
