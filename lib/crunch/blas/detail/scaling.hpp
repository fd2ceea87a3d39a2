#pragma once

#include <limits>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// `alpha * sum + beta * addend`, by the rules of BLAS, computed in `Product` and rounded to `T`.
template <class T, class Product = T>
struct Scaling {
  Product alpha;
  Product beta;
  /// Null if beta is zero: its values then count for nothing, even NaN.
  const T* addend;
  /// Multiplying by one would turn an infinite complex sum into NaN.
  bool scaled;

  Scaling(c128 wide_alpha, c128 wide_beta, const T* values)
      : alpha(scalar_cast<Product>(wide_alpha)),
        beta(scalar_cast<Product>(wide_beta)),
        addend(wide_beta == c128{} ? nullptr : values),
        scaled(wide_alpha != c128{1, 0}) {}

  CRUNCH_INLINE T operator()(const Product& sum, Index addend_offset) const {
    const Product product = scaled ? alpha * sum : sum;
    return scalar_cast<T>(
        addend != nullptr ? mul_add(beta, scalar_cast<Product>(addend[addend_offset]), product) : product);
  }
};

/// Whether `T` is single precision, and would lose a part of alpha or beta to underflow or overflow. Such a
/// scalar makes up for a product that may be out of range too, so that must be summed in double.
template <class T>
[[nodiscard]] bool needs_double(c128 alpha, c128 beta) {
  const auto is_lost = [](double part) {
    using Limits = std::numeric_limits<float>;
    const double size = std::abs(part);
    return size > 0 && std::isfinite(size) && (size < Limits::min() || size > Limits::max());
  };
  return sizeof(Real<T>) == sizeof(float) &&
         (is_lost(alpha.re) || is_lost(alpha.im) || is_lost(beta.re) || is_lost(beta.im));
}

}  // namespace crunch
