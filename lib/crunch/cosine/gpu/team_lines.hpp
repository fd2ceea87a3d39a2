#pragma once

#include "crunch/cosine/detail/methods.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"

namespace crunch::detail {

/// How the lanes of a team cover its lines. Neighbouring lanes take what is neighbouring in memory.
struct LaneGrid {
  /// The lanes along a line, and the lines that they take at once. For samples the first is even, so a lane
  /// has only even ones or only odd ones.
  int along;
  int across;
  /// The one of these two that neighbouring lanes step through.
  Divisor nearest;
  Walk walk;

  struct Place {
    int line;
    int index;
  };

  [[nodiscard]] CRUNCH_INLINE Place operator()(const Worker& lane) const {
    const Division place = nearest.divide(lane.rank);
    return walk == Walk::along ? Place{place.quotient, place.remainder}
                               : Place{place.remainder, place.quotient};
  }
};

template <class R>
using Quad = Packet<R, 4>;

/// How all teams of a launch move their lines. None of it changes a bit.
struct CosineLayout {
  LaneGrid samples;
  LaneGrid pairs;
  /// Whether the lines of a team are one aligned run of quads, and the quads in a line.
  bool has_quads;
  Divisor quads;
  /// Whether the values of y go through the scratch of the transform, to be moved as quads too.
  bool stages_values;
  /// From the points of one line to those of the next.
  int pitch;

  /// From one line of staged values to the next. An odd number keeps short lines in different banks.
  [[nodiscard]] CRUNCH_INLINE int staged_quads() const { return quads.value() | 1; }
};

/// The lines of one team.
template <class R>
struct TeamLines {
  const CosineLines<R>& lines;
  const CosineLayout& layout;
  int first;
  int count;
  Complex<R>* held;

  [[nodiscard]] CRUNCH_INLINE Index start(int line) const { return lines.start(first + line); }
  [[nodiscard]] CRUNCH_INLINE Complex<R>* points(int line) const { return held + line * layout.pitch; }
  [[nodiscard]] CRUNCH_INLINE int quad_count() const { return count * layout.quads.value(); }
};

}  // namespace crunch::detail
