#pragma once

#include <array>

#include "crunch/core/divisor.hpp"
#include "crunch/team/lanes.hpp"

namespace crunch {

template <int Rank>
using Point = std::array<int, Rank>;

/// The extents of what a staging copy moves. Neighbouring lanes take neighbours along the last axis, so
/// that should be the axis which is contiguous in global memory.
template <int Rank>
struct Extents {
  /// The first extent is never divided by, so a kernel can shorten it at a ragged edge.
  int outer;
  std::array<Divisor, Rank - 1> inner;

  [[nodiscard]] CRUNCH_INLINE int size() const {
    int size = outer;
    CRUNCH_UNROLL
    for (int axis = 1; axis < Rank; ++axis) size *= inner[axis - 1].value();
    return size;
  }

  [[nodiscard]] CRUNCH_INLINE Point<Rank> point(int index) const {
    Point<Rank> point{};
    CRUNCH_UNROLL
    for (int axis = Rank - 1; axis > 0; --axis) {
      const Division split = inner[axis - 1].divide(index);
      point[axis] = split.remainder;
      index = split.quotient;
    }
    point[0] = index;
    return point;
  }
};

/// An offset and strides. `I` is `Index` in global memory and `int` in scratch.
template <class I, int Rank>
struct Layout {
  I offset;
  std::array<I, Rank> strides;

  CRUNCH_INLINE I operator()(const Point<Rank>& point) const {
    I position = offset;
    CRUNCH_UNROLL
    for (int axis = 0; axis < Rank; ++axis) position += point[axis] * strides[axis];
    return position;
  }
};

/// Real or interleaved complex elements.
template <class T, int Rank, class I = Index>
struct StridedView {
  T* data;
  Layout<I, Rank> layout;

  [[nodiscard]] CRUNCH_INLINE std::remove_const_t<T> get(const Point<Rank>& at) const {
    return data[layout(at)];
  }
  CRUNCH_INLINE void set(const Point<Rank>& at, const T& value) const { data[layout(at)] = value; }

  /// The part that begins at `corner`.
  [[nodiscard]] CRUNCH_INLINE StridedView from(const Point<Rank>& corner) const {
    return {data, {layout(corner), layout.strides}};
  }
};

/// Complex elements in two planes.
template <class R, int Rank>
struct SplitView {
  using Value = Complex<std::remove_const_t<R>>;

  R* re;
  R* im;
  Layout<Index, Rank> layout;

  [[nodiscard]] CRUNCH_INLINE Value get(const Point<Rank>& at) const {
    return {re[layout(at)], im[layout(at)]};
  }
  CRUNCH_INLINE void set(const Point<Rank>& at, const Value& value) const {
    re[layout(at)] = value.re;
    im[layout(at)] = value.im;
  }
};

/// Copies `box` between two views, and closes the phase. A lane has `Depth` loads in flight before its
/// first store. Anything with `get` or `set` of a point serves as a view.
template <int Depth = 8, int Rank, class From, class To>
CRUNCH_INLINE void stage(const Lanes& lanes, const Extents<Rank>& box, const From& from, const To& to) {
  const Tiling<int> rounds{.end = box.size(), .size = Depth * lanes.count()};
  lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
    for_each_tile<Mapping::sequential>(lane, rounds, [&](const Tile<int>& round) CRUNCH_INLINED {
      decltype(from.get({})) values[Depth];
      CRUNCH_UNROLL
      for (int i = 0; i < Depth; ++i) {
        // Repeating the last element keeps branches out from between the loads.
        values[i] = from.get(box.point(std::min(round.begin + i * lane.count + lane.rank, round.end - 1)));
      }
      CRUNCH_UNROLL
      for (int i = 0; i < Depth; ++i) {
        const int index = round.begin + i * lane.count + lane.rank;
        if (index < round.end) to.set(box.point(std::min(index, round.end - 1)), values[i]);
      }
    });
  });
}

}  // namespace crunch
