#pragma once

#include "crunch/blas/detail/gemv_plan.hpp"
#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/blas/matmul.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct GemvOptions {
  Index rows = 0;
  Index columns = 0;
  /// The elements of a row lie closer in memory than those of a column. Any strides give the right result
  /// either way; this picks the fast order of reading them, and with it the order of arithmetic.
  bool by_rows = true;
  /// Use the conjugate of the matrix.
  bool conjugate = false;
  c128 alpha{1, 0};
  c128 beta{0, 0};
  GemvPolicy policy = GemvPolicy::automatic;
  /// The vectors along the longest batch axis over which A is broadcast, in the whole job. From 32 on, `A x`
  /// alone is taken as a matrix product, which has its own order of arithmetic.
  Index shared_by = 0;
};

/// `out = alpha A x + beta y` for a batch, in f32, f64, c64 or c128. For a transpose, pass `a.transposed()`.
template <class T>
class Gemv {
 public:
  explicit Gemv(const GemvOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates. Only long rows need any.
  [[nodiscard]] Index bytes(Index items) const { return tree_.bytes(items, tree_.blocks()); }
  void reserve(const ExecutionSpace& space, Index items) { tree_.reserve(space, items, tree_.blocks()); }

  /// Queues the products. The arrays have the batch shape of `out`, with a stride of zero where one is
  /// broadcast; vectors that share a matrix read it together. `y` may be `out`, or have no data. Unless
  /// it needs work space, `a` may have fewer rows than were planned for, which changes no bit.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& x,
                  const Strided<const T>& y, const Strided<T>& out) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const;

 private:
  GemvOptions options_;
  Machine machine_;
  GemvPlan own_;
  GemvPlan shared_;
  SumTree tree_;
  std::optional<Matmul<T>> product_;
};

}  // namespace crunch
