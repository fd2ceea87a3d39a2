#include "crunch/fft/detail/tables/gain.hpp"

#include <cmath>

#include "crunch/fft/detail/team/butterfly.hpp"

namespace crunch {
namespace {

/// Of the n-th roots of unity to the power `row * column`, once they are rounded.
template <class R>
long double mean_root_length(int n, int rows, int columns) {
  std::array<long double, max_butterfly> excess{};
  for (int k = 0; k < n; ++k) {
    const Complex<R> root = unit_root(k, n).rounded<R>();
    excess[k] = std::hypot(static_cast<long double>(root.re), static_cast<long double>(root.im)) - 1;
  }
  long double sum = 0;
  for (int i = 0; i < rows * columns; ++i) sum += excess[i / columns * (i % columns) % n];
  return 1 + sum / (rows * columns);
}

/// It takes the steps of `butterfly`.
template <class R>
long double gain_of_radix(int n) {
  if (n <= 2 || n > max_butterfly) return 1;
  const int a = detail::first_factor(n);
  const int b = n / a;
  if (b == 1) return mean_root_length<R>(n, n, n);
  return gain_of_radix<R>(a) * gain_of_radix<R>(b) * (std::gcd(a, b) == 1 ? 1 : mean_root_length<R>(n, a, b));
}

}  // namespace

template <class R>
long double butterfly_gain(const Radices& radices) {
  long double gain = 1;
  for (const int radix : radices) gain *= gain_of_radix<R>(radix);
  return gain;
}

template long double butterfly_gain<float>(const Radices&);
template long double butterfly_gain<double>(const Radices&);

}  // namespace crunch
