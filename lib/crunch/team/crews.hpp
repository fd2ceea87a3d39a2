#pragma once

#include "crunch/core/divisor.hpp"
#include "crunch/core/shape.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/detail/staging.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {

/// A team takes several small items. Each gets a crew of neighbouring lanes, and its own part of scratch.
struct Crews {
  static constexpr int max_lanes = 256;

  Divisor size{};
  int count = 1;
  /// The elements of scratch for each crew.
  int pitch = 0;

  [[nodiscard]] int lanes() const { return count * size.value(); }

  [[nodiscard]] Launch launch(int items, int scratch_bytes, const Machine& machine) const {
    return {ceil_div(items, count), lanes(), scratch_bytes, machine.lane_order};
  }
};

/// As many crews of `size` lanes and `elements` of scratch as fill a team well. A CPU gets one.
[[nodiscard]] Crews plan_crews(int size, Index elements, int element_bytes, const Machine& machine);

/// The lanes of a team, seen as crews. All crews run the same phases.
class CrewLanes {
 public:
  /// For a launch with one crew to each of `items`.
  CRUNCH_INLINE CrewLanes(const Lanes& lanes, const Crews& crews, int items)
      : lanes_(lanes),
        size_(crews.size),
        first_(lanes.team().rank * crews.count),
        busy_(std::min(crews.count, items - first_)) {}

  /// The whole team as one crew.
  CRUNCH_INLINE CrewLanes(const Lanes& lanes, const Divisor& all)
      : lanes_(lanes), size_(all), first_(lanes.team().rank), busy_(1) {}

  [[nodiscard]] CRUNCH_INLINE int item(int crew) const { return first_ + crew; }

  /// Calls `body(crew, lane)` for each lane of each crew that has an item. The lane is ranked within its
  /// crew.
  template <class Body>
  CRUNCH_INLINE void each(const Body& body) const {
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      const Division place = size_.divide(lane.rank);
      if (place.quotient < busy_) body(place.quotient, Worker{place.remainder, size_.value()});
    });
  }

  template <class Body>
  CRUNCH_INLINE void phase(const Body& body) const {
    each(body);
    barrier();
  }

  CRUNCH_INLINE void barrier() const { lanes_.barrier(); }

 private:
  const Lanes& lanes_;
  Divisor size_;
  int first_;
  int busy_;
};

/// The strides of the matrices in a batch, and how a crew steps over one so that neighbouring lanes touch
/// neighbouring memory.
class MatrixWalk {
 public:
  MatrixWalk() = default;

  /// For the last two of `strides`, and parts of up to `most` in size.
  MatrixWalk(const Shape& strides, const Point<2>& most, int lanes);

  [[nodiscard]] CRUNCH_INLINE Index stride(int axis) const { return strides_[axis]; }

  template <class T>
  [[nodiscard]] CRUNCH_INLINE StridedView<T, 2> view(T* corner) const {
    return {corner, {0, strides_}};
  }

  /// Calls `body(row, column, element)` for the lane's places in the part of `size` at `corner`.
  template <class T, class Body>
  CRUNCH_INLINE void for_each(const Worker& lane, const Point<2>& size, T* corner, const Body& body) const {
    const Division place = near_.divide(lane.rank);
    if (place.quotient >= far_) return;
    const int row_step = down_ ? 0 : far_;
    const int column_step = down_ ? far_ : 0;
    CRUNCH_ROLLED
    for (int near = place.remainder; near < (down_ ? size[0] : size[1]); near += near_.value()) {
      int row = down_ ? near : place.quotient;
      int column = down_ ? place.quotient : near;
      // The compiler would multiply 64-bit strides anew for each element.
      T* element = corner + row * strides_[0] + column * strides_[1];
      CRUNCH_ROLLED
      for (; row < size[0] && column < size[1]; row += row_step, column += column_step, element += step_) {
        body(row, column, *element);
      }
    }
  }

  /// Starts copying the part at `corner` to `to(row, column)` in scratch. See `await_copies`.
  template <class T, class To>
  CRUNCH_INLINE void fetch(const Worker& lane, const Point<2>& size, const T* corner, const To& to) const {
    for_each(lane, size, corner, [&](int row, int column, const T& element) CRUNCH_INLINED {
      copy_async(&to(row, column), &element);
    });
  }

  /// Sets the part at `corner` to `value(row, column)`.
  template <class T, class Value>
  CRUNCH_INLINE void store(const Worker& lane, const Point<2>& size, T* corner, const Value& value) const {
    for_each(lane, size, corner,
             [&](int row, int column, T& element) CRUNCH_INLINED { element = value(row, column); });
  }

 private:
  std::array<Index, 2> strides_{};
  bool down_ = false;
  Divisor near_{};
  int far_ = 1;
  Index step_ = 0;
};

}  // namespace crunch
