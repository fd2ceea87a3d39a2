#pragma once

#include "crunch/core/scalar.hpp"
#include "crunch/fft/detail/plans/radices.hpp"

namespace crunch {

/// The prime factors of a length with which a plain transform is less accurate than SciPy's.
struct LargePrimes {
  /// Those that `SummedFft` should sum.
  Radices summed{};
  /// Whether there are larger ones, which are left to Bluestein's method.
  bool has_larger = false;

  explicit LargePrimes(Index length);

  [[nodiscard]] bool any() const { return summed.count > 0 || has_larger; }
};

}  // namespace crunch
