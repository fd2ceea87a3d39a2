#pragma once

#include "crunch/blas/detail/matmul_block_plan.hpp"
#include "crunch/blas/detail/matmul_plan.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/space.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// `out = A B` for a batch, in f32, f64, c64 or c128. For a transpose, pass `a.transposed()`.
template <class T>
class Matmul {
 public:
  explicit Matmul(const MatmulOptions& options, const Machine& machine = this_machine());

  /// Queues the products. The arrays have the batch shape of `out`, with a stride of zero where one is
  /// broadcast. `out` may have other numbers of rows and columns than were planned for, which changes no bit.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                  const Strided<T>& out) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const;

 private:
  Machine machine_;
  MatmulPlan plan_;
  /// In place of `plan_`, for larger products.
  std::optional<detail::matmul::BlockPlan> blocks_;
};

}  // namespace crunch
