#pragma once

#include <algorithm>
#include <array>

namespace crunch {

/// The largest butterfly of the run-time kernel. A larger radix is a prime, and is summed directly.
inline constexpr int max_butterfly = 16;

/// The factors of a length, one for each pass.
struct Radices {
  int count = 0;
  std::array<int, 16> values{};

  constexpr int operator[](int pass) const { return values[pass]; }
  [[nodiscard]] constexpr const int* begin() const { return values.data(); }
  [[nodiscard]] constexpr const int* end() const { return values.data() + count; }

  [[nodiscard]] constexpr Radices then(int radix) const {
    Radices longer = *this;
    longer.values[longer.count++] = radix;
    return longer;
  }

  [[nodiscard]] constexpr Radices reversed() const {
    Radices result;
    for (int pass = count - 1; pass >= 0; --pass) result = result.then(values[pass]);
    return result;
  }

  /// The product over the passes [first, last).
  [[nodiscard]] constexpr int product(int first, int last) const {
    int product = 1;
    for (int pass = first; pass < last; ++pass) product *= values[pass];
    return product;
  }

  [[nodiscard]] constexpr int sum() const {
    int sum = 0;
    for (int pass = 0; pass < count; ++pass) sum += values[pass];
    return sum;
  }
};

constexpr int smallest_factor(int n) {
  for (int factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

namespace detail {

constexpr void search_radices(int rest, int largest, const Radices& chosen, Radices& best) {
  if (rest == 1) {
    if (best.count == 0 || chosen.count < best.count || chosen.sum() < best.sum()) best = chosen;
  } else if (best.count == 0 || chosen.count < best.count) {
    for (int radix = std::min(largest, rest); radix > 1; --radix) {
      if (rest % radix == 0) search_radices(rest / radix, radix, chosen.then(radix), best);
    }
  }
}

}  // namespace detail

/// Cuts `length` into the fewest passes of at most `largest`, as evenly as can be, largest first. Primes
/// above `largest` follow them, rising.
constexpr Radices factorise(int length, int largest = max_butterfly) {
  Radices primes;
  int smooth = 1;
  while (length > 1) {
    const int prime = smallest_factor(length);
    length /= prime;
    if (prime > largest) {
      primes = primes.then(prime);
    } else {
      smooth *= prime;
    }
  }
  Radices radices;
  detail::search_radices(smooth, largest, {}, radices);
  for (int i = 0; i < primes.count; ++i) radices = radices.then(primes[i]);
  return radices;
}

}  // namespace crunch
