#include "engine/references/elementwise.hpp"

#include <algorithm>
#include <complex>
#include <stdexcept>

namespace crunch::reference {
namespace {

using LongReal = long double;
using LongComplex = std::complex<LongReal>;

constexpr LongReal long_nan = std::numeric_limits<LongReal>::quiet_NaN();

LongComplex lengthened(c128 value) { return {value.re, value.im}; }

struct Precision {
  double epsilon;
  double least_normal;
  double largest;
};

Precision precision_of(Type type) {
  return with_type(type, []<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    return Precision{Limits::epsilon(), Limits::min(), Limits::max()};
  });
}

/// The functions that the standard library spells alike for real and complex numbers.
template <class T>
LongComplex shared_function(Function function, T a, T b, T c) {
  switch (function) {
    case Function::negative:
      return -a;
    case Function::real:
      return std::real(a);
    case Function::imag:
      return std::imag(a);
    case Function::abs:
      return std::abs(a);
    case Function::abs_squared:
      return std::abs(a) * std::abs(a);
    case Function::angle:
      return std::atan2(std::imag(a), std::real(a));
    case Function::sqrt:
      return std::sqrt(a);
    case Function::square:
      return a * a;
    case Function::exp:
      return std::exp(a);
    case Function::log:
      return std::log(a);
    case Function::log2:
      return std::log(a) / std::log(2.0L);
    case Function::log10:
      return std::log(a) / std::log(10.0L);
    case Function::sin:
      return std::sin(a);
    case Function::cos:
      return std::cos(a);
    case Function::tan:
      return std::tan(a);
    case Function::isnan:
      return std::isnan(std::real(a)) || std::isnan(std::imag(a)) ? 1 : 0;
    case Function::isfinite:
      return std::isfinite(std::real(a)) && std::isfinite(std::imag(a)) ? 1 : 0;
    case Function::add:
      return a + b;
    case Function::subtract:
      return a - b;
    case Function::multiply:
      return a * b;
    case Function::divide:
      return a / b;
    case Function::power:
      return std::pow(a, b);
    case Function::equal:
      return a == b ? 1 : 0;
    case Function::not_equal:
      return a != b ? 1 : 0;
    case Function::where:
      return a != T{} ? b : c;
    default:
      throw std::invalid_argument(std::string(name_of(function)) + " takes no complex numbers");
  }
}

LongComplex real_function(Function function, LongReal a, LongReal b, LongReal c) {
  switch (function) {
    case Function::conj:
      return a;
    case Function::sign:
      return std::isnan(a) ? a : a == 0 ? 0 : std::copysign(1.0L, a);
    case Function::floor:
      return std::floor(a);
    case Function::ceil:
      return std::ceil(a);
    case Function::remainder: {
      const LongReal rest = std::fmod(a, b);
      return rest != 0 && std::signbit(a) != std::signbit(b) ? rest + b : std::copysign(rest, b);
    }
    case Function::arctan2:
      return std::atan2(a, b);
    case Function::hypot:
      return std::hypot(a, b);
    case Function::minimum:
      return std::isunordered(a, b) ? long_nan : std::min(b, a);
    case Function::maximum:
      return std::isunordered(a, b) ? long_nan : std::max(b, a);
    case Function::less:
      return a < b ? 1 : 0;
    case Function::less_equal:
      return a <= b ? 1 : 0;
    case Function::make_complex:
      return {a, b};
    default:
      return shared_function(function, a, b, c);
  }
}

LongComplex complex_function(Function function, LongComplex a, LongComplex b, LongComplex c) {
  if (function == Function::conj) return std::conj(a);
  if (function == Function::sign) return a == 0.0L ? 0 : a / std::abs(a);
  if (function == Function::power && b == 0.0L) return 1;
  if (function == Function::power && a == 0.0L) return b.real() > 0 ? 0 : LongComplex(long_nan, long_nan);
  return shared_function(function, a, b, c);
}

/// Below the least normal number, errors are absolute.
Deviation deviation_of(Type type, double epsilons, LongReal magnitude, c128 actual, c128 exact) {
  const Precision precision = precision_of(type);
  magnitude = std::max<LongReal>(magnitude, precision.least_normal);
  Deviation deviation{.tolerance = epsilons * precision.epsilon, .scale = magnitude * magnitude};
  deviation.add(actual, exact);
  return deviation;
}

/// A value that involves no rounding must be the very same, also where it isn't finite.
Deviation difference_of(c128 actual, c128 exact) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const bool is_same = same(actual.re, exact.re) && same(actual.im, exact.im);
  return {.scale = 1, .squared_error = is_same ? 0.0L : 1.0L, .values = 1};
}

