#include "crunch/solve/detail/qr_plan.hpp"

#include "crunch/blas/detail/sum_tree.hpp"

namespace crunch {

QrPlan plan_qr(const QrOptions& options, int real_bytes, bool complex, const Machine& machine) {
  const Index n = options.columns;
  const Index triangle = triangle_size(n);
  const Index element_bytes = Index{real_bytes} * (complex ? 2 : 1);
  QrPlan plan{.rows = options.rows,
              .columns = static_cast<int>(n),
              .gram = plan_gram({options.rows, n, real_bytes, complex}, machine),
              .factor_elements = static_cast<int>(triangle + 2 * n)};
  plan.lanes = Divisor(plan.gram.lanes);
  // Q is as orthonormal as the last Gram matrix is exact, so no lane adds many terms in a row.
  const Index workers = machine.is_cpu ? max_block_terms : plan.gram.diagonal.splits.value();
  plan.block_rows = static_cast<int>(std::min(256 * workers, max_block_terms));
  plan.blocks = ceil_div(options.rows, plan.block_rows);
  plan.sum_room = std::max(1, sum_levels(plan.blocks));

  const Index row_bytes = (n | 1) * element_bytes;
  const Index factor_bytes = plan.factor_elements * element_bytes;
  const Index fitting = std::max<Index>(0, machine.scratch_bytes - factor_bytes) / row_bytes;
  if (machine.is_cpu) {
    // Three of the widest packs, and room to align them.
    constexpr int pack_rows = 3 * 16 + 16;
    plan.tile_rows = fitting >= pack_rows ? pack_rows : 0;
  } else {
    const Index step = fitting >= plan.gram.lanes ? plan.gram.lanes : warp_lanes;
    plan.tile_rows = static_cast<int>(std::min(fitting / step * step, std::max<Index>(options.rows, 1)));
  }

  const bool in_scratch = plan.tile_rows > 0;
  plan.scratch_bytes = std::max(plan.gram.scratch_bytes,
                                in_scratch ? static_cast<int>(factor_bytes + plan.tile_rows * row_bytes) : 0);
  const Index sum_bytes = plan.sum_room * triangle * Index{sizeof(double)} * (complex ? 2 : 1);
  plan.work_bytes = round_up(sum_bytes + (in_scratch ? 0 : factor_bytes), 16);
  return plan;
}

QrPlan plan_large_qr(const QrOptions& options, int real_bytes, bool complex, const Machine& machine) {
  const QrPlan ordinary = plan_qr(options, real_bytes, complex, machine);
  // Fewer rows leave most lanes idle in the division. Larger tiles than these only crowd out other teams.
  const Index enough_rows = std::min<Index>(options.rows, 64);
  const Index ample_rows = std::min<Index>(options.rows, 96);
  if (machine.is_cpu || ordinary.tile_rows >= enough_rows) return ordinary;
  // Each step gives up one of the teams that run side by side on a multiprocessor.
  constexpr Index driver_bytes = 1024;
  QrPlan plan = ordinary;
  for (int teams = ordinary.gram.resident_teams(); teams > 0; --teams) {
    if (plan.tile_rows >= (teams > 1 ? ample_rows : enough_rows)) break;
    Machine roomier = machine;
    roomier.scratch_bytes =
        std::min(machine.large_scratch_bytes, machine.multiprocessor_scratch_bytes / teams - driver_bytes);
    if (roomier.scratch_bytes > machine.scratch_bytes) plan = plan_qr(options, real_bytes, complex, roomier);
  }
  return plan.tile_rows > 0 ? plan : ordinary;
}

std::string QrPlan::describe() const {
  return std::string("Cholesky QR ") + (tile_rows > 0 ? "in scratch; " : "in memory; ") + gram.describe();
}

}  // namespace crunch
