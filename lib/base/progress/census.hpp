#pragma once

#include "crunch/core/scalar.hpp"

namespace crunch {

/// Counts of the unusual elements of an array. A complex one is non-finite if either part is, and zero if
/// both are.
struct Census {
  Index non_finite = 0;
  Index zero = 0;
  /// Not zero, but with all parts below the least normal number.
  Index subnormal = 0;
};

}  // namespace crunch
