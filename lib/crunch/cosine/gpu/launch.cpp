#include "crunch/team/launch.hpp"

#include "crunch/cosine/gpu/kernel.hpp"
#include "crunch/fft/detail/tables/host_tables.hpp"

namespace crunch::detail {
namespace {

template <class R>
bool has_aligned_pairs(const CosineLines<R>& lines, const ColumnShape& shape) {
  const auto is_aligned = [](const R* data) {
    return reinterpret_cast<std::uintptr_t>(data) % alignof(Packet<R, 2>) == 0;
  };
  return shape.access == LineAccess::along && shape.side_by_side == 1 && shape.width % 2 == 0 &&
         is_aligned(lines.makhoul.is_transposed() ? lines.out : lines.in);
}

/// How much further than usual a team reads ahead if it does so late, and otherwise zero. It is fitted to an
/// H100.
Index late_lead_bytes(const ColumnShape& shape, int inner, const Machine& machine) {
  constexpr int large_team_bytes = 32 << 10;
  constexpr Index team_lead_bytes = 2 << 20;
  if (inner > 1 || shape.lines > 1 || shape.scratch_bytes <= large_team_bytes) return 0;
  return team_lead_bytes * std::min<Index>(machine.multiprocessor_scratch_bytes / shape.scratch_bytes, 3);
}

template <class R>
void launch_columns(const ExecutionSpace& space, const CosineLines<R>& lines, const ColumnPlan<R>& plan,
                    const Machine& machine) {
  const Index line_bytes = plan.length.value() * Index{sizeof(R)};
  const Index bytes = lines.count * line_bytes;
  const Index lead = std::min(late_lead_bytes(plan, lines.inner.value(), machine), bytes);
  const ReadAhead ahead(lines.in + lead / sizeof(R), bytes - lead, plan.lines * line_bytes,
                        lines.inner.value() * line_bytes);
  const Launch launch{ceil_div(lines.count, plan.lines), plan.lanes, plan.scratch_bytes, machine.lane_order};
  if (lines.makhoul.is_transposed()) {
    launch_teams("crunch::cosine::transposed", space, launch,
                 CosineInScratch<R, true>{lines, plan, ahead, lead > 0});
  } else {
    launch_teams("crunch::cosine::forward", space, launch,
                 CosineInScratch<R, false>{lines, plan, ahead, lead > 0});
  }
}

}  // namespace

template <class R>
CosineLaunch<R> make_gpu_columns(const ExecutionSpace& tables_space, const CosineOptions& options,
                                 const ColumnFactors& factors, const Machine& machine) {
  const auto passes = upload(tables_space, "crunch::cosine::twiddles", mixed_table<R>(factors.radices));
  const auto joins = upload(tables_space, "crunch::cosine::joins", join_twiddles<R>(factors, options.scale));
  const auto rows = upload(tables_space, "crunch::cosine::rows", join_rows(factors));
  return [=](const ExecutionSpace& space, const CosineLines<R>& lines) {
    const ColumnTeam team =
        column_team(factors, options.is_transposed, sizeof(R), lines.inner.value(), machine);
    const ColumnShape shape = column_shape(factors, sizeof(R), team);
    const ColumnPlan<R> plan{shape,
                             passes.data(),
                             joins.data(),
                             rows.data(),
                             static_cast<R>(options.first_scale),
                             options.is_sine,
                             has_aligned_pairs(lines, shape)};
    launch_columns(space, lines, plan, machine);
  };
}

template CosineLaunch<float> make_gpu_columns<float>(const ExecutionSpace&, const CosineOptions&,
                                                     const ColumnFactors&, const Machine&);
template CosineLaunch<double> make_gpu_columns<double>(const ExecutionSpace&, const CosineOptions&,
                                                       const ColumnFactors&, const Machine&);

}  // namespace crunch::detail