void for_each_term(const ItemArray& terms, int axis, const std::function<void(c128)>& take) {
  constexpr Index piece = 1 << 16;
  Region part = whole(terms.shape);
  for (; part.start[axis] < terms.shape[axis]; part.start[axis] += piece) {
    part.count[axis] = std::min(piece, terms.shape[axis] - part.start[axis]);
    for (const c128 term : terms.values(part)) take(term);
  }
}

}  // namespace

c128 rounded_to(Type type, c128 value) {
  const auto rounded = [&](double part) -> double {
    if (type.is_double) return part;
    // GCC 12 drops the rounding of a vectorised pair.
    const volatile auto single = static_cast<float>(part);
    return single;
  };
  return {rounded(value.re), type.is_complex ? rounded(value.im) : 0};
}

c128 exact_function(Function function, Type type, const Values& operands) {
  const LongComplex a = lengthened(operands.front());
  const LongComplex b = lengthened(operands[operands.size() / 2]);
  const LongComplex c = lengthened(operands.back());
  const LongComplex exact = type.is_complex ? complex_function(function, a, b, c)
                                            : real_function(function, a.real(), b.real(), c.real());
  return rounded_to(result_type(function, type),
                    {static_cast<double>(exact.real()), static_cast<double>(exact.imag())});
}

Deviation check_function(Function function, Type type, const Values& operands, c128 actual) {
  const c128 exact = exact_function(function, type, operands);
  const LongReal magnitude = std::abs(lengthened(exact));
  double epsilons = 8;
  if (type.is_complex && function >= Function::add && function <= Function::power) {
    // NumPy's arithmetic has other infinities than C's, and a product's parts may overflow before it does.
    if (!std::ranges::all_of(operands, Deviation::is_finite) || magnitude > precision_of(type).largest)
      return {};
    if (function == Function::power && lengthened(operands[0]) != 0.0L) {
      // An error in b log a is a relative one in the power.
      const LongReal logarithm = std::abs(std::log(lengthened(operands[0])));
      epsilons *= static_cast<double>(1 + std::abs(lengthened(operands[1])) * (1 + logarithm));
      if (epsilons * precision_of(type).epsilon > 1) return {};
    }
  }
  return deviation_of(type, epsilons, Deviation::is_finite(exact) ? magnitude : 0, actual, exact);
}

Deviation check_conversion(Type to, c128 operand, c128 actual) {
  return difference_of(actual, rounded_to(to, operand));
}

Deviation check_reduction(const ReduceOptions& options, const ItemArray& terms, int axis, c128 actual) {
  if (options.to == ReduceTo::sum) {
    LongComplex sum = 0;
    LongReal magnitudes = 0;
    for_each_term(terms, axis, [&](c128 term) {
      sum += lengthened(term);
      magnitudes += std::abs(term.re) + std::abs(term.im);
    });
    // Some order of the terms may overflow.
    if (!(magnitudes < precision_of(options.type).largest)) return {};
    return deviation_of(options.type, 64, magnitudes, actual,
                        {static_cast<double>(sum.real()), static_cast<double>(sum.imag())});
  }
  const bool is_max = options.to == ReduceTo::max || options.to == ReduceTo::argmax;
  double best = 0;
  Index best_place = -1;
  Index place = 0;
  for_each_term(terms, axis, [&](c128 term) {
    const bool is_better = std::isnan(term.re) || (is_max ? term.re > best : term.re < best);
    if (best_place < 0 || (is_better && !std::isnan(best))) {
      best = term.re;
      best_place = place;
    }
    ++place;
  });
  return difference_of(actual, {options.finds_place() ? static_cast<double>(best_place) : best, 0});
}

}  // namespace crunch::reference
