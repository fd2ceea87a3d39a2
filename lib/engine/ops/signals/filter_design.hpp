#pragma once

#include <vector>

#include "engine/ops/signals/window.hpp"

namespace crunch::ops {

/// The arguments of `scipy.signal.firwin`.
struct FilterDesign {
  Index taps = 1;
  /// Where passing and stopping bands meet.
  std::vector<double> cutoffs{};
  double sample_rate = 2;
  bool passes_zero = true;
  /// Whether the gain is made exactly 1 in the middle of the first band that passes.
  bool is_scaled = true;
  Window window{"hamming"};
};

/// Throws InputError for a design that has no such filter.
[[nodiscard]] std::vector<double> design_filter(const FilterDesign& design);

/// A change of rate by `up / down`, in lowest terms.
struct Resampling {
  /// Throws InputError unless both are positive, and then within the limit.
  Resampling(Index up, Index down);

  /// The low-pass of `scipy.signal.resample_poly`, with a gain of `up`.
  [[nodiscard]] std::vector<double> taps(const Window& window) const;

  Index up;
  Index down;
};

}  // namespace crunch::ops
