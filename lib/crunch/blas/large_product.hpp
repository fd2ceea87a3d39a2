#pragma once

#include <functional>

#include "crunch/blas/gemv.hpp"

namespace crunch {

struct LargeProductOptions {
  /// Of the whole matrices.
  MatmulOptions whole{};
  /// Whether the elements of a row lie closer in memory than those of a column, as for `Gemv`.
  bool a_by_rows = true;
  bool b_by_rows = true;
  bool is_double = false;

  [[nodiscard]] bool has_vector() const { return whole.rows == 1 || whole.columns == 1; }

  /// For a product with a vector: the matrix that multiplies it from the left, for so many `terms`.
  [[nodiscard]] GemvOptions as_gemv(Index terms) const;

  /// The terms that are summed in working precision.
  [[nodiscard]] Index block_terms(bool is_cpu) const;
};

/// The place of a part in the whole product.
struct ProductPart {
  /// A multiple of `block_terms`.
  Index first_term = 0;
  /// Whether its B is the transpose of its A, and real. A CPU then computes only one triangle.
  bool is_symmetric = false;
  Index first_row = 0;
  Index first_column = 0;
};

/// `out = A B` for a batch of matrices that arrive in parts: any rows of A and any columns of B, with whole
/// blocks of their terms. The bits don't depend on the parts. An item is one element of `out`.
template <class T>
class LargeProduct {
 public:
  explicit LargeProduct(const LargeProductOptions& options, const Machine& machine = this_machine());

  using Multiply = std::function<void(const ExecutionSpace&, const Strided<const T>& a,
                                      const Strided<const T>& b, ProductPart, const Strided<T>& out)>;

  /// For a caller that multiplies the blocks of so many terms itself.
  LargeProduct(Index inner, Index block_terms, Multiply multiply);

  /// What `reserve` allocates. Only a sum of several blocks needs any.
  [[nodiscard]] Index bytes(Index items, Index terms_per_part) const;
  void reserve(const ExecutionSpace& space, Index items, Index terms_per_part);

  /// Queues one part. The terms of an item arrive in order, and the part with the last writes `out`, which is
  /// dense. The factors have its batch shape, with a stride of zero where one is broadcast.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                  ProductPart part, const Strided<T>& out) const;

  /// The device memory that holds the running sums between two parts.
  [[nodiscard]] std::span<std::byte> carry(Index items) const { return tree_.carry(items); }

  /// For processes that share the sum.
  [[nodiscard]] SumTree& tree() { return tree_; }

  [[nodiscard]] std::string describe() const;

 private:
  /// Multiplies factors that have one certain number of terms. With neither launcher, it takes a CPU's
  /// panels.
  struct Multiplier {
    std::optional<Gemv<T>> gemv{};
    std::optional<Matmul<T>> matmul{};
  };

  [[nodiscard]] Multiplier multiplier_for(Index terms) const;
  /// How many blocks are multiplied at once.
  [[nodiscard]] Index run_for(Index items, Index terms_per_part) const;
  void multiply(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                ProductPart part, const Strided<T>& out) const;

  LargeProductOptions options_;
  Machine machine_;
  Index block_;
  Multiplier of_block_;
  /// For a last block that is shorter.
  Multiplier of_rest_;
  Multiply of_caller_;
  SumTree tree_;
  Index run_ = 1;
  /// In single precision, the blocks' sums wait here on their way to the tree.
  Buffer<T> block_sums_;
};

}  // namespace crunch
