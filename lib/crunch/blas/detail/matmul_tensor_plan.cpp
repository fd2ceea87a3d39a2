#include "crunch/blas/detail/matmul_tensor_plan.hpp"

#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::matmul {

namespace {

/// Teams of up to four warps are fastest, since several then share a multiprocessor. Their tiles are about
/// square in reals, and leave the fewest warps without columns.
Point<2> grid_of_warps(Index columns, int warp_columns) {
  if (warp_columns > 16) return {2, 2};
  const Index warps = ceil_div(columns, warp_columns);
  return {1, round_up(warps, 3) < round_up(warps, 4) ? 3 : 4};
}

}  // namespace

std::optional<TensorPlan> plan_tensor_cores(const MatmulOptions& options, int real_bytes, bool complex,
                                            const Machine& machine) {
  constexpr Index least_side = 33;
  if (!has_fast_tensor_cores(machine) || std::min(options.rows, options.columns) < least_side ||
      options.inner < 16 || options.inner > max_block_terms)
    return std::nullopt;
  const bool is_wide = real_bytes == 8 && complex && options.columns > 192;
  const int warp_columns = 8 * TensorPlan::blocks_across(complex, is_wide);
  const Point<2> warps = grid_of_warps(options.columns, warp_columns);
  const Point<2> tile{round_up(even_part(options.rows, 16 * TensorPlan::blocks_down * warps[0]), 16),
                      round_up(even_part(options.columns, warp_columns * warps[1]), 8)};
  // Two stages of both factors, with their gaps, must leave room for another team.
  const int element_bytes = real_bytes * (complex ? 2 : 1);
  const Index room = std::min(machine.large_scratch_bytes, machine.multiprocessor_scratch_bytes / 2);
  int chunk = element_bytes == 16 ? 16 : 32;
  while (chunk > 4 && 2 * (tile[0] + tile[1] + 16) * (chunk + 4) * element_bytes > room) chunk /= 2;
  return TensorPlan{is_wide, tile, warps[0], Divisor(warps[1]), round_up(even_part(options.inner, chunk), 4)};
}

std::string TensorPlan::describe() const {
  return std::to_string(tile[0]) + "x" + std::to_string(tile[1]) + " tiles, tensor cores in double";
}

}  // namespace crunch::detail::matmul
