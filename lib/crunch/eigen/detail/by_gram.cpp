#include "crunch/eigen/detail/by_gram.hpp"

#include "crunch/core/error.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::eigen {

std::optional<GramSvdPlan> GramSvdPlan::of(Index rows, Index columns, bool has_vectors,
                                           const Machine& machine) {
  constexpr Index most_rows = 4096;
  constexpr Index least_elements = 192;
  constexpr Index scratch_bytes = 80 << 10;
  if (!has_fast_tensor_cores(machine) || machine.large_scratch_bytes < scratch_bytes || columns < 2 ||
      columns > most_columns || rows < 2 * columns || rows > most_rows || rows * columns < least_elements)
    return std::nullopt;
  GramSvdPlan plan{static_cast<int>(rows), static_cast<int>(columns), has_vectors};
  const int squares = plan.pairs() * plan.pairs();
  const int for_rotations = squares <= warp_lanes ? squares : squares + warp_lanes;
  const int for_rows = plan.rows * plan.columns / 32;
  plan.lanes = std::min(round_up(std::max(for_rotations, for_rows), warp_lanes), int{most_lanes});
  plan.across = Divisor(plan.columns);
  plan.down = Divisor(plan.lanes / plan.columns);
  return plan;
}

template <class T>
void SvdByGram<T>::reserve(const ExecutionSpace& space, Index items) {
  work_ = allocate<T>(space, "crunch::svd::columns", elements(items));
}

template <class T>
void SvdByGram<T>::run(const ExecutionSpace& space, const SvdTask<T>& task, const Shape& batch,
                       const std::array<Shape, operand_count>& strides) const {
  require_reserved(std::cmp_less_equal(elements(element_count(batch)), work_.size()));
  for (const Batch<operand_count>& some : BatchAxes<operand_count>(batch, strides).batches())
    detail::linked(decompose_by_gram<T>)(space, plan_, task, some, work_.data(), order_);
}

template <class T>
std::string SvdByGram<T>::describe() const {
  return "Jacobi's method on tensor cores, " + std::to_string(plan_.lanes) + " lanes to a matrix";
}

template class SvdByGram<f32>;
template class SvdByGram<f64>;
template class SvdByGram<c64>;
template class SvdByGram<c128>;

}  // namespace crunch::eigen
