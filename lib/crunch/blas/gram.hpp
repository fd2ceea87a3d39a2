#pragma once

#include "crunch/blas/detail/gram_plan.hpp"
#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// `full` mirrors the lower triangle. Otherwise the other triangle is C's, or zero.
enum class Triangle { full, lower, upper };

inline constexpr Index gram_block_rows = max_block_terms;
inline constexpr Index max_gram_columns = 16384;

struct GramOptions {
  /// Of a whole matrix, even if it arrives in steps.
  Index rows = 0;
  Index columns = 0;
  Conjugate conjugate = Conjugate::first;
  Triangle triangle = Triangle::full;
  c128 alpha{1, 0};
  c128 beta{0, 0};
  /// The rows that are summed in working precision. Fewer allow shorter steps.
  Index block_rows = gram_block_rows;
};

/// `out(i, j) = alpha sum_k a(k, i) a(k, j) + beta c(i, j)` for a batch, with one factor conjugated or none,
/// in f32, f64, c64 or c128. With a conjugate, the diagonal is exactly real.
template <class T>
class Gram {
 public:
  explicit Gram(const GramOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates. Only matrices taller than a block need any.
  [[nodiscard]] Index bytes(Index items, Index rows_per_step) const {
    return tree_.bytes(items, ceil_div(rows_per_step, options_.block_rows));
  }
  void reserve(const ExecutionSpace& space, Index items, Index rows_per_step) {
    tree_.reserve(space, items, ceil_div(rows_per_step, options_.block_rows));
  }

  /// Queues the sums over `a`, which holds the rows from `first_row` on. Rows arrive in order, and each step
  /// begins at a multiple of `block_rows`. The step with the last row reads `c` and writes all of `out`.
  /// The arrays have the batch shape of `out`. `c` may be `out`, or have no data.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, Index first_row,
                  const Strided<const T>& c, const Strided<T>& out) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  /// The device memory that holds the running sums between two steps.
  [[nodiscard]] std::span<std::byte> carry(Index items) const { return tree_.carry(items); }

  /// For processes that share the sum.
  [[nodiscard]] SumTree& tree() { return tree_; }

  [[nodiscard]] std::string describe() const;

 private:
  /// Too little work for a team to each matrix.
  [[nodiscard]] bool tiny() const;

  /// With products of the type `Product`.
  template <class Product>
  void run(const ExecutionSpace& space, const Strided<const T>& a, Index first_row, const Strided<const T>& c,
           const Strided<T>& out) const;

  GramOptions options_;
  Machine machine_;
  GramPlan plan_;
  SumTree tree_;
};

}  // namespace crunch
