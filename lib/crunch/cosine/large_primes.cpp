#include "crunch/cosine/large_primes.hpp"

#include <cmath>

namespace crunch {

LargePrimes::LargePrimes(Index length) {
  constexpr int largest_plain = 31;
  // SciPy sums a prime above 512 only if its square fits the length. Beyond 1024 it gains no accuracy by
  // that.
  const auto largest_summed = std::clamp(static_cast<int>(std::sqrt(length)), 512, 1024);
  for (int factor = 2; factor <= largest_summed && length > 1; ++factor) {
    for (; length % factor == 0; length /= factor) {
      if (factor > largest_plain) summed = summed.then(factor);
    }
  }
  has_larger = length > 1;
}

}  // namespace crunch
