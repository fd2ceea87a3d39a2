#pragma once

#include "crunch/core/scalar.hpp"

namespace crunch {

/// The cosine transform of type 2,
///
///     y[k] = 2 scale sum(x[j] cos(pi k (2 j + 1) / (2 length))),   with y[0] times `first_scale`,
///
/// or one of its relatives.
struct CosineOptions {
  Index length = 1;
  /// The transposed matrix. With a `first_scale` of 1/2 that is type 3.
  bool is_transposed = false;
  /// The sine transform: every other x is negated, and y is in reverse.
  bool is_sine = false;
  double scale = 1;
  double first_scale = 1;
  /// Whether a length with a large prime takes the slower way that is as accurate as SciPy. A result that
  /// will be rounded to a narrower type doesn't need it.
  bool is_careful = true;
};

}  // namespace crunch
