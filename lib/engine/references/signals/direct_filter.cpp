#include "engine/references/signals/direct_filter.hpp"

#include <algorithm>
#include <complex>

namespace crunch::reference {

Deviation check_filter(const FilterSum& sum, c128 actual) {
  using Long = std::complex<long double>;
  if (sum.is_by_transform && !std::ranges::all_of(sum.taps, Deviation::is_finite)) return {};
  const auto magnitude = [](c128 value) { return std::sqrt(Deviation::square(value)); };
  const Index position = sum.output * sum.options.down + sum.options.offset;
  Long exact;
  long double size = 0;
  long double energy = 0;
  long double nearby_peak = 0;
  const Index margin = probe_samples * sum.options.up;
  for (Index i = 0; i < std::ssize(sum.samples); ++i) {
    const c128 sample = sum.samples[i];
    const Index k = position - (sum.first_sample + i) * sum.options.up;
    energy += Deviation::square(sample) / static_cast<long double>(sum.samples.size());
    if (k > -margin && k < sum.options.taps + margin) nearby_peak = std::max(nearby_peak, magnitude(sample));
    if (k >= -sum.zeros_before && k < sum.options.taps + sum.zeros_after && !Deviation::is_finite(sample))
      return {};
    if (k < 0 || k >= sum.options.taps) continue;
    exact += Long(sample.re, sample.im) * Long(sum.taps[k].re, sum.taps[k].im);
    size += magnitude(sample) * magnitude(sum.taps[k]);
  }
  long double gain = 0;
  for (const c128 tap : sum.taps) gain += magnitude(tap);
  if (sum.is_by_transform)
    size += gain * std::min(std::sqrt(energy), loudness_range(sum.is_double) * nearby_peak);
  // Below this, products are subnormal and lose their digits.
  size += sum.is_double ? 1e-300 : 1e-36;
  Deviation deviation{.tolerance = sum.is_double ? 1e-13 : 2e-5, .scale = size * size};
  deviation.add(actual, {static_cast<double>(exact.real()), static_cast<double>(exact.imag())});
  return deviation;
}

}  // namespace crunch::reference
