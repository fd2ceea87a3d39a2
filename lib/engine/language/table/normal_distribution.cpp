// The error function and the normal distribution, from polynomials.

#include <cmath>
#include <numbers>
#include <ranges>

#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

/// From here on, erfc is zero in double precision.
constexpr double farthest_tail = 28;
constexpr long double least_t = 2 / (2 + static_cast<long double>(farthest_tail));

/// With t = 2 / (2 + z), the function g = exp(z^2) erfc(z) / t is smooth, and between 0.3 and 1. This is the
/// polynomial that meets it at so many of Chebyshev's points, with the constant first. Its variable runs from
/// -1 to 1 as t goes from `least_t` to 1.
std::vector<double> tail_polynomial(std::size_t terms) {
  std::vector<long double> powers(terms);
  // Chebyshev's polynomials of the degrees k and k - 1. That of degree -1 is the same as that of degree 1.
  std::vector<long double> current(terms + 1);
  std::vector<long double> previous(terms + 1);
  current[0] = previous[1] = 1;
  for (std::size_t k = 0; k < terms; ++k) {
    long double weight = 0;
    for (std::size_t point = 0; point < terms; ++point) {
      const long double angle = std::numbers::pi_v<long double> * (point + 0.5L) / terms;
      const long double t = least_t + (1 - least_t) * (std::cos(angle) + 1) / 2;
      const long double z = 2 / t - 2;
      weight += std::exp(z * z) * std::erfc(z) / t * std::cos(k * angle) * (k == 0 ? 1 : 2) / terms;
    }
    for (std::size_t i = 0; i < terms; ++i) powers[i] += weight * current[i];
    for (std::size_t i = 0; i <= terms; ++i) previous[i] = (i > 0 ? 2 * current[i - 1] : 0) - previous[i];
    std::swap(current, previous);
  }
  return {powers.begin(), powers.end()};
}

Array by_horners_rule(const std::vector<double>& coefficients, const Array& x) {
  Object value = coefficients.back();
  for (const double coefficient : coefficients | std::views::reverse | std::views::drop(1))
    value = x * value + coefficient;
  return value.array;
}

/// erfc of a double `x`, with all the digits of a result of this `type`.
Array complementary_error(const Array& x, Type type) {
  static const std::array polynomials{tail_polynomial(11), tail_polynomial(23)};
  constexpr auto half_width = static_cast<double>((1 - least_t) / 2);
  const Array z = apply(Function::minimum, {apply(Function::abs, {x}), farthest_tail});
  const Array t = 2 / (2 + z);
  const Array tail = by_horners_rule(polynomials[type.is_double ? 1 : 0], (t - 1) / half_width + 1) * t *
                     apply(Function::exp, {0 - z * z});
  return where(apply(Function::less, {x, 0}), 2 - tail, tail);
}

/// Near zero, 1 - erfc would lose digits, and Taylor's series is short.
Array error_function(const Array& x, Type type) {
  std::vector<double> series;
  double term = 2 * std::numbers::inv_sqrtpi;
  for (int n = 0; n < (type.is_double ? 13 : 7); term /= -++n) series.push_back(term / (2 * n + 1));
  const Array size = apply(Function::abs, {x});
  const Array small = apply(Function::minimum, {size, 0.5});
  return apply(Function::copysign,
               {where(apply(Function::less, {size, 0.5}), small * by_horners_rule(series, small * small),
                      1 - complementary_error(size, type)),
                x});
}

Array normal_probability(const Array& x, Type type) {
  return 0.5 * complementary_error(x * -(std::numbers::sqrt2 / 2), type);
}

Array real_numbers(const Array& x) {
  if (x.is_complex()) throw InputError("real numbers are needed here");
  return as_floating(x).in_units("");
}

Definition in_double_precision(const std::string& name, const char* help,
                               decltype(&error_function) function) {
  return {"scipy.special." + name + "(x)", help, [=](const Given& given) {
            const Array x = real_numbers(given.array("x"));
            return converted(function(converted(x, dtype::float64), x.type), x.type);
          }};
}

/// `function` takes the standard score and the scale.
Definition of_normal(const std::string& name, const char* help,
                     Array (*function)(const Array&, const Array&)) {
  return {"scipy.stats.norm." + name + "(x, loc=0, scale=1)", help, [=](const Given& given) {
            const Array scale = given.array("scale").in_units("");
            const Array score = (given.array("x").in_units("") - given.array("loc").in_units("")) / scale;
            const Array values =
                function(converted(real_numbers(score), dtype::float64), converted(scale, dtype::float64));
            return where(apply(Function::less, {0, scale}), values, std::nan(""));
          }};
}

Array log_of_standard_density(const Array& score) {
  return score * score * -0.5 - std::log(2 * std::numbers::pi) / 2;
}

}  // namespace

Chapter normal_distribution_chapter() {
  using A = const Array&;
  return {"The normal distribution",
          {in_double_precision("erf", "The error function", error_function),
           in_double_precision("erfc", "1 - erf(x), with all its digits where that is small",
                               complementary_error),
           in_double_precision("ndtr", "The probability that a standard normal number is below x",
                               normal_probability),
           of_normal("cdf", "The same for any mean and standard deviation",
                     [](A score, A /*scale*/) { return normal_probability(score, score.type); }),
           of_normal("sf", "The probability that it is above x",
                     [](A score, A /*scale*/) { return normal_probability(0 - score, score.type); }),
           of_normal("pdf", "The density",
                     [](A score, A scale) {
                       return apply(Function::exp, {log_of_standard_density(score)}) / scale;
                     }),
           of_normal("logpdf", "Its logarithm", [](A score, A scale) {
             return log_of_standard_density(score) - apply(Function::log, {scale});
           })}};
}

}  // namespace crunch::language
