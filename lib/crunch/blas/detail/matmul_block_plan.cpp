#include "crunch/blas/detail/matmul_block_plan.hpp"
#include "crunch/blas/detail/sum_tree.hpp"

namespace crunch::detail::matmul {
namespace {

/// In reals: the side of a block, and the largest tile.
struct BlockSizes {
  int side;
  Point<2> most;
};

BlockSizes sizes_of(MicroKernel micro) {
  if (micro == MicroKernel::matrix) return {32, {64, 128}};
  return micro == MicroKernel::wide ? BlockSizes{8, {128, 128}} : BlockSizes{4, {64, 64}};
}

void lay_out_scratch(const MatmulOptions& options, int real_bytes, int side, const Machine& machine,
                     BlockPlan& plan) {
  // Packets of successive rows fall into different banks, as in a Gram matrix.
  const int packet = 16 / real_bytes;
  const int unit = packet * (plan.micro == MicroKernel::matrix ? 2 : 1);
  const int b_reals = plan.column_blocks.value() * side;
  plan.b_start = plan.row_blocks * side;
  plan.pitch = ((plan.b_start + b_reals) / unit | 1) * unit;

  // Scratch must not crowd out the teams that the registers have room for.
  const int teams = std::min(65536 / (plan.lanes * micro_registers(plan.micro)), 16);
  const auto room = static_cast<int>(
      std::min(machine.large_scratch_bytes, machine.multiprocessor_scratch_bytes * 6 / 7 / teams));
  const int row_bytes = plan.pitch * real_bytes;
  const int inner = round_up(static_cast<int>(options.inner), 4);
  const int longest = std::clamp(room / (2 * row_bytes) / 8 * 8, 8, 32);
  plan.chunk = inner <= 2 * longest ? inner : round_up(even_part(inner, longest), 8);
  const int stage_bytes = (plan.chunk < inner ? 2 : 1) * plan.chunk * row_bytes;

  plan.band_pitch = b_reals / packet | 1;
  plan.band_rows = even_part(plan.tile[0], std::max(room, stage_bytes) / (16 * plan.band_pitch));
  plan.scratch_bytes = std::max(stage_bytes, plan.band_rows * plan.band_pitch * 16);
}

}  // namespace

std::optional<BlockPlan> plan_blocks(const MatmulOptions& options, int real_bytes, bool complex,
                                     const Machine& machine) {
  constexpr Index least_side = 20;
  const Index thinnest = std::min(options.rows, options.columns);
  if (machine.is_cpu || thinnest < least_side || options.inner < 4 || options.inner > max_block_terms)
    return std::nullopt;

  const int parts = complex ? 2 : 1;
  const bool is_narrow = thinnest * parts <= 48;
  BlockPlan plan{.micro = real_bytes == 8 ? MicroKernel::matrix
                          : is_narrow     ? MicroKernel::narrow
                                          : MicroKernel::wide};
  const auto [side, most] = sizes_of(plan.micro);
  const auto blocks = [&, side = side](Index extent, int most_reals) {
    return ceil_div(even_part(extent * parts, most_reals), side);
  };
  plan.row_blocks = blocks(options.rows, most[0]);
  plan.column_blocks = Divisor(blocks(options.columns, most[1]));
  plan.tile = {plan.row_blocks * side / parts, plan.column_blocks.value() * side / parts};
  const int block_lanes = plan.micro == MicroKernel::matrix ? warp_lanes : 1;
  plan.lanes = round_up(plan.row_blocks * plan.column_blocks.value() * block_lanes, warp_lanes);
  lay_out_scratch(options, real_bytes, side, machine, plan);
  return plan;
}

std::string BlockPlan::describe() const {
  constexpr const char* names[] = {"narrow blocks", "wide blocks", "matrix instructions"};
  return std::to_string(tile[0]) + "x" + std::to_string(tile[1]) + " tiles, " +
         names[static_cast<int>(micro)];
}

}  // namespace crunch::detail::matmul
