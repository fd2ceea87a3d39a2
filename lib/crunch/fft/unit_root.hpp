#pragma once

#include <numbers>

#include "crunch/core/scalar.hpp"

namespace crunch {

struct ExactRoot {
  long double re;
  long double im;

  template <class R>
  [[nodiscard]] constexpr Complex<R> rounded() const {
    return {static_cast<R>(re), static_cast<R>(im)};
  }
};

/// exp(-2 pi i k / n), in extended precision, at compile time too. The angle is reduced in integers, so
/// the roots on the axes are exact and the symmetries of the circle hold to the bit.
constexpr ExactRoot unit_root(Index k, Index n) {
  const Index eighths = 8 * (k % n);
  const Index quarter = (eighths + n) / (2 * n);
  const long double angle = std::numbers::pi_v<long double> * (eighths - 2 * n * quarter) / (4 * n);
  long double cosine = 1;
  long double sine = 1;
  for (int term = 20; term > 0; term -= 2) {
    cosine = 1 - cosine * (angle * angle / (term * (term - 1)));
    sine = 1 - sine * (angle * angle / (term * (term + 1)));
  }
  sine *= angle;
  const ExactRoot by_quarter[] = {{cosine, -sine}, {-sine, -cosine}, {-cosine, sine}, {sine, cosine}};
  return by_quarter[quarter % 4];
}

}  // namespace crunch
