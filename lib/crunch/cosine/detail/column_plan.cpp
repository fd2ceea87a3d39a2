#include "crunch/cosine/detail/column_plan.hpp"

#include <bit>

#include "crunch/fft/detail/plans/mixed_plan.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"

namespace crunch::detail {
namespace {

int prime_roots(int radix) {
  return radix > max_butterfly ? radix / 2 * lanes_per_butterfly(radix) * prime_pairs : 0;
}

/// The instructions of a butterfly, with so many more for each leg.
int butterfly_cost(int radix, int leg_cost) {
  for (int rest = radix; rest > 1; rest /= smallest_factor(rest))
    leg_cost += smallest_factor(rest) == 2 ? 3 : smallest_factor(rest) + 2;
  return 40 + radix * leg_cost;
}

/// The reals in the runs that neighbouring lanes read and write along a line. Memory is slow to give parts of
/// sectors, and slower to take them.
struct Runs {
  int read;
  int written;

  Runs(const ColumnFactors& factors, bool is_transposed) {
    const int samples = factors.length() / factors.radices[0];
    const int values = ceil_div(factors.height(), 2);
    read = is_transposed ? values : samples;
    // With an odd width, each store has every other sample.
    written = is_transposed ? samples / (1 + factors.width % 2) : values;
  }

