#include "crunch/team/launch.hpp"

#include <bit>

#include "crunch/cosine/gpu/kernel.hpp"
#include "crunch/fft/gpu/lengths.hpp"

namespace crunch::detail {
namespace {

/// The greatest power of two up to `count`, within the limits.
int power_within(int count, int least, int most) {
  return std::clamp(static_cast<int>(std::bit_floor(static_cast<unsigned>(count))), least, most);
}

/// The teams of one launch. None of this changes a bit.
struct CosineTeam {
  /// Both are powers of two.
  int lines;
  int lanes;
  Walk walk;

  /// For so many `places` in each line, and at least so many lanes along it.
  [[nodiscard]] LaneGrid grid(int places, int least) const {
    const int across = std::min(lines, lanes / least);
    if (walk == Walk::across) return {lanes / across, across, Divisor(across), walk};
    // Short lines have few lanes each, so that those are busy.
    const int along = std::max(power_within(places / 4, places > 4 ? 4 : 2, warp_lanes), lanes / lines);
    return {along, lanes / along, Divisor(along), walk};
  }
};

/// The lines that a team holds along a strided axis: two sectors of them if they are short, and else one.
/// The transform takes `other_bytes`.
int lines_side_by_side(int points, int point_bytes, int other_bytes, const Machine& machine) {
  const int held_bytes = (points | 1) * point_bytes;
  const int sectors = held_bytes <= 4200 ? 2 : 1;
  int lines = power_within(2560 / points, sectors * 2 * sector_bytes / point_bytes, max_team_lanes);
  while (lines > 1 && lines * held_bytes + other_bytes + 2 * Scratch::alignment > machine.large_scratch_bytes)
    lines /= 2;
  return lines;
}

template <class R>
CosineLayout layout_of(const CosineLines<R>& lines, const CosineTeam& team) {
  // Short lines would be stored as slivers of sectors. Loads gain from whole quads at any length.
  const int longest_staged = lines.makhoul.is_transposed() ? 16384 / sizeof(R) : 100;
  const int length = lines.makhoul.length();
  const auto is_aligned = [](const R* data) {
    return reinterpret_cast<std::uintptr_t>(data) % alignof(Quad<R>) == 0;
  };
  const bool has_quads =
      team.walk == Walk::along && length % 4 == 0 && is_aligned(lines.in) && is_aligned(lines.out);
  return {.samples = team.grid(length, 2),
          .pairs = team.grid(lines.makhoul.pairs(), 1),
          .has_quads = has_quads,
          .quads = Divisor(ceil_div(length, 4)),
          .stages_values = has_quads && length <= longest_staged,
          .pitch = lines.makhoul.points() | 1};
}

template <class R, class Plan>
void launch_cosine(const ExecutionSpace& space, const CosineLines<R>& lines, const Plan& plan,
                   const MirrorWeights<R>* weights, const CosineTeam& team, LaneOrder order) {
  const CosineLayout layout = layout_of(lines, team);
  const int staged_bytes =
      layout.stages_values ? team.lines * layout.staged_quads() * int{sizeof(Quad<R>)} : 0;
  ScratchLayout scratch;
  scratch.add<std::byte>(std::max(+plan.scratch_bytes, staged_bytes));
  const CosineInScratch<R, Plan> kernel{
      lines, plan, weights, team.lines, layout, scratch.add<Complex<R>>(team.lines * layout.pitch)};
  launch_teams("crunch::cosine::fused", space,
               {workers_for<Mapping::direct>(kernel.tiles()), team.lanes, scratch.bytes(), order}, kernel);
}

template <class R, int N>
CosineLaunch<R> fixed_cosine(const ExecutionSpace& tables_space, const Machine& machine) {
  using Along = FixedPlan<R, N>;
  // It has the same radices and twiddles, and for long lines more lanes.
  using Across = FixedPlan < R, N, N<256 ? Walk::along : Walk::across>;
  const Buffer<Complex<R>> twiddles = Along::make_twiddles(tables_space);
  const CosineTeam along{Along::lines, Along::lanes, Walk::along};
  const CosineTeam across{lines_side_by_side(N, sizeof(Complex<R>), Across::scratch_bytes, machine),
                          Across::lanes, Walk::across};
  const LaneOrder order = machine.lane_order;
  return [=](const ExecutionSpace& space, const CosineLines<R>& lines, const MirrorWeights<R>* weights) {
    if (lines.inner.value() == 1)
      return launch_cosine(space, lines, Along{twiddles.data()}, weights, along, order);
    launch_cosine(space, lines, Across{twiddles.data()}, weights, across, order);
  };
}

/// The passes of `shape` for so many lines at once.
MixedShape resized(MixedShape shape, int lines, int lanes) {
  shape.scratch_bytes = shape.scratch_bytes / shape.lines * lines;
  shape.lines = lines;
  shape.lanes = lanes;
  shape.by_lines = Divisor(lines);
  shape.by_rows = Divisor(lines * shape.passes[0].radix);
  for (MixedPass& pass : shape.passes) pass.team_butterflies = Divisor(lines * pass.butterflies.value());
  shape.last = shape.passes[shape.pass_count - 1];
  return shape;
}

/// Small teams with about ten points for each lane are fastest. Along a strided axis a team transforms half
/// of its lines at a time, which leaves scratch for other teams.
template <class R>
CosineLaunch<R> mixed_cosine(const ExecutionSpace& tables_space, const Radices& radices,
                             const Machine& machine) {
  constexpr int point_bytes = sizeof(Complex<R>);
  const MixedTables<R> tables(tables_space, radices);
  const MixedShape passes = large_mixed_shape({radices, point_bytes}, machine);
  const int points = radices.product(0, radices.count);
  const int line_bytes = passes.scratch_bytes / passes.lines;

  const int few = power_within(12000 / point_bytes / points, 1, 256);
  const CosineTeam along{few, power_within(few * points / 8, 64, points > 4096 ? 512 : 256), Walk::along};
  const int many = lines_side_by_side(points, point_bytes, line_bytes, machine);
  const Index spare_bytes =
      machine.large_scratch_bytes - many * (points | 1) * point_bytes - 2 * Scratch::alignment;
  const int together = power_within(static_cast<int>(spare_bytes / line_bytes), 1, std::max(1, many / 2));
  const CosineTeam across{many, power_within(together * points / 5, 128, max_team_lanes), Walk::across};

  const LaneOrder order = machine.lane_order;
  return [=](const ExecutionSpace& space, const CosineLines<R>& lines, const MirrorWeights<R>* weights) {
    const bool is_along = lines.inner.value() == 1;
    const CosineTeam& team = is_along ? along : across;
    launch_cosine(space, lines, tables.plan(resized(passes, is_along ? few : together, team.lanes)), weights,
                  team, order);
  };
}

}  // namespace

template <class R>
CosineLaunch<R> make_gpu_cosine(const ExecutionSpace& space, const Radices& radices, const Machine& machine) {
  CosineLaunch<R> launch;
  // Each compile-time plan takes nvcc seconds, so only those that gain most are here.
  for_each_constant<0, fixed_lengths.size()>([&]<int I>(Constant<I>) {
    constexpr int points = fixed_lengths[I];
    if constexpr (sizeof(R) == 4 && std::has_single_bit(unsigned{points}) && points >= 128 &&
                  points <= 2048) {
      if (radices.product(0, radices.count) == points) launch = fixed_cosine<R, points>(space, machine);
    }
  });
  return launch ? launch : mixed_cosine<R>(space, radices, machine);
}

template CosineLaunch<float> make_gpu_cosine<float>(const ExecutionSpace&, const Radices&, const Machine&);
template CosineLaunch<double> make_gpu_cosine<double>(const ExecutionSpace&, const Radices&, const Machine&);

}  // namespace crunch::detail
