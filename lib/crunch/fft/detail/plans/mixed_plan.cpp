#include "crunch/fft/detail/plans/mixed_plan.hpp"

#include "crunch/fft/detail/tables/host_tables.hpp"

namespace crunch {
namespace {

int length_of(const Radices& radices) { return radices.product(0, radices.count); }
int span_of(const Radices& radices, int pass) { return radices.product(pass + 1, radices.count); }
int row_pitch(const Radices& radices) { return span_of(radices, 0) | 1; }

int line_bytes(const MixedRequest& request) {
  return request.radices[0] * row_pitch(request.radices) * request.point_bytes;
}

int root_count(int radix) {
  return radix > max_butterfly ? radix / 2 * lanes_per_butterfly(radix) * prime_pairs : 0;
}

/// Points finished in unit time on one multiprocessor, by a model in which a pass takes as long as its
/// busiest lane, and as many teams run side by side as scratch and registers allow.
double throughput(const MixedRequest& request, const Machine& machine, int lines, int lanes) {
  // What scratch leaves is the cache, which the twiddles need, and the roots of a direct prime even more.
  const bool reads_roots = request.walk == Walk::along && std::ranges::max(request.radices) > max_butterfly;
  const auto processor_scratch = static_cast<int>(
      std::min<Index>(machine.multiprocessor_scratch_bytes, (reads_roots ? 128 : 200) << 10));
  constexpr int team_overhead_bytes = 2048;
  constexpr int trip_latency = 6;
  const int length = length_of(request.radices);
  int time = 2 * trip_latency;
  for (const int radix : request.radices) {
    const bool is_shared = radix > (request.holds_primes ? max_held_prime : max_butterfly);
    const int trips =
        ceil_div(lines * (length / radix) * (is_shared ? lanes_per_butterfly(radix) : 1), lanes);
    time += trips *
            (trip_latency + (is_shared ? radix / 2 : radix * std::max(radix, max_butterfly) / max_butterfly));
  }
  const int team_bytes = lines * (line_bytes(request) + request.extra_line_bytes) + team_overhead_bytes;
  const int registers = (request.holds_primes ? prime_registers : mixed_registers)(request.point_bytes);
  const int teams = std::min(std::max(1, processor_scratch / team_bytes), 65536 / (lanes * registers));
  return static_cast<double>(teams * lines) / time;
}

/// Lines side by side should cover whole sectors of memory, and two of them if they can.
int wanted_lines(const MixedRequest& request) {
  return request.walk == Walk::across ? 2 * sector_bytes / request.point_bytes : 1;
}

struct TeamLimits {
  int lines;
  int lanes;
};

void choose_team(const MixedRequest& request, const Machine& machine, TeamLimits most, MixedShape& shape) {
  int step = wanted_lines(request);
  while (step > std::max(1, most.lines)) step /= 2;
  double best = 0;
  for (int lines = step; lines <= most.lines; lines += step) {
    for (int lanes = 2 * warp_lanes; lanes <= most.lanes; lanes += warp_lanes) {
      // Of two that are about level, the smaller team waits less at its barriers.
      if (const double rate = throughput(request, machine, lines, lanes); rate > 1.02 * best) {
        best = rate;
        shape.lines = lines;
        shape.lanes = lanes;
      }
    }
  }
}

MixedShape shape_within(const MixedRequest& request, const Machine& machine, TeamLimits most) {
  const Radices& radices = request.radices;
  MixedShape shape{.walk = request.walk, .pass_count = radices.count, .pitch = row_pitch(radices)};
  if (!machine.is_cpu) choose_team(request, machine, most, shape);
  shape.scratch_bytes = shape.lines * line_bytes(request);
  shape.by_lines = Divisor(shape.lines);
  shape.by_first_radix = Divisor(radices[0]);
  shape.by_rows = Divisor(shape.lines * radices[0]);
  shape.line_step = shape.pitch * (request.walk == Walk::along ? radices[0] : 1);
  shape.leg_step = shape.pitch * (request.walk == Walk::along ? 1 : shape.lines);

  // The roots come first in the table, where they stay aligned for wide loads.
  int roots = 0;
  int twiddles = root_count(radices[0]) + root_count(radices[radices.count - 1]);
  for (int pass = 0; pass < radices.count; ++pass) {
    const int radix = radices[pass];
    const int butterflies = length_of(radices) / radix;
    shape.passes[pass] = {radix,
                          Divisor(span_of(radices, pass)),
                          Divisor(butterflies),
                          Divisor(shape.lines * butterflies),
                          twiddles,
                          roots};
    roots += root_count(radix);
    twiddles += (radix - 1) * span_of(radices, pass);
  }
  shape.last = shape.passes[radices.count - 1];
  return shape;
}

}  // namespace

Radices mixed_radices(int length, int largest) {
  if (length <= max_butterfly) return Radices{}.then(length).then(1);
  Radices radices = factorise(length, largest);
  const auto primes = std::count_if(radices.begin(), radices.end(), [](int r) { return r > max_butterfly; });
  if (primes > 2 || radices.count > MixedShape::max_passes) return {};
  if (radices.count == 1) return Radices{}.then(1).then(length);
  if (primes == 2) {
    std::rotate(radices.values.begin(), radices.values.begin() + radices.count - 2,
                radices.values.begin() + radices.count - 1);
  }
  return radices;
}

int mixed_capacity(const MixedRequest& request, const Machine& machine) {
  constexpr int alignment_slack = 128;
  return static_cast<int>((machine.scratch_bytes - alignment_slack) /
                          (line_bytes(request) + request.extra_line_bytes));
}

bool has_mixed_plan(const MixedRequest& request, const Machine& machine) {
  constexpr int max_direct_prime = 127;
  const Radices& radices = request.radices;
  return radices.count > 0 && *std::max_element(radices.begin(), radices.end()) <= max_direct_prime &&
         mixed_capacity(request, machine) > 0;
}

bool has_held_prime(const Radices& radices) {
  const auto is_held = [](int radix) { return radix > max_butterfly && radix <= max_held_prime; };
  return radices[0] <= max_held_prime && std::ranges::any_of(radices, is_held);
}

bool has_short_runs(const Radices& radices, int point_bytes) {
  return length_of(radices) / std::max(radices[0], radices[radices.count - 1]) * point_bytes < sector_bytes;
}

bool wants_staging(const Radices& radices, int point_bytes) {
  // A shared prime reads each point several times.
  return radices[0] > max_butterfly || has_short_runs(radices, point_bytes);
}

MixedShape mixed_shape(const MixedRequest& request, const Machine& machine) {
  const int lanes = request.holds_primes ? prime_max_lanes : mixed_max_lanes(request.point_bytes);
  return shape_within(request, machine, {mixed_capacity(request, machine), lanes});
}

MixedShape large_mixed_shape(const MixedRequest& request, const Machine& machine) {
  const int lines = std::min(wanted_lines(request), mixed_capacity(request, machine.with_large_scratch()));
  if (lines <= mixed_capacity(request, machine)) return mixed_shape(request, machine);
  // No more lines than are wanted: one team's arithmetic must hide another's waits for memory.
  return shape_within(request, machine, {lines, request.holds_primes ? prime_max_lanes : max_team_lanes});
}

template <class R>
std::vector<Complex<R>> mixed_table(const Radices& radices) {
  std::vector<Complex<R>> table;
  for (const int radix : radices) {
    const int bins = lanes_per_butterfly(radix) * prime_pairs;
    std::vector<Complex<R>> roots(root_count(radix) > 0 ? radix : 0);
    for (int k = 0; k < std::ssize(roots); ++k) roots[k] = unit_root(k, radix).rounded<R>();
    for (int i = 0; i < root_count(radix); ++i) table.push_back(roots[(i / bins + 1) * (i % bins) % radix]);
  }
  for (int pass = 0; pass + 1 < radices.count; ++pass) {
    append_twiddles(table, radices[pass], span_of(radices, pass));
  }
  return table;
}

std::vector<int> mixed_places(const Radices& radices) {
  std::vector<int> places(radices.product(1, radices.count - 1));
  for (int index = 0; index < std::ssize(places); ++index) {
    for (int pass = 1, digits = index; pass + 1 < radices.count; digits /= radices[pass++]) {
      places[index] += digits % radices[pass] * span_of(radices, pass);
    }
  }
  return places;
}

template <class R>
MixedTables<R>::MixedTables(const ExecutionSpace& space, const Radices& radices)
    : table_(upload(space, "crunch::fft::twiddles", mixed_table<R>(radices))),
      places_(upload(space, "crunch::fft::places", mixed_places(radices))) {}

template std::vector<c64> mixed_table<float>(const Radices&);
template std::vector<c128> mixed_table<double>(const Radices&);
template class MixedTables<float>;
template class MixedTables<double>;

}  // namespace crunch
