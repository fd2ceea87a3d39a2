#pragma once

#include "crunch/core/scalar.hpp"

namespace crunch {

/// `alpha * sum + beta * addend`, by the rules of BLAS.
template <class T>
struct Scaling {
  T alpha;
  T beta;
  /// Null if beta is zero: its values then count for nothing, even NaN.
  const T* addend;
  /// Multiplying by one would turn an infinite complex sum into NaN.
  bool scaled;

  Scaling(c128 wide_alpha, c128 wide_beta, const T* values)
      : alpha(scalar_cast<T>(wide_alpha)),
        beta(scalar_cast<T>(wide_beta)),
        addend(wide_beta == c128{} ? nullptr : values),
        scaled(wide_alpha != c128{1, 0}) {}

  CRUNCH_INLINE T operator()(const T& sum, Index addend_offset) const {
    const T product = scaled ? alpha * sum : sum;
    return addend != nullptr ? mul_add(beta, addend[addend_offset], product) : product;
  }
};

}  // namespace crunch
