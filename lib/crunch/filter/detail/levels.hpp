#pragma once

// A transform spreads the rounding errors of its largest sample over all its points, and a NaN too. That does
// no harm to an output whose own taps meet a sample nearly as large. So each kernel of overlap-save notes the
// peak of each block, and the lowest of a few probes in it. Where those are far apart, `Mender` finds the
// outputs that met nothing loud, and sums them directly.

#include <cstring>
#include <limits>

#include "crunch/filter/detail/blocks.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/instructions/warp.hpp"

namespace crunch::detail {

/// The leading bits of a magnitude. They are ordered as the magnitudes are, and NaN comes after infinity.
using Level = std::uint32_t;

template <class T>
CRUNCH_INLINE Level level_of(const T& sample) {
  if constexpr (is_complex<T>) {
    return std::max(level_of(sample.re), level_of(sample.im));
  } else {
    std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits = 0;
    memcpy(&bits, &sample, sizeof(T));
    const auto leading = static_cast<Level>(bits >> (8 * sizeof(T) - 32));
    return leading + leading;
  }
}

/// Of one block. Both only ever rise, from zero.
struct BlockLevels {
  Level peak;
  /// The complement of the lowest probe's level.
  Level quiet;

  /// Whether the transform is spoilt, or may have overflowed.
  template <class R>
  [[nodiscard]] CRUNCH_INLINE bool is_spoilt() const {
    return peak >= level_of(std::numeric_limits<R>::max() * static_cast<R>(0x1p-27));
  }

  /// The least level that counts as loud.
  template <class R>
  [[nodiscard]] CRUNCH_INLINE Level loud() const {
    const Level drop = level_of(static_cast<R>(loudness_range(sizeof(R) == 8))) - level_of(R{1});
    return peak - std::min(peak, drop);
  }

  template <class R>
  [[nodiscard]] CRUNCH_INLINE bool needs_mending() const {
    return is_spoilt<R>() || ~quiet < loud<R>();
  }
};

/// How a kernel notes the levels of its blocks. A probe is the peak of a few neighbouring samples, so that
/// noise is hardly ever taken for silence. The taps of every output cover a whole probe.
struct Survey {
  /// For each block of the launch.
  BlockLevels* levels;
  /// That a block reads.
  int positions;
  /// The samples from one probe to the next.
  int spacing;

  /// The `quiet` of the worker's probes among `count` samples of a recording, from `sample` on. The first and
  /// the last probe lie at the ends of those that exist.
  template <class T>
  [[nodiscard]] CRUNCH_INLINE Level probe(const Worker& worker, const FilterRows<T>& rows, const FilterAt& at,
                                          Index sample, int count) const {
    const T* const x = rows.x + at[at_samples] + (sample - rows.first_sample);
    const Inside there(sample - rows.first_sample, rows.samples, count);
    const int last = there.end - probe_samples;
    if (last < there.begin) return ~Level{};
    Level quiet = 0;
    CRUNCH_ROLLED
    for (int i = there.begin + worker.rank * spacing; i < last + spacing; i += worker.count * spacing) {
      const T* const samples = x + std::min(i, last);
      Level level = 0;
      CRUNCH_UNROLL
      for (int k = 0; k < probe_samples; ++k) level = std::max(level, level_of(read_only(samples + k)));
      quiet = std::max(quiet, ~level);
    }
    return quiet;
  }

  /// Raises the levels of block `number(lane)` to those that the lanes have `found`. Each `Group` of
  /// neighbouring lanes has one block, and lies within a warp. All lanes must call it.
  template <int Group, int MaxLanes, class Number>
  CRUNCH_INLINE void note(const Lanes& lanes, Private<BlockLevels, MaxLanes>& found,
                          const Number& number) const {
    CRUNCH_UNROLL
    for (int step = 1; step < Group; step *= 2) {
      shuffle(
          lanes, [&](const Worker& lane) CRUNCH_INLINED { return found[lane]; },
          [&](const Worker& lane) CRUNCH_INLINED { return (lane.rank ^ step) & (warp_lanes - 1); },
          [&](const Worker& lane, const BlockLevels& other) CRUNCH_INLINED {
            found[lane] = {std::max(found[lane].peak, other.peak), std::max(found[lane].quiet, other.quiet)};
          });
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank % Group != 0) return;
      atomic_max(&levels[number(lane)].peak, found[lane].peak);
      atomic_max(&levels[number(lane)].quiet, found[lane].quiet);
    });
  }
};

}  // namespace crunch::detail
