#pragma once

// A rounded root of unity is a little too long or too short. The errors of the many twiddles cancel, but
// every butterfly uses the same few roots. In double, the root of 1/2 is too large by 0.3 of the epsilon, so
// each pass of radix 8 or 16 makes a line about 0.07 of it larger. Bluestein's method takes three transforms,
// in which this *gain* adds up to as much as half of the error. So its filter is divided by it.

#include "crunch/fft/detail/plans/plan.hpp"

namespace crunch {

/// The mean factor by which the butterflies in `R` enlarge a line.
template <class R>
[[nodiscard]] long double butterfly_gain(const Radices& radices);

/// That of one transform by the passes of the plan and of its parts.
template <class R>
[[nodiscard]] long double butterfly_gain(const FftPlan& plan) {
  long double gain = butterfly_gain<R>(plan.radices);
  for (const FftPlan& part : plan.parts) gain *= butterfly_gain<R>(part);
  return gain;
}

}  // namespace crunch
