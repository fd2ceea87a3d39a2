#pragma once

// The staging copy's asynchronous sibling, for matrices on their way into scratch.

#include "crunch/core/packet.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/detail/staging.hpp"

namespace crunch {

template <class T>
using ScratchMatrix = StridedView<T, 2, int>;

/// One lane's part in copying matrices of one layout into scratch. The lanes form a grid whose rows follow
/// global memory, and step it over the matrix, so an element costs two additions and no division.
///
/// A source is anything with `get({row, column})`. One that gives a global `address` too is copied
/// asynchronously. So is a StridedView, and in packets if everything is aligned for them. The copies have
/// arrived after `await_copies` and a barrier.
class Prefetch {
 public:
  Prefetch() = default;

  /// For parts of `from`, up to `most` in size. Their widths and corners are multiples of `unit` columns.
  template <class From, class T>
  CRUNCH_INLINE Prefetch(const Worker& lane, Point<2> most, int unit, const From& from,
                         const ScratchMatrix<T>& to) {
    bool down = false;
    if constexpr (std::is_same_v<From, StridedView<const T, 2>>) {
      down = most[0] > 1 && std::abs(from.layout.strides[0]) < std::abs(from.layout.strides[1]);
      packets_ = Packet<T>::size > 1 && unit % Packet<T>::size == 0 && is_aligned(from) && is_aligned(to);
      if (packets_) most[1] /= Packet<T>::size;
    }
    const unsigned near = std::clamp(down ? most[0] : most[1], 1, lane.count);
    const int far = lane.count / near;
    const int far_place = lane.rank / near;
    const int near_place = far_place < far ? lane.rank - far_place * near : idle;
    first_ = down ? Point<2>{near_place, far_place} : Point<2>{far_place, near_place};
    step_ = down ? Point<2>{int(near), far} : Point<2>{far, int(near)};
  }

  template <class From, class T>
  CRUNCH_INLINE void start(const Point<2>& size, const From& from, const ScratchMatrix<T>& to) const {
    for (int column = first_[1]; column < size[1]; column += step_[1]) {
      for (int row = first_[0]; row < size[0]; row += step_[0]) {
        if constexpr (requires { from.address({}); }) {
          copy_async(to.data + to.layout({row, column}), from.address({row, column}));
        } else {
          to.set({row, column}, from.get({row, column}));
        }
      }
    }
  }

  template <class T>
  CRUNCH_INLINE void start(const Point<2>& size, const StridedView<const T, 2>& from,
                           const ScratchMatrix<T>& to) const {
    if (Packet<T>::size > 1 && packets_) {
      copy<Packet<T>>(size, from, to);
    } else {
      copy<T>(size, from, to);
    }
  }

 private:
  static constexpr int idle = 1 << 30;

  template <class T, class I>
  CRUNCH_INLINE static bool is_aligned(const StridedView<T, 2, I>& view) {
    return view.layout.strides[1] == 1 && view.layout.strides[0] % Packet<T>::size == 0 &&
           reinterpret_cast<std::uintptr_t>(view.data + view.layout.offset) % sizeof(Packet<T>) == 0;
  }

  template <class Unit, class T>
  CRUNCH_INLINE void copy(const Point<2>& size, const StridedView<const T, 2>& from,
                          const ScratchMatrix<T>& to) const {
    constexpr int width = sizeof(Unit) / sizeof(T);
    if (first_[0] >= size[0]) return;
    CRUNCH_ROLLED
    for (int column = first_[1]; column < size[1] / width; column += step_[1]) {
      const T* source = from.data + from.layout({first_[0], column * width});
      T* target = to.data + to.layout({first_[0], column * width});
      CRUNCH_ROLLED
      for (int row = first_[0]; row < size[0]; row += step_[0]) {
        copy_async(reinterpret_cast<Unit*>(target), reinterpret_cast<const Unit*>(source));
        source += step_[0] * from.layout.strides[0];
        target += step_[0] * to.layout.strides[0];
      }
    }
  }

  Point<2> first_{};
  Point<2> step_{};
  bool packets_ = false;
};

/// Starts copying one matrix.
template <class From, class T>
CRUNCH_INLINE void prefetch(const Worker& lane, const Point<2>& size, const From& from,
                            const ScratchMatrix<T>& to) {
  Prefetch(lane, size, size[1], from, to).start(size, from, to);
}

}  // namespace crunch
