#pragma once

#include "crunch/core/strided.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::eigen {

template <class T>
struct Fill {
  T* data;
  T value;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const { data[at[0]] = value; }
};

/// For the results of matrices that have no elements.
template <class T>
void launch_fill(const ExecutionSpace& space, const Strided<T>& array, const T& value) {
  launch_elementwise("crunch::eigen::fill", space, BatchAxes<1>(array.shape, {array.strides}),
                     Fill<T>{array.data, value});
}

}  // namespace crunch::eigen
