#pragma once

#include <complex>
#include <vector>

namespace crunch::test {

using Exact = std::vector<std::complex<long double>>;

/// The forward transform in extended precision. It shares no code with the kernels.
Exact exact_fft(const Exact& line);

/// `‖actual - exact‖ / ‖exact‖`.
double relative_error(const Exact& actual, const Exact& exact);

}  // namespace crunch::test
