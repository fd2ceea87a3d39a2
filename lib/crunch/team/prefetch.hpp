#pragma once

// The staging copy's asynchronous sibling, for a matrix on its way into scratch.

#include "crunch/core/packet.hpp"
#include "crunch/team/async_copy.hpp"
#include "crunch/team/staging.hpp"

namespace crunch {

template <class T>
using ScratchMatrix = StridedView<T, 2, int>;

namespace detail {

template <class T>
CRUNCH_INLINE void copy_run(T* to, int to_step, const T* from, Index from_step, int count) {
#if CRUNCH_ON_DEVICE
#pragma unroll 4
#endif
  for (; count > 0; --count, to += to_step, from += from_step) copy_async(to, from);
}

/// A lane keeps its column and steps down the rows, or steps along one row if that is longer than the team.
/// Either way an element costs two additions and no division.
template <class T>
CRUNCH_INLINE void copy_rows(const Worker& lane, Point<2> size, const StridedView<const T, 2>& from,
                             const ScratchMatrix<T>& to) {
  const auto run = [&](const Point<2>& at, int axis, int step) CRUNCH_INLINED {
    copy_run(to.data + to.layout(at), step * to.layout.strides[axis], from.data + from.layout(at),
             step * from.layout.strides[axis], ceil_div(unsigned(size[axis] - at[axis]), unsigned(step)));
  };
  if (size[1] > lane.count) {
    for (int row = 0; row < size[0]; ++row) run({row, lane.rank}, 1, lane.count);
  } else {
    const int rows_at_once = unsigned(lane.count) / unsigned(size[1]);
    const int row = unsigned(lane.rank) / unsigned(size[1]);
    if (row < std::min(rows_at_once, size[0])) run({row, lane.rank - row * size[1]}, 0, rows_at_once);
  }
}

/// The same rows as packets. `aligned` tells whether that is possible.
template <class Unit, class T, class I>
CRUNCH_INLINE StridedView<Unit, 2, I> in_packets(const StridedView<T, 2, I>& view, bool& aligned) {
  T* const start = view.data + view.layout.offset;
  aligned = aligned && view.layout.strides[1] == 1 && view.layout.strides[0] % Unit::size == 0 &&
            reinterpret_cast<std::uintptr_t>(start) % sizeof(Unit) == 0;
  return {reinterpret_cast<Unit*>(start), {0, {view.layout.strides[0] / Unit::size, 1}}};
}

}  // namespace detail

/// Starts this lane's share of copying a matrix of `size` into scratch. It has arrived after
/// `commit_copies`, `await_copies` and a barrier. `from` is anything with `get({row, column})`.
template <class From, class T>
CRUNCH_INLINE void prefetch(const Worker& lane, Point<2> size, const From& from, const ScratchMatrix<T>& to) {
  for_each_index(lane, size[0] * size[1], [&](int index) CRUNCH_INLINED {
    const Point<2> at{index / size[1], index % size[1]};
    to.set(at, from.get(at));
  });
}

/// Strided memory is read in its own order, and in packets where everything is aligned for them.
template <class T>
CRUNCH_INLINE void prefetch(const Worker& lane, Point<2> size, StridedView<const T, 2> from, ScratchMatrix<T> to) {
  if (size[0] == 0 || size[1] == 0) return;
  if (size[0] > 1 && std::abs(from.layout.strides[0]) < std::abs(from.layout.strides[1])) {
    size = {size[1], size[0]};
    from = from.transposed();
    to = to.transposed();
  }
  if constexpr (sizeof(T) < 16) {
    bool aligned = size[1] % Packet<T>::size == 0;
    const auto from_packets = detail::in_packets<const Packet<T>>(from, aligned);
    const auto to_packets = detail::in_packets<Packet<T>>(to, aligned);
    if (aligned) return detail::copy_rows(lane, {size[0], size[1] / Packet<T>::size}, from_packets, to_packets);
  }
  detail::copy_rows(lane, size, from, to);
}

}  // namespace crunch
