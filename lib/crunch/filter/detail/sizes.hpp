#pragma once

// The sizes that the planner and the kernels must agree on.

#include <array>

#include "crunch/filter/plan.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::detail {

/// The transforms that run in registers. Only the longest takes a filter in pieces.
inline constexpr std::array single_block_lengths{256, 1024, 2048, 4096, 8192};
inline constexpr std::array double_block_lengths{256, 1024, 4096};

CRUNCH_INLINE constexpr Index floor_div(Index a, Index b) { return a / b - (a % b < 0 ? 1 : 0); }

/// A GPU's tile of samples, sorted into `down` rows by their remainder, and the taps that meet each row.
struct LaneTile {
  /// The outputs of a lane, in packets of 16 bytes. An odd number keeps the lanes in different banks.
  static constexpr int lane_packets = 3;

  int lanes = 0;
  int outputs = 0;
  Index sample_pitch = 0;
  Index tap_pitch = 0;
  Index sample_bytes = 0;
  Index bytes = 0;

  [[nodiscard]] bool fits() const { return bytes <= portable_scratch_bytes; }
};

[[nodiscard]] LaneTile lane_tile(const FilterOptions& options, Type type);

/// A CPU's tile, in the same order. A period is `up` outputs, and moves on by `down` samples.
struct PackTile {
  /// A multiple of what any processor sums at once.
  static constexpr int least_periods = 128;

  Index periods = 0;
  /// The first sample that period 0 reads.
  Index oldest = 0;
  Index pitch = 0;
  Index bytes = 0;

  [[nodiscard]] bool fits() const { return bytes <= 2 << 20; }
};

[[nodiscard]] PackTile pack_tile(const FilterOptions& options, Type type);

}  // namespace crunch::detail
