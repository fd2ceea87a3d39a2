#include "crunch/blas/gram_plan.hpp"

#include <algorithm>

#include "crunch/blas/sum_tree.hpp"
#include "crunch/team/pack_bytes.hpp"

namespace crunch {
namespace {

/// The shape of a micro-kernel, in reals.
struct Block {
  int side;
  /// The lanes that own it together, and the rows that they take in one step.
  int lanes = 1;
  int rows = 1;
  /// The widest matrix that is one tile, and the widest tile of a pair.
  int single_tile = 248;
  int paired_tile = 128;
};

Block block_of(MicroKernel micro, int real_bytes) {
  switch (micro) {
    case MicroKernel::narrow:
      return {16 / real_bytes};
    case MicroKernel::wide:
      return {32 / real_bytes};
    case MicroKernel::matrix:
      return {.side = 32, .lanes = warp_lanes, .rows = 4, .single_tile = 160, .paired_tile = 96};
    default:
      const int side = pack_bytes / real_bytes;
      return {.side = side, .single_tile = 16 * side, .paired_tile = 16 * side};
  }
}

MicroKernel choose_micro(Index reals, int real_bytes, const Machine& machine) {
  if (machine.vectorised) return MicroKernel::packs;
  if (real_bytes == 8) return reals <= 12 ? MicroKernel::wide : MicroKernel::matrix;
  return reals <= 20 ? MicroKernel::narrow : MicroKernel::wide;
}

/// The number of splits that leaves the fewest lanes of a multiprocessor idle.
int choose_splits(int blocks, const Block& block, int step) {
  constexpr int processor_warps = 16;
  int best = step;
  double best_use = 0;
  for (int splits = step; blocks * block.lanes * splits <= max_team_lanes; splits += step) {
    const int busy = blocks * block.lanes * splits;
    const int warps = ceil_div(busy, warp_lanes);
    // Scratch holds about five teams. One team alone leaves the processor idle at each of its barriers.
    const int teams = std::min(processor_warps / warps, 5);
    const double filled = std::min(1.0, 0.4 + 0.05 * teams * warps) * (teams == 1 ? 0.85 : 1.0);
    if (const double use = filled * busy / (warps * warp_lanes); use > 1.02 * best_use) {
      best_use = use;
      best = splits;
    }
  }
  return best;
}

void deal_blocks(const Block& block, GramPlan& plan) {
  const int triangle = plan.side * (plan.side + 1) / 2;
  const int blocks = plan.tiles == 1 ? triangle : plan.side * plan.side;
  if (plan.micro == MicroKernel::packs) {
    plan.lanes = blocks;
    plan.diagonal.blocks = Divisor(triangle);
    plan.off_diagonal.blocks = Divisor(blocks);
    return;
  }
  // Eight lanes that read the same columns of successive rows meet no bank conflict. With many blocks it
  // is better for neighbours to share a row, and with it one operand.
  const bool by_split = block.lanes == 1 && blocks <= 21;
  const int splits = choose_splits(blocks, block, by_split ? 8 : 1);
  plan.lanes = round_up(blocks * block.lanes * splits, warp_lanes);
  plan.off_diagonal = {Divisor(blocks), Divisor(splits), by_split};
  plan.diagonal = {Divisor(triangle), Divisor(plan.tiles == 1 ? splits : blocks * splits / triangle), by_split};
}

}  // namespace

GramPlan plan_gram(const GramRequest& request, const Machine& machine) {
  const int parts = request.complex ? 2 : 1;
  const Index reals = std::max<Index>(request.columns, 1) * parts;
  GramPlan plan{.micro = choose_micro(reals, request.real_bytes, machine)};
  const Block block = block_of(plan.micro, request.real_bytes);

  const Index tiles = reals <= block.single_tile ? 1 : ceil_div(reals, block.paired_tile);
  plan.side = static_cast<int>(ceil_div(ceil_div(reals, tiles), block.side));
  const int width = plan.side * block.side;
  plan.tile_columns = width / parts;
  plan.tiles = static_cast<int>(ceil_div(reals, width));
  deal_blocks(block, plan);

  // A lane reads packets. Those of successive rows fall into different banks if the pitch is an odd number
  // of packets, or of pairs of packets for the matrix instructions.
  const int packet = 16 / request.real_bytes;
  plan.second_tile = plan.tiles == 1 ? 0 : width;
  const int used = plan.micro == MicroKernel::matrix && plan.tiles == 1 ? round_up(static_cast<int>(reals), 16)
                                                                        : plan.second_tile + width;
  const int unit = plan.micro == MicroKernel::packs ? block.side : packet * (block.lanes > 1 ? 2 : 1);
  plan.pitch = (used / unit | 1) * unit;

  const int stage_bytes = machine.vectorised ? 24 * 1024 : portable_scratch_bytes / GramPlan::stages;
  const int step = block.rows * plan.off_diagonal.splits.value();
  const int fitting = stage_bytes / (plan.pitch * request.real_bytes);
  const Index needed = round_up(std::clamp<Index>(request.rows, 1, max_block_terms), block.rows);
  const int whole_steps = fitting >= step ? fitting / step * step : fitting / block.rows * block.rows;
  plan.chunk_rows = static_cast<int>(std::min<Index>({needed, whole_steps, machine.vectorised ? 128 : needed}));

  const int cell = plan.micro == MicroKernel::packs ? block.side : packet;
  plan.scratch_bytes = request.real_bytes * std::max(GramPlan::stages * plan.chunk_rows * plan.pitch,
                                                     (plan.lanes + 1) * cell * cell);
  return plan;
}

std::string GramPlan::describe() const {
  constexpr const char* names[] = {"narrow blocks", "wide blocks", "matrix instructions", "vectorised"};
  const std::string tiling = tiles == 1 ? "one tile" : "pairs of " + std::to_string(tile_columns) + "-column tiles";
  const int splits = off_diagonal.splits.value();
  return tiling + ", " + names[static_cast<int>(micro)] + (splits > 1 ? ", k split " + std::to_string(splits) + " ways" : "");
}

}  // namespace crunch
