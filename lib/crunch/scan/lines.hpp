#pragma once

#include "crunch/core/type.hpp"

namespace crunch {

/// The arrays of a scan are dense, with the shape `[outer, time, inner]`. A line is all times at one place of
/// the other two axes.
struct LineLayout {
  Index outer = 1;
  Index inner = 1;

  [[nodiscard]] CRUNCH_INLINE Index count() const { return outer * inner; }

  /// Where the line with this number begins in an array that has so many `times`.
  [[nodiscard]] CRUNCH_INLINE Index offset(Index line, Index times) const {
    return inner == 1 ? line * times : line / inner * times * inner + line % inner;
  }

  /// With the real and the imaginary parts of `type` as lines of their own.
  [[nodiscard]] LineLayout of_reals(Type type) const { return {outer, inner * type.parts()}; }
};

/// An array that holds `count` times of each line, from the time `first` on.
struct Stretch {
  void* data = nullptr;
  Index first = 0;
  Index count = 0;

  [[nodiscard]] CRUNCH_INLINE Index end() const { return first + count; }
};

}  // namespace crunch