  [[nodiscard]] bool need_staging() const { return read < 4 || written < 6; }
};

/// In instructions. The prices of short runs and of staging are fitted to an H200.
int line_cost(const ColumnFactors& factors, bool is_transposed) {
  const int points = factors.complex_columns() * factors.height();
  int cost = factors.joins() * butterfly_cost(factors.width, 20);
  for (const int radix : factors.radices) cost += points / radix * butterfly_cost(radix, 14);
  const Runs runs(factors, is_transposed);
  const int n = factors.length();
  return cost + (runs.need_staging() ? 30 * n : 160 * n / runs.written + 30 * n / runs.read);
}

/// The radices of a height, with a large prime in front. None if it has two, or one too large to sum
/// directly.
Radices height_radices(int height) {
  constexpr int largest_prime = 127;
  Radices radices = height == 1 ? Radices{}.then(1) : factorise(height);
  const auto last = radices.values.begin() + radices.count - 1;
  if (*last > max_butterfly) std::rotate(radices.values.begin(), last, last + 1);
  const bool is_possible =
      radices[0] <= largest_prime && radices.count <= ColumnShape::max_passes &&
      std::all_of(radices.begin() + 1, radices.end(), [](int radix) { return radix <= max_butterfly; });
  return is_possible ? radices : Radices{};
}

/// The greatest power of two up to `count`, within the limits.
int power_within(int count, int least, int most) {
  return std::clamp(static_cast<int>(std::bit_floor(static_cast<unsigned>(count))), least, most);
}

std::optional<ColumnFactors> cpu_factors(Index length, int real_bytes, const Machine& machine) {
  // A pack of shorter lines stays in the second cache.
  constexpr Index least_length = (512 << 10) / pack_bytes;
  const int width = 2 * pack_bytes / real_bytes;
  const Index line_bytes = length * real_bytes;
  if (length < least_length || length % width != 0 || line_bytes > machine.scratch_bytes) return {};
  const Radices radices = mixed_radices(static_cast<int>(length / width));
  // Beside the scratch of the passes, a team holds the table and at least one line that waits.
  const auto other_bytes = static_cast<int>(2 * line_bytes + pack_bytes);
  if (!has_mixed_plan({radices, 2 * pack_bytes, Walk::along, other_bytes}, machine)) return {};
  return ColumnFactors{width, radices};
}

}  // namespace

std::optional<ColumnFactors> column_factors(const CosineOptions& options, int real_bytes,
                                            const Machine& machine) {
  const Index length = options.length;
  if (machine.is_cpu) return cpu_factors(length, real_bytes, machine);
  if (length * real_bytes > machine.large_scratch_bytes) return {};
  std::optional<ColumnFactors> best;
  for (int width = max_butterfly; width >= 1; --width) {
    if (length % width != 0) continue;
    const ColumnFactors factors{width, height_radices(static_cast<int>(length / width))};
    if (factors.radices.count == 0 ||
        column_shape(factors, real_bytes, {}).scratch_bytes > machine.large_scratch_bytes)
      continue;
    if (!best || line_cost(factors, options.is_transposed) < line_cost(*best, options.is_transposed))
      best = factors;
  }
  return best;
}

std::optional<int> long_column_width(Index length, int real_bytes, const Machine& machine) {
  if (machine.is_cpu || 2 * length * real_bytes <= machine.large_scratch_bytes) return {};
  for (int width = max_butterfly; width >= least_long_width; --width) {
    if (length % width == 0 && length / width * 2 * real_bytes <= machine.large_scratch_bytes) return width;
  }
  return {};
}

ColumnTeam column_team(const ColumnFactors& factors, bool is_transposed, int real_bytes, Index inner,
                       const Machine& machine) {
  constexpr int least_lanes = 128;
  const int length = factors.length();
  ColumnTeam team;
  const auto bytes = [&] { return column_shape(factors, real_bytes, team).scratch_bytes; };
  // So few lines side by side are all in one team, which then moves one run of memory.
  if (inner * real_bytes < sector_bytes) {
    team.side_by_side = static_cast<int>(inner);
    team.lines =
        team.side_by_side * power_within((length > 300 ? 6000 : 4000) / length / team.side_by_side, 1, 512);
  }
  if (inner == 1 && length <= least_lanes && Runs(factors, is_transposed).need_staging()) {
    team.access = LineAccess::staged;
    while (bytes() > machine.large_scratch_bytes) team.lines /= 2;
    team.side_by_side = team.lines;
  } else if (team.side_by_side != inner || bytes() > machine.large_scratch_bytes) {
    // They should fill two sectors, or four if they are short.
    team = {LineAccess::across,
            power_within(4000 / length, (length <= 400 ? 4 : 2) * sector_bytes / real_bytes, 512)};
    while (bytes() > machine.large_scratch_bytes) team.lines /= 2;
    team.side_by_side = team.lines;
  }
  // A lane takes two or three butterflies in a pass. But one or two large teams fill a multiprocessor, since
  // a third would leave too little cache for the twiddles.
  const int most_lanes = column_lanes(real_bytes);
  const Index teams = machine.multiprocessor_scratch_bytes / bytes();
  team.lanes = power_within(team.lines * length / (team.access == LineAccess::across ? 24 : 34),
                            teams <= 1   ? most_lanes
                            : teams <= 3 ? most_lanes / 2
                                         : least_lanes,
                            most_lanes);
  return team;
}

ColumnShape column_shape(const ColumnFactors& factors, int real_bytes, const ColumnTeam& team) {
  const int columns = factors.complex_columns();
  const int blocks = factors.radices[0];
  ColumnShape shape{team, factors.width, factors.height(), factors.radices.count};
  int twiddles = prime_roots(blocks);
  for (int pass = 0; pass < shape.pass_count; ++pass) {
    const int radix = factors.radices[pass];
    const int span = factors.span(pass);
    shape.passes[pass] = {radix, span, Divisor(span * columns), team.lines * columns * shape.height / radix,
                          twiddles};
    twiddles += (radix - 1) * span;
  }
  shape.length = Divisor(factors.length());
  shape.complex_columns = Divisor(columns);
  shape.joins = Divisor(factors.joins());
  shape.neighbours = Divisor(team.side_by_side);
  shape.by_blocks = Divisor(team.lines * blocks);
  shape.pitch = shape.passes[0].step.value() | 1;
  shape.line_step = shape.pitch * (team.access == LineAccess::along ? blocks : 1);
  shape.leg_step = shape.pitch * (team.access == LineAccess::along ? 1 : team.lines);
  ScratchLayout layout;
  layout.add<std::byte>(Index{2} * real_bytes * team.lines * blocks * shape.pitch);
  if (team.access == LineAccess::staged)
    shape.staged = layout.add<std::byte>(Index{real_bytes} * team.lines * shape.staged_pitch());
  shape.scratch_bytes = layout.bytes();
  return shape;
}

std::vector<JoinRows> join_rows(const ColumnFactors& factors) {
  // Each pass sorts the rows by one digit of q, the lowest first.
  const auto place_of = [&](int q) {
    int row = 0;
    for (int pass = 1, digits = q / factors.radices[0]; pass < factors.radices.count;
         digits /= factors.radices[pass++])
      row += digits % factors.radices[pass] * factors.span(pass);
    return JoinRows::Place{static_cast<std::uint16_t>(q % factors.radices[0]),
                           static_cast<std::uint16_t>(row * factors.complex_columns())};
  };
  std::vector<JoinRows> rows(factors.joins());
  for (int q = 0; q < std::ssize(rows); ++q)
    rows[q] = {place_of(q), place_of((factors.height() - q) % factors.height())};
  return rows;
}

template <class R>
std::vector<Complex<R>> join_twiddles(const ColumnFactors& factors, double scale) {
  const Index n = factors.length();
  // A product of two roots in long double is quick to find, and hardly less accurate.
  constexpr Index block = 32;
  const Index joins = factors.joins();
  std::vector<Complex<R>> table(factors.width * joins);
  std::vector<ExactRoot> fine(std::min(block, joins));
  for (Index e = 0; e < factors.width; ++e) {
    const Index g = e % 2 == 0 ? 2 * e + 1 : 4 * n - (2 * e + 1);
    for (Index q = 0; q < std::ssize(fine); ++q) fine[q] = unit_root(q * g, 4 * n);
    for (Index first = 0; first < joins; first += block) {
      const ExactRoot a = unit_root(first * g, 4 * n);
      for (Index q = first; q < std::min(first + block, joins); ++q) {
        const ExactRoot& b = fine[q - first];
        table[e * joins + q] =
            ExactRoot{(a.re * b.re - a.im * b.im) * scale, (a.re * b.im + a.im * b.re) * scale}.rounded<R>();
      }
    }
  }
  return table;
}

Index column_table_bytes(const ColumnFactors& factors, int real_bytes) {
  // A CPU pads the join's twiddles by up to two packs for each column.
  const int points = prime_roots(factors.radices[0]) +
                     prime_roots(factors.radices[factors.radices.count - 1]) + 2 * factors.height() +
                     factors.width * (factors.joins() + factors.width);
  return Index{2} * real_bytes * points + factors.joins() * Index{sizeof(JoinRows)};
}

template std::vector<c64> join_twiddles<float>(const ColumnFactors&, double);
template std::vector<c128> join_twiddles<double>(const ColumnFactors&, double);

}  // namespace crunch::detail
