#pragma once

#include "crunch/fft/detail/plans/radices.hpp"
#include "crunch/fft/detail/tables/tables.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// How a team transforms lines of a length known at compile time: Stockham passes, with the points in
/// registers, and scratch only for the exchange between passes.
///
/// Lanes are numbered by column, then by position in the line, then by group. So with one column,
/// neighbouring lanes hold neighbouring points of a line; with more, the same point of neighbouring lines.
struct FixedShape {
  int length = 0;
  Radices radices{};
  int lanes_per_line = 1;
  /// The most points that a lane holds.
  int held = 0;
  int columns = 1;
  int groups = 1;
  /// Real and imaginary parts are exchanged one after the other, in half the scratch.
  bool in_turn = false;
  int word_bytes = 0;

  [[nodiscard]] constexpr int lines() const { return columns * groups; }
  [[nodiscard]] constexpr int lanes() const { return lines() * lanes_per_line; }
  [[nodiscard]] constexpr int butterflies(int pass) const { return length / radices[pass]; }
  [[nodiscard]] constexpr int rounds(int pass) const { return ceil_div(butterflies(pass), lanes_per_line); }

  /// The length of the transforms that are finished before `pass`.
  [[nodiscard]] constexpr int span(int pass) const { return radices.product(0, pass); }

  /// A pass has (radix - 1) * span twiddles, and the first has none. The sum telescopes.
  [[nodiscard]] constexpr int twiddle_offset(int pass) const { return span(pass) - radices[0]; }

  /// The positions of one column that scratch serves at once.
  [[nodiscard]] constexpr int banks() const { return std::max(1, 128 / (word_bytes * columns)); }

  /// A pass writes each leg of its butterflies as one row of this pitch. The next pass reads runs of
  /// `span` from successive rows, and the padding puts those runs side by side in the banks.
  [[nodiscard]] constexpr int leg_pitch(int pass) const {
    const int width = std::min(banks(), lanes_per_line);
    if (span(pass) % width == 0) return butterflies(pass);
    return pad_to(butterflies(pass), span(pass) * std::max(1, width / span(pass + 1)), width);
  }

  /// The words of one column of one group.
  [[nodiscard]] constexpr int group_pitch() const {
    int words = 0;
    for (int pass = 0; pass + 1 < radices.count; ++pass) {
      words = std::max(words, radices[pass] * leg_pitch(pass));
    }
    return pad_to(words, lanes_per_line, banks());
  }

  [[nodiscard]] constexpr int scratch_bytes() const { return lines() * group_pitch() * word_bytes; }

  [[nodiscard]] constexpr FixedShape reversed() const {
    FixedShape shape = *this;
    shape.radices = radices.reversed();
    return shape;
  }

 private:
  /// The least number from `count` up that is congruent to `residue`.
  static constexpr int pad_to(int count, int residue, int modulus) {
    return count + ((residue - count) % modulus + modulus) % modulus;
  }
};

/// Whether neighbouring lanes should walk along a line, or across neighbouring lines.
enum class Walk { along, across };

/// The longest line whose real parts fit scratch.
constexpr int max_fixed_length(int real_bytes) { return 32768 / real_bytes; }

/// The radices depend on the length alone, so both walks give the same bits.
constexpr FixedShape fixed_shape(int length, int real_bytes, Walk walk) {
  // Four lanes to a line make even the shortest lines load whole sectors.
  FixedShape shape{length, factorise(length, std::clamp(length / 4, 2, max_butterfly))};
  // A lane holds one butterfly of the largest radix, or more points if the team would grow too large.
  shape.held = *std::max_element(shape.radices.begin(), shape.radices.end());
  if (length > 4096) shape.held = std::max(shape.held, max_butterfly);
  for (int pass = 0; pass < shape.radices.count; ++pass) {
    const int lanes = ceil_div(shape.butterflies(pass), shape.held / shape.radices[pass]);
    shape.lanes_per_line = std::max(shape.lanes_per_line, lanes);
  }

  const auto fits = [&](int lines) {
    return lines * length <= max_fixed_length(real_bytes) && lines * shape.lanes_per_line <= max_team_lanes;
  };
  if (walk == Walk::across) {
    while (shape.columns * real_bytes < sector_bytes && fits(2 * shape.columns)) shape.columns *= 2;
  }
  const int wanted_lanes = walk == Walk::across || shape.held < 8 ? 256 : 128;
  while (shape.lanes() < wanted_lanes && fits(2 * shape.lines())) shape.groups *= 2;

  shape.word_bytes = 2 * real_bytes;
  shape.in_turn = std::max(shape.scratch_bytes(), shape.reversed().scratch_bytes()) > portable_scratch_bytes;
  if (shape.in_turn) shape.word_bytes = real_bytes;
  return shape;
}

/// What `team_fft` needs for lines of length `N`. `Reversed` runs the passes in the opposite order.
template <class R, int N, Walk W = Walk::along, bool Reversed = false>
struct FixedPlan {
  static constexpr FixedShape shape =
      Reversed ? fixed_shape(N, sizeof(R), W).reversed() : fixed_shape(N, sizeof(R), W);
  static constexpr int lines = shape.lines();
  static constexpr int lanes = shape.lanes();
  static constexpr int scratch_bytes = shape.scratch_bytes();
  static_assert(shape.radices.count > 1 && shape.held < 32 && lanes <= max_team_lanes &&
                    scratch_bytes <= portable_scratch_bytes,
                "this length can't have a compile-time plan");

  /// From `make_twiddles`.
  const Complex<R>* twiddles;

  [[nodiscard]] static Buffer<Complex<R>> make_twiddles(const ExecutionSpace& space) {
    std::vector<Complex<R>> table;
    for (int pass = 1; pass < shape.radices.count; ++pass) {
      append_twiddles(table, shape.radices[pass], shape.span(pass));
    }
    return upload(space, "crunch::fft::twiddles", table);
  }
};

}  // namespace crunch
