#include "crunch/blas/detail/matmul_plan.hpp"

#include "crunch/blas/detail/sum_tree.hpp"

namespace crunch {
MatmulPlan plan_matmul(const MatmulOptions& options, int element_bytes, const Machine& machine) {
  MatmulPlan plan{.options = options, .tile_columns = Divisor(even_part(options.columns, warp_lanes))};
  const bool is_long = options.inner > max_block_terms;
  const int tallest = is_long ? MatmulPlan::long_height : MatmulPlan::max_height;
  const int rows = even_part(options.rows, (element_bytes > 8 ? 4 : 8) * tallest);
  plan.groups = ceil_div(rows, tallest);
  plan.height = is_long ? tallest : ceil_div(rows, plan.groups);

  // A is read in packets, and rows an odd number of them apart fall into different banks.
  const int packet = 16 / element_bytes;
  plan.chunk = static_cast<int>(std::clamp<Index>(options.inner, 1, 32));
  plan.a_pitch = (ceil_div(plan.chunk, packet) | 1) * packet;
  const int elements = plan.tile_rows() * plan.a_pitch + plan.chunk * plan.tile_columns.value();
  plan.crews = plan_crews(plan.groups * plan.tile_columns.value(), (ceil_div(elements, packet) | 1) * packet,
                          element_bytes, machine);
  return plan;
}

std::string MatmulPlan::describe() const {
  return std::to_string(tile_rows()) + "x" + std::to_string(tile_columns.value()) + " tiles, " +
         std::to_string(crews.count) + " to a team";
}

}  // namespace crunch
