#include "crunch/blas/detail/matmul_tensor_plan.hpp"

#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::matmul {

std::optional<TensorPlan> plan_tensor_cores(const MatmulOptions& options, bool complex,
                                            const Machine& machine) {
  constexpr Index least_side = 33;
  if (!has_fast_tensor_cores(machine) || std::min(options.rows, options.columns) < least_side ||
      options.inner < 16 || options.inner > max_block_terms)
    return std::nullopt;
  return TensorPlan{{round_up(even_part(options.rows, 2 * 16 * TensorPlan::blocks_down), 16),
                     round_up(even_part(options.columns, 2 * 8 * TensorPlan::blocks_across(complex)), 8)}};
}

std::string TensorPlan::describe() const {
  return std::to_string(tile[0]) + "x" + std::to_string(tile[1]) + " tiles, tensor cores in double";
}

}  // namespace crunch::detail::matmul
