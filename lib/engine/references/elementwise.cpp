#include "engine/references/elementwise.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <stdexcept>

#include "engine/references/integer_functions.hpp"

namespace crunch::reference {
namespace {

using LongReal = long double;
using LongComplex = std::complex<LongReal>;

constexpr LongReal long_nan = std::numeric_limits<LongReal>::quiet_NaN();

LongComplex lengthened(c128 value) { return {value.re, value.im}; }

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
    case Function::arcsin:
      return std::asin(a);
    case Function::arccos:
      return std::acos(a);
    case Function::arctan:
      return std::atan(a);
    case Function::sinh:
      return std::sinh(a);
    case Function::cosh:
      return std::cosh(a);
    case Function::tanh:
      return std::tanh(a);
    case Function::arcsinh:
      return std::asinh(a);
    case Function::arccosh:
      return std::acosh(a);
    case Function::arctanh:
      return std::atanh(a);
    case Function::rint:
      return {std::rint(std::real(a)), std::rint(std::imag(a))};
    case Function::isinf:
      return std::isinf(std::real(a)) || std::isinf(std::imag(a)) ? 1 : 0;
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

LongReal floor_remainder(LongReal a, LongReal b) {
  const LongReal rest = std::fmod(a, b);
  return rest != 0 && std::signbit(a) != std::signbit(b) ? rest + b : std::copysign(rest, b);
}

LongReal floor_quotient(LongReal a, LongReal b) {
  if (b == 0) return a / b;
  const LongReal rest = std::fmod(a, b);
  const bool rounds_down = rest != 0 && std::signbit(a) != std::signbit(b);
  const LongReal quotient = std::round((a - rest) / b) - (rounds_down ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0L, a / b) : quotient;
}

LongComplex real_function(Function function, LongReal a, LongReal b, LongReal c) {
  switch (function) {
    case Function::add:
    case Function::subtract:
    case Function::multiply:
    case Function::divide:
    case Function::sqrt:
      // Double precision rounds these correctly, and going through long double would round them twice.
      return shared_function<double>(function, static_cast<double>(a), static_cast<double>(b), 0);
    case Function::signbit:
      return std::signbit(a) ? 1 : 0;
    case Function::trunc:
      return std::trunc(a);
    case Function::cbrt:
      return std::cbrt(a);
    case Function::exp2:
      return std::exp2(a);
    case Function::expm1:
      return std::expm1(a);
    case Function::log1p:
      return std::log1p(a);
    case Function::floor_divide:
      return floor_quotient(a, b);
    case Function::fmod:
      return std::fmod(a, b);
    case Function::fmin:
      return std::fmin(a, b);
    case Function::fmax:
      return std::fmax(a, b);
    case Function::copysign:
      return std::copysign(a, b);
    case Function::logaddexp:
      return a == b ? a + std::numbers::ln2_v<LongReal>
                    : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
    case Function::conj:
      return a;
    case Function::sign:
      return std::isnan(a) ? a : a == 0 ? 0 : std::copysign(1.0L, a);
    case Function::floor:
      return std::floor(a);
    case Function::ceil:
      return std::ceil(a);
    case Function::remainder:
      return floor_remainder(a, b);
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

/// Near zero, these two must not form 1 + z or exp(z), which would round z away.
LongComplex complex_log1p(LongComplex z) {
  if (!(std::abs(z) < 0.5L)) return std::log(1.0L + z);
  return {std::log1p(z.real() * (2 + z.real()) + z.imag() * z.imag()) / 2,
          std::atan2(z.imag(), 1 + z.real())};
}

LongComplex complex_expm1(LongComplex z) {
  if (!(std::abs(z.real()) < 1)) return std::exp(z) - 1.0L;
  const LongReal half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

LongComplex complex_function(Function function, LongComplex a, LongComplex b, LongComplex c) {
  if (function == Function::conj) return std::conj(a);
  if (function == Function::exp2) return std::exp(a * std::numbers::ln2_v<LongReal>);
  if (function == Function::expm1) return complex_expm1(a);
  if (function == Function::log1p) return complex_log1p(a);
  if (function == Function::sign) return a == 0.0L ? 0 : a / std::abs(a);
  if (function == Function::power && b == 0.0L) return 1;
  if (function == Function::power && a == 0.0L) return b.real() > 0 ? 0 : LongComplex(long_nan, long_nan);
  return shared_function(function, a, b, c);
}

c128 next_after(Type type, double from, double to) {
  return {type.is_double ? std::nextafter(from, to)
                         : std::nextafter(static_cast<float>(from), static_cast<float>(to)),
          0};
}

/// Machines differ on a floating value whose whole part the integer `to` doesn't hold.
bool is_portable_conversion(Type from, Type to, c128 value) {
  if (!from.is_floating() || !to.is_integer()) return true;
  return std::abs(value.re) < 0x1p64 && is_in_range(to, static_cast<Integer>(value.re));
}

c128 converted(Type from, Type to, c128 value) {
  if (to.is_boolean()) return {value.re != 0 || value.im != 0 ? 1.0 : 0.0, 0};
  if (from.is_floating()) return rounded_to(to, to.is_floating() ? value : c128{value.re, 0});
  if (!to.is_floating()) return rounded_to(to, value);
  // In one step, since going through double precision would round twice.
  const Integer integer = graph::integer_in(value);
  return {to.is_double ? static_cast<double>(integer) : static_cast<float>(integer), 0};
}

}  // namespace

Precision precision_of(Type type) {
  return with_type(type, []<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    return Precision{Limits::epsilon(), Limits::min(), Limits::max()};
  });
}

Deviation deviation_of(Type type, double epsilons, long double magnitude, c128 actual, c128 exact) {
  const Precision precision = precision_of(type);
  magnitude = std::max<LongReal>(magnitude, precision.least_normal);
  Deviation deviation{.tolerance = epsilons * precision.epsilon, .scale = magnitude * magnitude};
  deviation.add(actual, exact);
  return deviation;
}

Deviation difference_of(c128 actual, c128 exact) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const bool is_same = same(actual.re, exact.re) && same(actual.im, exact.im);
  return {.scale = 1, .squared_error = is_same ? 0.0L : 1.0L, .values = 1};
}

c128 rounded_to(Type type, c128 value) {
  if (!type.is_floating()) {
    // Larger values, and NaN, become the least int64 on x86.
    const Integer whole = std::abs(value.re) <= 0x1p64 ? graph::integer_in(value) : least_of(dtype::int64);
    return graph::value_of_integer(wrapped_to(type, whole));
  }
  const auto rounded = [&](double part) -> double {
    if (type.is_double) return part;
    // GCC 12 drops the rounding of a vectorised pair.
    const volatile auto single = static_cast<float>(part);
    return single;
  };
  return {rounded(value.re), type.is_complex ? rounded(value.im) : 0};
}

c128 exact_function(Function function, Type type, const Values& operands) {
  if (!type.is_floating()) {
    const Integer result = integer_function(function, type, graph::integer_in(operands.front()),
                                            graph::integer_in(operands[operands.size() / 2]),
                                            graph::integer_in(operands.back()));
    return graph::value_of_integer(wrapped_to(value_type(function, type), result));
  }
  if (function == Function::nextafter) return next_after(type, operands[0].re, operands[1].re);
  const LongComplex a = lengthened(operands.front());
  const LongComplex b = lengthened(operands[operands.size() / 2]);
  const LongComplex c = lengthened(operands.back());
  const LongComplex exact = type.is_complex ? complex_function(function, a, b, c)
                                            : real_function(function, a.real(), b.real(), c.real());
  return rounded_to(value_type(function, type),
                    {static_cast<double>(exact.real()), static_cast<double>(exact.imag())});
}

Deviation check_function(Function function, Type type, const Values& operands, c128 actual) {
  const c128 exact = exact_function(function, type, operands);
  if (!value_type(function, type).is_floating() || function == Function::nextafter)
    return difference_of(actual, exact);
  LongReal magnitude = std::abs(lengthened(exact));
  double epsilons = 8;
  // The logarithm that it adds may cancel the greater operand.
  if (function == Function::logaddexp) magnitude += std::abs(std::max(operands[0].re, operands[1].re));
  // An error in z log 2 is a relative one in the power.
  if (type.is_complex && function == Function::exp2 && Deviation::is_finite(operands[0]))
    epsilons *= 1 + std::abs(operands[0].re) + std::abs(operands[0].im);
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

c128 value_of_constant(const Chain::Step& step) {
  if (const auto* const number = std::get_if<c128>(&step.constant.value))
    return converted(dtype::complex128, step.type, *number);
  const auto* const is_signed = std::get_if<std::int64_t>(&step.constant.value);
  const Integer integer =
      is_signed != nullptr ? Integer{*is_signed} : std::get<std::uint64_t>(step.constant.value);
  return converted(dtype::int64, step.type, graph::value_of_integer(integer));
}

c128 value_of_step(const Chain& chain, const Chain::Step& step, const Values& arguments) {
  if (step.kind == Chain::Kind::constant) return value_of_constant(step);
  const Type type = chain.type_of(step.arguments.back());
  if (step.kind == Chain::Kind::conversion) return converted(type, step.type, arguments[0]);
  if (step.function == Function::where) return arguments[arguments[0] == c128{} ? 2 : 1];
  return exact_function(step.function, type, arguments);
}

Deviation check_step(const Chain& chain, const Chain::Step& step, const Values& arguments, c128 actual) {
  const Type type = chain.type_of(step.arguments.back());
  const bool is_conversion = step.kind == Chain::Kind::conversion;
  if (is_conversion && !is_portable_conversion(type, step.type, arguments[0])) return {};
  if (is_conversion || step.function == Function::where)
    return difference_of(actual, value_of_step(chain, step, arguments));
  return check_function(step.function, type, arguments, actual);
}

}  // namespace crunch::reference
