#pragma once

#include <array>
#include <cstdint>

// Whether a call has lost most of its values to underflow or overflow is judged by a sample of them. The
// places of the sample follow from the graph alone, and what is found at a place is a set of flags. So it
// doesn't matter which slab, rank, shard or resumed run looks at a place, or how often: uniting their flags
// gives the same findings.
namespace crunch {

struct RangeFindings {
  static constexpr int places = 256;

  /// What the result is at a place, and what the operands there would lead one to expect.
  enum Flag : std::uint8_t {
    /// A normal number, far from both ends of the type's range.
    central = 1,
    /// A normal number near one end of the range.
    marginal = 2,
    /// Any normal number.
    normal = 4,
    zero = 8,
    subnormal = 16,
    non_finite = 32,
    /// The operands make it likely that a zero is an underflow, or that a value which isn't finite is an
    /// overflow.
    may_underflow = 64,
    may_overflow = 128,
  };

  std::array<std::uint8_t, places> flags{};

  RangeFindings& operator|=(const RangeFindings& other) {
    for (int place = 0; place < places; ++place) flags[place] |= other.flags[place];
    return *this;
  }

  /// The number of places that have all the `wanted` flags.
  [[nodiscard]] int count(int wanted) const {
    int found = 0;
    for (const int own : flags) found += (own & wanted) == wanted ? 1 : 0;
    return found;
  }

  [[nodiscard]] int seen() const {
    return count(normal) + count(zero) + count(subnormal) + count(non_finite);
  }
  [[nodiscard]] int vanished() const { return count(zero | may_underflow); }
  [[nodiscard]] int underflowed() const { return vanished() + count(subnormal); }
  [[nodiscard]] int overflowed() const { return count(non_finite | may_overflow); }

  /// Whether the values run from the middle of the range out to its end, as a Gaussian's or a decay's do.
  /// Those that lie beyond the end are then negligible beside the others.
  [[nodiscard]] bool is_tail() const { return count(central) > 0 && count(marginal) > 0; }

  /// Whether so many `lost` places are most of the values, or all that true zeros leave.
  [[nodiscard]] bool is_most(int lost) const {
    return lost > 0 && !is_tail() && (2 * lost > seen() || (count(normal) == 0 && 16 * lost >= seen()));
  }
};

}  // namespace crunch
