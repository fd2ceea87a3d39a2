#include "crunch/fft/detail/plans/plan.hpp"

#include <bit>
#include <limits>
#include <map>

#include "crunch/fft/compiled/limits.hpp"
#include "crunch/fft/detail/convolution.hpp"
#include "crunch/fft/detail/plans/mixed_plan.hpp"
#include "crunch/fft/detail/plans/plane_plan.hpp"
#include "crunch/fft/gpu/lengths.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"

namespace crunch {
namespace {

/// A plan with its time for each point, in units of a copy of the line.
///
/// The costs are fitted to an H100. To measure one again, run `h5crunch-bench fft --type c64 --shape B,N`
/// with about 1 GiB of lines: it names the plan, and the cost is one over its figure "of copy". To time a
/// method that the planner passes over, have the others return `{}`. `fft-smooth` shows the cost of a pass,
/// `fft-random` that of a direct prime, `fft-primes` Bluestein's, and `fft-strided` that of a stride.
///
/// A CPU takes the same costs. A cost that changes a plan changes the bits of that length.
struct Priced {
  FftPlan plan{};
  double cost = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool possible() const { return cost < std::numeric_limits<double>::infinity(); }
};

const Priced& cheaper(const Priced& a, const Priced& b) { return b.cost < a.cost ? b : a; }

/// The least of 4, 5, 6 or 7 times a power of two that holds `length`.
Index padded_length(Index length) {
  return round_up(length, std::max<Index>(1, static_cast<Index>(std::bit_floor(std::uint64_t(length))) / 4));
}

class Planner {
 public:
  Planner(int point_bytes, const Machine& machine) : point_bytes_(point_bytes), machine_(machine) {}

  FftPlan plan(Index length) {
    if (const FftPlan plan = cpu_long_line(length); plan.radices.count > 0) return plan;
    Priced best = one_kernel(length);
    // Short lines would leave the passes of a four-step transform too little to do.
    const double good_enough =
        length <= max_column_length ? std::numeric_limits<double>::max() : least_four_step_cost;
    if (best.cost > good_enough) best = cheaper(best, cheaper(four_step(length), as_one_plane(length)));
    if (best.possible()) return best.plan;
    return long_bluestein(length);
  }

 private:
  static constexpr double least_four_step_cost = 2.2;

  [[nodiscard]] bool is_double() const { return point_bytes_ == sizeof(c128); }

  [[nodiscard]] int longest_in_team() const {
    return machine_.is_cpu ? 8192 : max_fixed_length(point_bytes_ / 2);
  }

  /// A plan serves every layout. Along a strided axis, two passes beat one whose team has too few lines to
  /// fill most of a sector.
  [[nodiscard]] Index longest_mixed() const {
    const int run_bytes = round_up(sector_bytes * 3 / 4, point_bytes_);
    return std::max<Index>(longest_in_team(), machine_.is_cpu ? 0 : machine_.scratch_bytes / run_bytes);
  }

  [[nodiscard]] static Priced fixed(int length, int real_bytes) {
    return {{FftMethod::fixed, length, fixed_shape(length, real_bytes, Walk::along).radices}, 1};
  }

  /// Where a pack of lines crowds a core's second cache. Along a strided axis, it must still fit scratch.
  [[nodiscard]] FftPlan cpu_long_line(Index length) const {
    constexpr Index crowding_bytes = 128 << 10;
    const Index width = 2 * pack_bytes / point_bytes_;
    const Index bytes = length * width * point_bytes_;
    if (!machine_.is_cpu || length % (width * width) != 0 || bytes < crowding_bytes ||
        bytes + 3 * length * point_bytes_ > machine_.scratch_bytes) {
      return {};
    }
    const Radices radices = mixed_radices(static_cast<int>(length / width));
    if (radices.count == 0 || std::ranges::max(radices) > max_butterfly) return {};
    return {FftMethod::cpu_long_line, length, radices.then(static_cast<int>(width))};
  }

  [[nodiscard]] Priced direct(Index length) const {
    if (length > longest_mixed()) return {};
    const int n = static_cast<int>(length);
    if (!machine_.is_cpu && n <= longest_in_team() &&
        std::count(fixed_lengths.begin(), fixed_lengths.end(), n) > 0) {
      return fixed(n, point_bytes_ / 2);
    }
    const Radices radices = mixed_radices(n);
    if (!has_mixed_plan({radices, point_bytes_}, machine_)) return {};
    // A shared prime in the first pass reads global memory several times. A compiled kernel shares fewer.
    const int most_held = machine_.is_cpu ? max_held_prime : detail::compiled::max_held_radix(point_bytes_);
    double cost = 1 + 0.06 * radices.count + (radices[0] > most_held ? 0.4 : 0);
    for (const int radix : radices) {
      if (radix > max_held_prime) {
        cost += is_double() ? (radix - max_butterfly) / 30.0 : radix / 80.0;
      } else if (radix > max_butterfly) {
        cost += radix / 200.0;
      }
    }
    return {{FftMethod::mixed, length, radices}, cost};
  }

