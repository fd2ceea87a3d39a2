#include "crunch/blas/detail/gemv_plan.hpp"

#include <algorithm>
#include <bit>

#include "crunch/blas/detail/sum_tree.hpp"

namespace crunch {
namespace {

/// What a team of the tiled path aims to stage. A dozen such teams share a multiprocessor.
constexpr int tile_bytes = 16 * 1024;

int power_of_two_within(int value, int least, int most) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(value, least, most))));
}

void plan_direct(const GemvRequest& request, GemvPlan& plan) {
  const int bytes = request.element_bytes;
  const int block = request.shared ? gemv_block(bytes) : 1;
  // Down the columns, short blocks give a few large matrices enough teams.
  const int side_by_side = static_cast<int>(std::clamp<Index>(request.rows, 1, 256 / bytes));
  const bool thin = side_by_side * bytes < 128;
  plan.team.columns = even_part(request.columns, request.by_rows || thin ? max_block_terms : 512);
  // With less than two rounds of loads for each lane, adding up their sums takes as long as the loads.
  const int per_depth = plan.team.columns / (2 * gemv_depth(bytes));
  const int width =
      power_of_two_within(per_depth, 1, request.by_rows ? warp_lanes : gemv_max_lanes / side_by_side);

  // Rows and vectors of a shared matrix are reused most if the team's square is really square.
  const int outputs = gemv_max_lanes / width;
  const int most_slots = request.shared ? std::max(outputs / 4, request.by_rows ? 1 : 8) : outputs;
  plan.team.rows = even_part(request.rows, block * std::min(most_slots, outputs));
  const int row_slots = ceil_div(plan.team.rows, block);
  plan.team.items = outputs / row_slots * block;
  plan.row_slots = Divisor(row_slots);
  plan.width = Divisor(width);
  plan.outputs = Divisor(outputs / row_slots * row_slots);
  plan.lanes = round_up(plan.outputs.value() * width, warp_lanes);
  plan.scratch_bytes = width == 1 ? 0 : (plan.outputs.value() | 1) * width * block * block * bytes;
}

void plan_tiled(const GemvRequest& request, int tile_columns, GemvPlan& plan) {
  const int bytes = request.element_bytes;
  const int block = request.shared ? gemv_block(bytes) : 1;
  plan.path = GemvPath::tiled;
  plan.team.columns = even_part(request.columns, max_block_terms);
  plan.tile_columns = std::min(tile_columns, plan.team.columns);
  plan.team.rows =
      even_part(request.rows, std::max(1, (tile_bytes + 1024) / ((plan.tile_columns | 1) * bytes)));
  const int rows = plan.team.rows;

  // Neighbouring lanes own neighbouring outputs, within an item and across items: keep those in
  // different banks. By rows, an odd pitch does that. By columns, row r of item i begins at
  // i * item_pitch + r, and its lane is i * rows + r. The two agree modulo the banks if item_pitch and rows
  // do, so an item is padded by (rows - elements) modulo the banks.
  const int banks = 128 / bytes;
  const int pitch = plan.tile_columns | 1;
  const int elements = rows * plan.tile_columns;
  const int padded = elements + ((rows - elements) % banks + banks) % banks;
  const int item_pitch = request.by_rows ? rows * pitch : (padded <= 2 * elements ? padded : elements);
  plan.tile_strides = {request.shared ? 0 : item_pitch, request.by_rows ? pitch : 1,
                       request.by_rows ? 1 : rows};
  plan.vector_pitch = pitch;

  const bool in_steps = plan.tile_columns < plan.team.columns;
  const int per_item = request.shared ? pitch + rows : item_pitch + pitch + (in_steps ? rows : 0);
  plan.team.items = rows < request.rows && !request.shared ? 1 : std::max(1, tile_bytes / (per_item * bytes));
  plan.row_slots = Divisor(ceil_div(rows, block));
  plan.lanes = request.shared ? gemv_max_lanes : 128;

  ScratchLayout layout;
  layout.add<std::byte>((request.shared ? 1 : plan.team.items) * item_pitch * bytes);
  plan.vectors = layout.add<std::byte>(plan.team.items * pitch * bytes);
  plan.sums = layout.add<std::byte>(in_steps ? plan.team.items * rows * bytes : 0);
  plan.scratch_bytes = layout.bytes();
}

void plan_for_cpu(const GemvRequest& request, GemvPlan& plan) {
  constexpr int cached_bytes = 256 * 1024;
  plan.path = GemvPath::cpu;
  plan.team.columns = even_part(request.columns, request.by_rows ? max_block_terms : 256);
  const int row_bytes = plan.team.columns * request.element_bytes;
  plan.team.rows =
      static_cast<int>(std::clamp<Index>(request.rows, 1, round_up(cached_bytes / row_bytes, 64)));
  plan.team.items = std::max(request.shared ? 32 : 1, cached_bytes / (plan.team.rows * row_bytes));
}

}  // namespace

GemvPlan plan_gemv(const GemvRequest& request, const Machine& machine) {
  GemvPlan plan{.by_rows = request.by_rows, .shared = request.shared, .conjugate = request.conjugate};
  const Index row_bytes = request.columns * request.element_bytes;
  const Index column_bytes = request.rows * request.element_bytes;
  // Read directly, such matrices would leave most of each cache line to a later instruction.
  const bool short_runs = request.by_rows
                              ? row_bytes <= 256
                              : column_bytes <= 256 && column_bytes * request.columns <= tile_bytes;
  if (request.policy == GemvPolicy::tile16 || request.policy == GemvPolicy::tile32) {
    plan_tiled(request, request.policy == GemvPolicy::tile16 ? 16 : 32, plan);
  } else if (request.policy == GemvPolicy::automatic && machine.is_cpu) {
    plan_for_cpu(request, plan);
  } else if (request.policy == GemvPolicy::automatic && short_runs && request.columns <= 128) {
    plan_tiled(request, static_cast<int>(std::max<Index>(request.columns, 1)), plan);
  } else {
    plan_direct(request, plan);
  }
  return plan;
}

std::string GemvPlan::describe() const {
  if (path == GemvPath::cpu) return by_rows ? "vectorised along rows" : "vectorised down columns";
  if (path == GemvPath::tiled)
    return "tiles of " + std::to_string(team.rows) + "x" + std::to_string(tile_columns);
  return width.value() == 1 ? "a lane to an output" : std::to_string(width.value()) + " lanes to a row";
}

}  // namespace crunch
