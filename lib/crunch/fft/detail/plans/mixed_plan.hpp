#pragma once

#include "crunch/core/divisor.hpp"
#include "crunch/fft/detail/plans/fixed_plan.hpp"

namespace crunch {

/// A lane of a direct prime pass computes this many pairs of bins from one read of the inputs.
inline constexpr int prime_pairs = 4;

/// The primes whose whole butterfly a lane of a PrimePlan holds in its registers.
inline constexpr std::array held_primes{17, 19, 23, 29, 31};
inline constexpr int max_held_prime = held_primes.back();

/// The lanes that compute one butterfly.
CRUNCH_INLINE constexpr int lanes_per_butterfly(int radix) {
  return radix > max_butterfly ? ceil_div(radix / 2 + 1, prime_pairs) : 1;
}

struct MixedPass {
  int radix = 1;
  /// The distance between the legs of a butterfly.
  Divisor span{};
  /// Of one line, and of all the team's lines.
  Divisor butterflies{};
  Divisor team_butterflies{};
  /// Where the pass's twiddles and, for a direct prime, its roots lie in the table.
  int twiddles = 0;
  int roots = 0;
};

/// How a team transforms lines of a length chosen at run time: by decimation in frequency, in place in
/// scratch. A butterfly writes where it read, so a pass costs one barrier and lanes take butterflies in
/// any number, which keeps them busy whatever the radices.
///
/// The first pass cuts each line into rows, independent transforms that lie an odd pitch apart. In the
/// later passes neighbouring lanes take neighbouring rows: no bank conflicts, and one twiddle for all.
struct MixedShape {
  static constexpr int max_passes = 6;

  int lines = 1;
  int lanes = 1;
  int scratch_bytes = 0;
  Walk walk = Walk::along;
  int pass_count = 0;
  std::array<MixedPass, max_passes> passes{};
  MixedPass last{};
  Divisor by_lines{};
  Divisor by_first_radix{};
  Divisor by_rows{};
  int pitch = 0;
  /// Leg k of line t's first butterflies goes to the row at `t * line_step + k * leg_step`.
  int line_step = 0;
  int leg_step = 0;
};

/// The passes for `length`, at least two. A prime above `max_butterfly` is summed directly, which only the
/// first and the last pass can do. So there are no passes if the length has three of them.
[[nodiscard]] Radices mixed_radices(int length, int largest = max_butterfly);

struct MixedRequest {
  Radices radices;
  /// Of a complex point, or of a pack of them.
  int point_bytes;
  Walk walk = Walk::along;
  /// Scratch that the caller needs for each line, beside the transform's.
  int extra_line_bytes = 0;
  /// For a PrimePlan.
  bool holds_primes = false;
};

/// The lines that fit the scratch of one team; zero if none does.
[[nodiscard]] int mixed_capacity(const MixedRequest& request, const Machine& machine);

/// Whether a line fits a team, and has passes with no prime that is too large to sum directly.
[[nodiscard]] bool has_mixed_plan(const MixedRequest& request, const Machine& machine);

/// Whether the butterflies of contiguous lines would read or write less than a sector at a time.
[[nodiscard]] bool has_short_runs(const Radices& radices, int point_bytes);

/// Whether contiguous lines are better copied to scratch as one run, than read and written by the
/// butterflies of a MixedPlan.
[[nodiscard]] bool wants_staging(const Radices& radices, int point_bytes);

/// Whether a PrimePlan can run these passes: one has a held prime, and only the last a larger one.
[[nodiscard]] bool has_held_prime(const Radices& radices);

/// Chooses the lines and lanes of a team. That leaves the order of arithmetic as it is.
[[nodiscard]] MixedShape mixed_shape(const MixedRequest& request, const Machine& machine);

/// The same for a kernel of up to `max_team_lanes`. It takes the large scratch only for a
/// long line, or to fill sectors with lines side by side.
[[nodiscard]] MixedShape large_mixed_shape(const MixedRequest& request, const Machine& machine);

/// The most lanes of a team, and the registers of each, that `mixed_shape` reckons with.
constexpr int mixed_max_lanes(int point_bytes) { return 4096 / point_bytes; }
constexpr int mixed_registers(int point_bytes) { return 8 * point_bytes; }
constexpr int prime_max_lanes = 256;
constexpr int prime_registers(int point_bytes) { return point_bytes == 8 ? 128 : 255; }

/// What `team_fft` needs for a run-time length.
template <class R>
struct MixedPlan : MixedShape {
  const Complex<R>* table;
  /// Where in its row a butterfly of the last pass lies: the digit reversal.
  const int* places;
};

/// A MixedPlan for a kernel with more registers, whose shape was requested with `holds_primes`.
template <class R>
struct PrimePlan : MixedPlan<R> {};

/// A MixedPlan for a kernel whose store is long. All radices share one copy of it, which makes the kernel far
/// smaller, and quicker to compile.
template <class R>
struct SharedStorePlan : MixedPlan<R> {};

/// Owns the tables of the MixedPlans with these radices.
template <class R>
class MixedTables {
 public:
  MixedTables(const ExecutionSpace& space, const Radices& radices);

  [[nodiscard]] MixedPlan<R> plan(const MixedShape& shape) const {
    return {shape, table_.data(), places_.data()};
  }

 private:
  Buffer<Complex<R>> table_;
  Buffer<int> places_;
};

}  // namespace crunch
