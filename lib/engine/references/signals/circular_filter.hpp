#pragma once

#include "engine/references/sample.hpp"

namespace crunch::reference {

struct CircularSum {
  bool is_real = false;
  bool is_double = false;
  double forward_scale = 1;
  double inverse_scale = 1;
  bool conjugates_spectrum = false;
  bool conjugates_response = false;
};

/// Checks `out = ifft(fft(x) * h)` for one line, which lies along the last axis of each. The length has only
/// small factors. The error is relative to what the rounding of the spectrum leaves in a typical value, which
/// counts where `h` stops the largest bins.
[[nodiscard]] Deviation check_circular_filter(const ItemArray& x, const ItemArray& h, const ItemArray& out,
                                              const CircularSum& sum);

}  // namespace crunch::reference
