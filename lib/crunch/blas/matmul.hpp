#pragma once

#include "crunch/blas/matmul_plan.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// `out = A B` for a batch, in f32, f64, c64 or c128. For a transpose, pass `a.transposed()`.
template <class T>
class Matmul {
 public:
  explicit Matmul(const MatmulOptions& options, const Machine& machine = this_machine());

  /// Queues the products. The arrays have the batch shape of `out`, with a stride of zero where one is
  /// broadcast.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                  const Strided<T>& out) const;

  [[nodiscard]] std::string describe() const {
    return machine_.vectorised ? "strips of SIMD packs" : plan_.describe();
  }

 private:
  Machine machine_;
  MatmulPlan plan_;
};

}  // namespace crunch
