#pragma once

// Filling and copying the flat arrays that launchers keep beside their real work.

#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {

template <class T>
struct FillKernel {
  static constexpr int max_lanes = on_gpu ? 256 : 1;
  static constexpr int registers = 32;
  static constexpr int team_elements = on_gpu ? 8 * max_lanes : 1 << 16;

  T* to;
  Index count;
  T value;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index first = Index{lanes.team().rank} * team_elements;
    const auto own = static_cast<int>(std::min<Index>(count - first, +team_elements));
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for (int i = lane.rank; i < own; i += max_lanes) to[first + i] = value;
    });
  }
};

template <class T>
struct CopyElement {
  const T* from;
  T* to;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const { to[at[0]] = from[at[0]]; }
};

template <class T>
void fill_elements(const char* label, const ExecutionSpace& space, T* to, Index count,
                   std::type_identity_t<T> value) {
  using Kernel = FillKernel<T>;
  launch_teams(label, space, {ceil_div(count, Index{Kernel::team_elements}), Kernel::max_lanes},
               Kernel{to, count, value});
}

template <class T>
void copy_elements(const char* label, const ExecutionSpace& space, const T* from, Index count, T* to) {
  launch_elementwise(label, space, coordinates<1>({count}), CopyElement<T>{from, to});
}

}  // namespace crunch::detail
