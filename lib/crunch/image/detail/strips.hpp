#pragma once

// The sizes that the planner shares with gpu/strips.cpp.

#include "crunch/team/scratch.hpp"

namespace crunch::detail {

/// The most terms along each axis.
inline constexpr int max_strip_terms = 33;

/// The rows that a team takes at once, and the outputs of a lane in one of them.
inline constexpr int strip_run = 8;

/// Of a lane, which holds an unfinished sum for each term. Kernels are compiled for 9, 17 and 33 terms.
constexpr int strip_registers(Index terms) { return terms <= 9 ? 64 : terms <= 17 ? 96 : 128; }

/// The most of a team. Two or more such teams use all the registers of a multiprocessor.
constexpr int strip_lanes(Index terms) { return strip_registers(terms) == 96 ? 320 : 256; }

/// Between rows in scratch. It is an odd number of packets, with room for the last run to read all its terms.
inline constexpr int strip_pitch = strip_lanes(17) + max_strip_terms + 3;

struct StripLayout {
  /// Those of the box, and then some without a source, since a lane loads a run ahead.
  int rows;
  Slot<Index> sources;
  Slot<Index> targets;
  /// A run of rows after the first pass, and after the second.
  Slot<float> between;
  Slot<float> results;
  int bytes;

  explicit StripLayout(int box_rows) : rows(round_up(box_rows, strip_run) + strip_run) {
    ScratchLayout layout;
    between = layout.add<float>(Index{strip_run} * strip_pitch);
    results = layout.add<float>(Index{strip_run} * strip_pitch);
    sources = layout.add<Index>(rows);
    targets = layout.add<Index>(rows);
    bytes = layout.bytes();
  }
};

}  // namespace crunch::detail
