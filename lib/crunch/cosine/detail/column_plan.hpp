#pragma once

// A cosine transform of n = w h samples, by the columns of a table. A GPU takes any n this way.
//
// Continue the samples with their mirror image, and write them in h rows of 2 w. The right half of that table
// is the left half upside down, so the w columns on the left hold each sample once. For n = 12 and w = 4:
//
//     x0 x1 x2 x3 | x4  x5  x6 x7
//     x8 x9 xa xb | xb  xa  x9 x8
//     x7 x6 x5 x4 | x3  x2  x1 x0
//
// Let C[e] be the Fourier transform of column e. For odd e, take its conjugate and g = -(2 e + 1); for even
// e, g = 2 e + 1. Then for k = q + l h,
//
//     y[k] - i y[n - k] = 2 exp(-i pi l / (2 w)) sum(exp(-2 pi i l j / w) exp(-i pi q g / (2 n)) C[e][q]),
//
// where j = (g - 1) / 4. That is one butterfly of w legs for each q up to h / 2: the *join*. Two neighbouring
// columns are transformed as one complex column, and are taken apart as in fft/detail/team/real.hpp.
//
// So the first pass reads memory, the join writes it, and in between the line lies in scratch once. The
// transposed transform takes the transposed steps backwards, on conjugates, so that it has the same tables.

#include <optional>
#include <vector>

#include "crunch/core/divisor.hpp"
#include "crunch/cosine/options.hpp"
#include "crunch/fft/detail/plans/radices.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail {

/// These fix the order of arithmetic, and follow from the length and the direction alone.
struct ColumnFactors {
  int width = 1;
  /// Of the height, and at least one. Only the first may be a prime above `max_butterfly`.
  Radices radices{};

  [[nodiscard]] int height() const { return radices.product(0, radices.count); }
  [[nodiscard]] int length() const { return width * height(); }
  /// The last one has no imaginary part if the width is odd.
  [[nodiscard]] int complex_columns() const { return ceil_div(width, 2); }
  /// The butterflies of the join.
  [[nodiscard]] int joins() const { return height() / 2 + 1; }
  /// The rows between the legs of a butterfly.
  [[nodiscard]] int span(int pass) const { return radices.product(pass + 1, radices.count); }
};

/// How a team reaches its lines.
enum class LineAccess {
  /// Neighbouring lanes take neighbouring samples of a line, or of a few interleaved lines.
  along,
  /// They take the same sample of lines that lie side by side.
  across,
  /// Short contiguous lines are copied to scratch and back as one run, and are taken across there.
  staged,
};

constexpr int column_lanes(int real_bytes) { return 4096 / real_bytes; }

/// None of this changes a bit. A staged line has no more samples than the team has lanes.
struct ColumnTeam {
  LineAccess access = LineAccess::along;
  int lines = 1;
  int lanes = warp_lanes;
  /// So many neighbouring lanes take the same item of neighbouring lines. It divides the lines.
  int side_by_side = 1;
};

struct ColumnPass {
  int radix = 1;
  int span = 1;
  /// The points between the legs of a butterfly.
  Divisor step{};
  int team_butterflies = 0;
  /// Where its twiddles begin in the table.
  int twiddles = 0;
};

/// The passes work in place, by decimation in frequency. The first cuts the table of a line into *blocks* of
/// whole rows, one for each leg. They lie an odd pitch apart, so lanes in neighbouring blocks meet no
/// conflicts.
struct ColumnShape : ColumnTeam {
  static constexpr int max_passes = 6;

  int width = 1;
  int height = 1;
  int pass_count = 0;
  std::array<ColumnPass, max_passes> passes{};
  Divisor length{};
  Divisor complex_columns{};
  Divisor joins{};
  Divisor neighbours{};
  Divisor by_blocks{};
  int pitch = 0;
  /// Block k of line t begins at the point `t * line_step + k * leg_step`.
  int line_step = 0;
  int leg_step = 0;
  /// The points come first in scratch, and then the staged lines.
  Slot<std::byte> staged{};
  int scratch_bytes = 0;

  [[nodiscard]] CRUNCH_INLINE int staged_pitch() const { return length.value() | 1; }
};

/// Where the passes leave the rows q and h - q.
struct alignas(8) JoinRows {
  struct Place {
    std::uint16_t block;
    /// No GPU's scratch holds 2^16 points.
    std::uint16_t point;
  };

  Place own;
  Place mirror;
};

/// The cheapest, unless the length has large primes or its line fits no team. A CPU takes only long lines, in
/// two columns for each element of a SIMD pack.
[[nodiscard]] std::optional<ColumnFactors> column_factors(const CosineOptions& options, int real_bytes,
                                                          const Machine& machine);

inline constexpr int least_long_width = 7;

/// For a GPU's line that fits no team: the widest table, if each of its complex columns fits one.
[[nodiscard]] std::optional<int> long_column_width(Index length, int real_bytes, const Machine& machine);

[[nodiscard]] ColumnTeam column_team(const ColumnFactors& factors, bool is_transposed, int real_bytes,
                                     Index inner, const Machine& machine);

[[nodiscard]] ColumnShape column_shape(const ColumnFactors& factors, int real_bytes, const ColumnTeam& team);

[[nodiscard]] std::vector<JoinRows> join_rows(const ColumnFactors& factors);

/// The factor of each C[e][q] in the join, with q running fastest. It includes the scale, and not the 2,
/// which comes from taking the columns apart.
template <class R>
[[nodiscard]] std::vector<Complex<R>> join_twiddles(const ColumnFactors& factors, double scale);

/// Of these two tables, and of the passes' `mixed_table`.
[[nodiscard]] Index column_table_bytes(const ColumnFactors& factors, int real_bytes);

}  // namespace crunch::detail
