#pragma once

#include "crunch/blas/gemv.hpp"
#include "crunch/eigen/svd.hpp"

namespace crunch::eigen {

/// Least squares as `x = V diag(1 / s) Uᴴ b`, for any shape. Each column of B is a vector of its own, with
/// its own unit, so nothing passes from one column to another.
template <class T>
class Pseudoinverse {
 public:
  Pseudoinverse(Index rows, Index n, double rcond, const Machine& machine);

  [[nodiscard]] Index bytes(Index vectors, Index matrices) const;
  void reserve(const ExecutionSpace& space, Index vectors, Index matrices);

  /// Decomposes each distinct matrix of `a`.
  void factor(const ExecutionSpace& space, const Strided<const T>& a) const;

  /// For the `a` that was factored last.
  void solve(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
             const Strided<T>& x, const Strided<double>& ranks, const Strided<Outcome>& outcomes) const;

  [[nodiscard]] std::string describe() const { return "by the SVD, " + svd_.describe(); }

 private:
  using R = Real<T>;

  /// For the distinct matrices, with the batch axes of `a`.
  [[nodiscard]] SvdFactors<T> factors_of(const Strided<const T>& a) const;

  Index rows_;
  Index n_;
  Index side_;
  R rcond_;
  Machine machine_;
  Svd<T> svd_;
  Gemv<T> by_u_;
  Gemv<T> by_v_;
  Buffer<T> u_;
  Buffer<T> vh_;
  Buffer<R> values_;
  Buffer<R> a_units_;
  Buffer<Outcome> a_outcomes_;
  /// The scaled b, and later x.
  Buffer<T> vectors_;
  Buffer<T> weights_;
  Buffer<R> b_units_;
};

}  // namespace crunch::eigen