  /// Never for a length with small factors alone: its own filters come from a transform of such a length.
  [[nodiscard]] Priced bluestein(Index length) const {
    if (length > longest_in_team() || length == 1) return {};
    if (const Radices radices = factorise(static_cast<int>(length));
        radices[radices.count - 1] <= max_butterfly)
      return {};
    Priced padded;
    if (machine_.is_cpu) {
      padded = direct(padded_length(length));
    } else if (const auto* h = std::lower_bound(bluestein_lengths.begin(), bluestein_lengths.end(), length);
               h != bluestein_lengths.end() && *h <= longest_in_team()) {
      padded = fixed(*h, point_bytes_ / 2);
    }
    if (!padded.possible()) return {};
    const Index h = padded.plan.length;
    // Lanes sit out some passes unless h is a power of two, and the longest lines in double fill a
    // multiprocessor's registers with one team.
    const double cost = 0.4 + 0.55 * padded.plan.radices.count +
                        (std::has_single_bit(std::uint64_t(h)) ? 0 : 0.5) +
                        (is_double() && h > 2048 ? 0.6 : 0);
    return {{FftMethod::bluestein, length, {}, {padded.plan}},
            cost * static_cast<double>(h) / static_cast<double>(length)};
  }

  [[nodiscard]] Priced one_kernel(Index length) const { return cheaper(direct(length), bluestein(length)); }

  /// A pass of a four-step transform: the longer its lines, the fewer lie side by side in a team, and the
  /// shorter its runs of memory.
  [[nodiscard]] Priced strided(Priced pass) const {
    const double fraction = static_cast<double>(pass.plan.length) / max_column_length;
    pass.cost += 0.1 + 0.4 * fraction * fraction * (pass.plan.method == FftMethod::fixed ? 1 : 3);
    // Two passes of the largest butterfly in double leave a lane no registers to load ahead.
    if (is_double() && pass.plan.method == FftMethod::fixed &&
        pass.plan.length == max_butterfly * max_butterfly)
      pass.cost += 0.15;
    return pass;
  }

  Priced four_step(Index length) {
    if (const auto known = four_steps_.find(length); known != four_steps_.end()) return known->second;
    Priced best;
    for (Index columns = 2; columns <= std::min<Index>(max_column_length, length / 2); ++columns) {
      if (length % columns != 0) continue;
      const Priced first = strided(direct(columns));
      const Priced rest = cheaper(strided(one_kernel(length / columns)), four_step(length / columns));
      best = cheaper(best,
                     {{FftMethod::four_step, length, {}, {first.plan, rest.plan}}, first.cost + rest.cost});
    }
    return four_steps_[length] = best;
  }

  /// A four-step transform that one kernel can run. Its passes count most, and the two kernels of other
  /// layouts little.
  [[nodiscard]] Priced as_one_plane(Index length) const {
    Priced best;
    if (length <= longest_mixed() || length > detail::most_plane_points) return best;
    for (Index columns = 2; columns <= max_column_length; ++columns) {
      if (length % columns != 0 || length / columns > max_column_length) continue;
      const Priced first = strided(direct(columns));
      const Priced rest = strided(direct(length / columns));
      if (!first.possible() || !rest.possible() ||
          !detail::fits_one_kernel({first.plan, rest.plan, Walk::across}, point_bytes_, machine_))
        continue;
      const int passes = first.plan.radices.count + rest.plan.radices.count;
      // This only breaks ties. A last radix of 8 or 16 has scratch padded most, which leaves less cache.
      const bool is_padded = rest.plan.method == FftMethod::mixed && rest.plan.radices.end()[-1] % 8 == 0;
      best = cheaper(best, {{FftMethod::four_step, length, {}, {first.plan, rest.plan}},
                            0.5 + 0.2 * passes + 0.1 * (first.cost + rest.cost) + (is_padded ? 1e-6 : 0)});
    }
    return best;
  }

  /// The fewest rows of a power of two that hold twice the length, and that one butterfly can join.
  FftPlan long_bluestein(Index length) {
    const auto row = static_cast<Index>(std::bit_ceil(std::uint64_t(ceil_div(2 * length, max_butterfly))));
    const auto rows = static_cast<int>(ceil_div(2 * length, row));
    return {FftMethod::long_bluestein, length, Radices{}.then(rows), {plan(row)}};
  }

  int point_bytes_;
  Machine machine_;
  std::map<Index, Priced> four_steps_;
};

}  // namespace

FftPlan plan_fft(Index length, int point_bytes, const Machine& machine) {
  return Planner(point_bytes, machine).plan(length);
}

Index FftPlan::work_points() const {
  if (method == FftMethod::four_step) return length;
  if (method != FftMethod::long_bluestein) return 0;
  return radices[0] * detail::row_pitch(parts[0].length) + parts[0].work_points();
}

Index FftPlan::table_points() const {
  Index points = 0;
  for (const FftPlan& part : parts) points += part.table_points();
  switch (method) {
    case FftMethod::fixed:
    case FftMethod::mixed:
    case FftMethod::cpu_long_line:
      return 2 * length + Index{radices.sum()} * radices.sum();
    case FftMethod::four_step:
      return points + length / 8 + 9 * parts[0].length + (length <= detail::most_plane_points ? length : 0);
    case FftMethod::long_bluestein:
      return points + work_points() + (radices[0] / 2 + 2) * parts[0].length + 256;
    default:
      return points + 5 * parts[0].length;
  }
}

std::string FftPlan::describe() const {
  std::string factors;
  for (const int radix : radices) {
    if (radix > 1 || (length == 1 && factors.empty())) {
      factors += (factors.empty() ? "" : "x") + std::to_string(radix);
    }
  }
  switch (method) {
    case FftMethod::fixed:
      return "workgroup " + factors;
    case FftMethod::mixed:
      return "mixed " + factors;
    case FftMethod::cpu_long_line:
      return "folded " + factors;
    case FftMethod::four_step:
      return "four-step (" + parts[0].describe() + ", " + parts[1].describe() + ")";
    case FftMethod::long_bluestein:
      return "Bluestein (" + factors + " times " + parts[0].describe() + ")";
    default:
      return "Bluestein (" + parts[0].describe() + ")";
  }
}

}  // namespace crunch
