#include "crunch/team/launch.hpp"

#include <bit>

#include "crunch/cosine/gpu/kernel.hpp"

namespace crunch::detail {
namespace {

/// The teams of one launch. None of this changes a bit.
struct CosineTeam {
  int lines;
  int lanes;
  Walk walk;

  /// For so many `places` in each line, of which a lane takes every `least`-th or fewer.
  [[nodiscard]] LaneGrid grid(int places, int least) const {
    const int across = std::min(lines, lanes / least);
    if (walk == Walk::across) return {lanes / across, across, Divisor(across), walk};
    // Short lines have few lanes each, so that those are busy.
    int along = std::clamp(static_cast<int>(std::bit_floor(unsigned(places / 4))), least, warp_lanes);
    while (lanes % (2 * along) == 0 && along * lines < lanes) along *= 2;
    return {along, lanes / along, Divisor(along), walk};
  }
};

template <class R>
CosineLayout layout_of(const CosineLines<R>& lines, const CosineTeam& team) {
  constexpr int longest_staged = 128;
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
  const int staged_bytes = layout.stages_values ? team.lines * lines.makhoul.length() * int{sizeof(R)} : 0;
  ScratchLayout scratch;
  scratch.add<std::byte>(std::max(+plan.scratch_bytes, staged_bytes));
  const CosineInScratch<R, Plan> kernel{
      lines, plan, weights, team.lines, layout, scratch.add<Complex<R>>(team.lines * layout.pitch)};
  launch_teams("crunch::cosine::fused", space,
               {workers_for<Mapping::direct>(kernel.tiles()), team.lanes, scratch.bytes(), order}, kernel);
}

/// The same passes for another team.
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

struct MixedTeam {
  CosineTeam team;
  MixedShape shape;
};

MixedTeam mixed_team(const Radices& radices, int point_bytes, Walk walk, const Machine& machine) {
  const int points = radices.product(0, radices.count);
  const int held_bytes = (points | 1) * point_bytes;
  const MixedShape shape = large_mixed_shape({radices, point_bytes, Walk::along, held_bytes}, machine);
  if (walk == Walk::along) return {{shape.lines, shape.lanes, walk}, shape};
  const int line_bytes = shape.scratch_bytes / shape.lines;
  int lines =
      std::clamp<int>(std::bit_floor(unsigned(32768 / held_bytes)), 2 * sector_bytes / point_bytes, 128);
  while (lines > 1 && lines * held_bytes + line_bytes + 64 > machine.large_scratch_bytes) lines /= 2;
  int together = std::max(1, lines / 2);
  while (together > 1 && lines * held_bytes + together * line_bytes + 64 > machine.large_scratch_bytes)
    together /= 2;
  const int lanes = together * points > 2048 ? 512 : 256;
  return {{lines, lanes, walk}, resized(shape, together, lanes)};
}

}  // namespace

template <class R>
CosineLaunch<R> make_gpu_cosine(const ExecutionSpace& tables_space, const Radices& radices,
                                const Machine& machine) {
  const LaneOrder order = machine.lane_order;
  const MixedTables<R> tables(tables_space, radices);
  const MixedTeam along = mixed_team(radices, sizeof(Complex<R>), Walk::along, machine);
  const MixedTeam across = mixed_team(radices, sizeof(Complex<R>), Walk::across, machine);
  return [=](const ExecutionSpace& space, const CosineLines<R>& lines, const MirrorWeights<R>* weights) {
    const MixedTeam& chosen = lines.inner.value() > 1 ? across : along;
    launch_cosine(space, lines, tables.plan(chosen.shape), weights, chosen.team, order);
  };
}

template CosineLaunch<float> make_gpu_cosine<float>(const ExecutionSpace&, const Radices&, const Machine&);
template CosineLaunch<double> make_gpu_cosine<double>(const ExecutionSpace&, const Radices&, const Machine&);

}  // namespace crunch::detail
