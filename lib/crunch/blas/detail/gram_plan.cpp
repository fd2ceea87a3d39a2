#include "crunch/blas/detail/gram_plan.hpp"

#include <algorithm>

#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"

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
      return {.side = 32, .lanes = warp_lanes, .rows = 4, .single_tile = 128, .paired_tile = 64};
    default:
      return {.side = pack_bytes / real_bytes, .single_tile = 128};
  }
}

MicroKernel choose_micro(Index reals, int real_bytes, const Machine& machine) {
  if (machine.is_cpu) return MicroKernel::cpu;
  if (real_bytes == 8) return reals <= 12 ? MicroKernel::wide : MicroKernel::matrix;
  return reals <= 32 ? MicroKernel::narrow : MicroKernel::wide;
}

/// Small teams wait least at their barriers. Narrow blocks need few registers, so more of their lanes fit.
int choose_splits(int busy_lanes, MicroKernel micro) {
  const int wanted = micro == MicroKernel::narrow ? 160 : 128;
  const int splits = std::max(1, wanted / busy_lanes);
  return splits == 1 && busy_lanes <= 80 && micro == MicroKernel::wide ? 2 : splits;
}

void assign_blocks(const Block& block, Index rows, GramPlan& plan) {
  const int triangle = triangle_size(plan.side);
  const int blocks = plan.tiles == 1 ? triangle : plan.side * plan.side;
  // Splits of a short matrix would take longer to add up than to compute.
  const Index most_splits = std::max<Index>({1, warp_lanes / (blocks * block.lanes), rows / 32});
  const auto splits =
      static_cast<int>(std::min<Index>(choose_splits(blocks * block.lanes, plan.micro), most_splits));
  plan.lanes = round_up(blocks * block.lanes * splits, warp_lanes);
  plan.off_diagonal = {Divisor(blocks), Divisor(splits)};
  plan.diagonal = {Divisor(triangle), Divisor(plan.tiles == 1 ? splits : blocks * splits / triangle)};
}

/// Longer chunks meet fewer barriers, but must not crowd out the teams that the registers have room for.
Index chunk_bytes(const GramPlan& plan, const Machine& machine) {
  constexpr int enough_teams = 5;
  const int teams = std::min(plan.resident_teams(), enough_teams);
  // A seventh is left for the driver, Kokkos and the cache.
  return std::min(machine.scratch_bytes, machine.multiprocessor_scratch_bytes * 6 / 7 / teams);
}

void lay_out_scratch(const GramRequest& request, const Block& block, const Machine& machine, GramPlan& plan) {
  const int width = plan.side * block.side;
  const int reals =
      static_cast<int>(std::clamp<Index>(request.columns * (request.complex ? 2 : 1), 1, width));
  plan.second_tile = plan.tiles == 1 ? 0 : width;
  const int used =
      plan.micro == MicroKernel::matrix && plan.tiles == 1 ? round_up(reals, 16) : plan.second_tile + width;

  // A lane reads packets. Those of successive rows fall into different banks if the pitch is an odd number
  // of packets, or of pairs of packets for the matrix instructions. But rows of one sector stay side by
  // side, as in global memory, from where they are copied fastest.
  const int packet = 16 / request.real_bytes;
  const int unit = packet * (plan.micro == MicroKernel::matrix ? 2 : 1);
  plan.pitch = used * request.real_bytes <= 32 ? used : (used / unit | 1) * unit;

  const int step = block.rows * plan.off_diagonal.splits.value();
  const int row_bytes = GramPlan::stages * plan.pitch * request.real_bytes;
  const int fitting = std::max(step, static_cast<int>(chunk_bytes(plan, machine) / row_bytes));
  const auto needed = static_cast<int>(std::clamp<Index>(request.rows, 1, max_block_terms));
  plan.chunk_rows = std::min(fitting / step * step, round_up(needed, block.rows));
  plan.scratch_bytes = request.real_bytes * std::max(GramPlan::stages * plan.chunk_rows * plan.pitch,
                                                     (plan.lanes + 1) * packet * packet);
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
  if (machine.is_cpu) {
    constexpr int cached_bytes = 32 * 1024;
    plan.pitch = width;
    plan.chunk_rows = std::min(128, cached_bytes / (width * request.real_bytes));
    plan.scratch_bytes = (width + 2 * plan.chunk_rows) * width * request.real_bytes;
  } else {
    assign_blocks(block, request.trims_team ? request.rows : max_block_terms, plan);
    lay_out_scratch(request, block, machine, plan);
  }
  return plan;
}

int GramPlan::resident_teams() const {
  constexpr int register_file = 65536;
  return register_file / (lanes * micro_registers(micro));
}

std::string GramPlan::describe() const {
  constexpr const char* names[] = {"narrow blocks", "wide blocks", "matrix instructions", "vectorised"};
  const std::string tiling =
      tiles == 1 ? "one tile" : "pairs of " + std::to_string(tile_columns) + "-column tiles";
  const int splits = off_diagonal.splits.value();
  return tiling + ", " + names[static_cast<int>(micro)] +
         (splits > 1 ? ", k split " + std::to_string(splits) + " ways" : "");
}

}  // namespace crunch
