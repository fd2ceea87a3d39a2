#pragma once

#include <array>
#include <numbers>

#include "crunch/core/scalar.hpp"

namespace crunch {

namespace detail {

inline constexpr auto inverse_factorials = [] {
  std::array<long double, 20> inverses{};
  std::int64_t factorial = 1;
  for (int i = 0; i < 20; factorial *= ++i) inverses[i] = 1.0L / factorial;
  return inverses;
}();

}  // namespace detail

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
  long double cosine = 0;
  long double sine = 0;
  for (std::size_t terms = detail::inverse_factorials.size(); terms > 0; terms -= 2) {
    cosine = detail::inverse_factorials[terms - 2] - cosine * (angle * angle);
    sine = detail::inverse_factorials[terms - 1] - sine * (angle * angle);
  }
  sine *= angle;
  const ExactRoot by_quarter[] = {{cosine, -sine}, {-sine, -cosine}, {-cosine, sine}, {sine, cosine}};
  return by_quarter[quarter % 4];
}

}  // namespace crunch
