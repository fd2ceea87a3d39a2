#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/solve/detail/qr_plan.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// The reduced `A = Q R` of a batch of tall matrices in f32, f64, c64 or c128, by Cholesky QR. R's diagonal
/// is real and positive.
template <class T>
class Qr {
 public:
  explicit Qr(const QrOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates.
  [[nodiscard]] Index bytes(Index items) const { return items * plan_.work_bytes; }
  void reserve(const ExecutionSpace& space, Index items);

  /// Queues the factorisations. `outcomes` has the batch shape. The lower triangle of `r` becomes zero.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& q,
                  const Strided<T>& r, const Strided<Outcome>& outcomes) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const { return plan_.describe(); }

 private:
  Machine machine_;
  QrPlan plan_;
  Buffer<std::byte> work_;
};

}  // namespace crunch
