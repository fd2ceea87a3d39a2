#pragma once

#include <vector>

#include "crunch/tall/householder.hpp"

namespace crunch {

/// `A = Q R` with LAPACK's signs, through all levels of row_blocks.hpp, for a batch that is in memory. It
/// keeps Q as reflectors.
template <class T>
class RowTree {
 public:
  RowTree(Index rows, Index columns, const Machine& machine = this_machine());

  /// What `reserve` allocates.
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  /// With `outcomes`, a matrix that isn't finite fails.
  void factor(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& r,
              const Strided<Outcome>& outcomes = {}, const Spared& spared = {}) const;

  /// Queues `product = Q c` for the matrices that were factored last. `c` is square, or without data the
  /// identity.
  void expand(const ExecutionSpace& space, const Strided<const T>& c, const Strided<T>& product,
              const Spared& spared = {}) const;

  [[nodiscard]] std::string describe() const { return levels_.front().householder.describe(); }

 private:
  struct Level {
    Householder<T> householder;
    Buffer<T> vectors{};
    Buffer<T> taus{};
    /// The triangles on the way up, and the rows of Q on the way down. The root has none.
    Buffer<T> tops{};

    [[nodiscard]] Reflectors<T> reflectors(const Shape& batch, const Spared& spared = {}) const;
    [[nodiscard]] Strided<T> tops_by_block(const Shape& batch) const;
    [[nodiscard]] Strided<T> stacked_tops(const Shape& batch) const;
  };

  std::vector<Level> levels_;
};

/// Queues changes of sign in the rows of R and the columns of Q that leave no negative number on R's
/// diagonal.
template <class T>
void make_diagonal_positive(const ExecutionSpace& space, const Strided<T>& q, const Strided<T>& r);

}  // namespace crunch
