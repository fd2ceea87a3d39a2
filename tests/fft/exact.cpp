#include "exact.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <map>
#include <numbers>

namespace crunch::test {
namespace {

using Value = std::complex<long double>;

Value turn(std::size_t k, std::size_t n) {
  return std::polar(1.0L, -2 * std::numbers::pi_v<long double> * static_cast<long double>(k % n) /
                              static_cast<long double>(n));
}

Value times(const Value& a, const Value& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Exact radix_two(Exact line) {
  static std::map<std::size_t, Exact> tables;
  const std::size_t n = line.size();
  Exact& roots = tables[n];
  while (roots.size() < n / 2) roots.push_back(turn(roots.size(), n));
  Exact next(n);
  for (std::size_t done = 1; done < n; done *= 2, line.swap(next)) {
    for (std::size_t i = 0; i < n / 2; ++i) {
      const std::size_t k = i & (done - 1);
      const Value odd = times(line[i + n / 2], roots[k * (n / 2 / done)]);
      next[2 * i - k] = line[i] + odd;
      next[2 * i - k + done] = line[i] - odd;
    }
  }
  return line;
}

}  // namespace

Exact exact_fft(const Exact& line) {
  const std::size_t n = line.size();
  if (std::has_single_bit(n)) return radix_two(line);
  const std::size_t m = std::bit_ceil(2 * n);
  Exact chirp(n);
  Exact signal(m);
  Exact filter(m);
  for (std::size_t j = 0; j < n; ++j) {
    chirp[j] = turn(j * j, 2 * n);
    signal[j] = times(line[j], chirp[j]);
    filter[j] = filter[(m - j) % m] = std::conj(chirp[j]);
  }
  signal = radix_two(signal);
  filter = radix_two(filter);
  for (std::size_t k = 0; k < m; ++k) signal[k] = times(signal[k], filter[k]);
  signal = radix_two(signal);
  for (std::size_t k = 0; k < n; ++k)
    chirp[k] = times(chirp[k], signal[(m - k) % m]) / static_cast<long double>(m);
  return chirp;
}

double relative_error(const Exact& actual, const Exact& exact) {
  long double difference = 0;
  long double size = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    difference += std::norm(actual.at(i) - exact[i]);
    size += std::norm(exact[i]);
  }
  return static_cast<double>(std::sqrt(difference / size));
}

TEST_CASE("the reference transform agrees with the defining sum") {
  for (const std::size_t n : {1, 2, 7, 64, 211}) {
    Exact line(n);
    Exact sums(n);
    for (std::size_t j = 0; j < n; ++j) line[j] = {std::sin(1.0L + j * j), std::cos(3.0L * j)};
    for (std::size_t i = 0; i < n * n; ++i) sums[i / n] += line[i % n] * turn(i / n * (i % n), n);
    CHECK(relative_error(exact_fft(line), sums) < 5e-18);
  }
}

}  // namespace crunch::test
