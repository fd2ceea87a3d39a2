#pragma once

// Each Function for one element, for a GPU's lanes and a CPU's loops alike.

#include <utility>

#include "crunch/arrays/detail/complex_functions.hpp"
#include "crunch/arrays/functions.hpp"

namespace crunch::detail::arrays {

/// To the kernels, a conversion is one more function of one operand.
inline constexpr Function conversion{function_count};

template <class T>
inline constexpr Type type_of{sizeof(Real<T>) == 8, is_complex<T>};

/// Whether `F` takes `Arity` operands of the type `In`, and gives an `Out`.
template <Function F, class In, class Out, int Arity>
inline constexpr bool has_signature =
    F == conversion ? Arity == 1
                    : arity_of(F) == Arity && (takes_complex(F) || !is_complex<In>) &&
                          result_type(F, type_of<In>) == type_of<Out>;

/// Whether it takes a call into the mathematical library, or dozens of instructions.
template <Function F, class In>
inline constexpr bool is_heavy = (F >= Function::exp && F <= Function::tan) || F == Function::angle ||
                                 (F >= Function::power && F <= Function::arctan2) ||
                                 (is_complex<In> && (F == Function::sqrt || F == Function::sign));

/// With the sign of the divisor.
template <class R>
CRUNCH_INLINE R floored_remainder(R a, R b) {
  const R rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(R{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <Function F, std::floating_point R>
CRUNCH_INLINE auto formula(R a, [[maybe_unused]] R b, [[maybe_unused]] R c) {
  if constexpr (F == conversion || F == Function::conj || F == Function::real) return a;
  if constexpr (F == Function::negative) return -a;
  if constexpr (F == Function::imag) return R{0};
  if constexpr (F == Function::abs) return std::abs(a);
  if constexpr (F == Function::abs_squared || F == Function::square) return a * a;
  if constexpr (F == Function::angle) return std::atan2(R{0}, a);
  if constexpr (F == Function::sqrt) return std::sqrt(a);
  if constexpr (F == Function::exp) return std::exp(a);
  if constexpr (F == Function::log) return std::log(a);
  if constexpr (F == Function::log2) return std::log2(a);
  if constexpr (F == Function::log10) return std::log10(a);
  if constexpr (F == Function::sin) return std::sin(a);
  if constexpr (F == Function::cos) return std::cos(a);
  if constexpr (F == Function::tan) return std::tan(a);
  if constexpr (F == Function::sign) return a > 0 ? R{1} : a < 0 ? R{-1} : std::abs(a);
  if constexpr (F == Function::floor) return std::floor(a);
  if constexpr (F == Function::ceil) return std::ceil(a);
  if constexpr (F == Function::isnan) return a != a ? R{1} : R{0};
  if constexpr (F == Function::isfinite) return is_finite(a) ? R{1} : R{0};
  if constexpr (F == Function::add) return a + b;
  if constexpr (F == Function::subtract) return a - b;
  if constexpr (F == Function::multiply) return a * b;
  if constexpr (F == Function::divide) return a / b;
  if constexpr (F == Function::power) return std::pow(a, b);
  if constexpr (F == Function::remainder) return floored_remainder(a, b);
  if constexpr (F == Function::arctan2) return std::atan2(a, b);
  if constexpr (F == Function::hypot) return hypotenuse(Complex<R>{a, b});
  if constexpr (F == Function::minimum) return a < b || a != a ? a : b;
  if constexpr (F == Function::maximum) return a > b || a != a ? a : b;
  if constexpr (F == Function::equal) return a == b ? R{1} : R{0};
  if constexpr (F == Function::not_equal) return a != b ? R{1} : R{0};
  if constexpr (F == Function::less) return a < b ? R{1} : R{0};
  if constexpr (F == Function::less_equal) return a <= b ? R{1} : R{0};
  if constexpr (F == Function::make_complex) return Complex<R>{a, b};
  if constexpr (F == Function::where) return a != 0 ? b : c;
}

template <Function F, class R>
CRUNCH_INLINE auto formula(Complex<R> a, [[maybe_unused]] Complex<R> b, [[maybe_unused]] Complex<R> c) {
  if constexpr (F == conversion) return a;
  if constexpr (F == Function::negative) return Complex<R>{-a.re, -a.im};
  if constexpr (F == Function::conj) return conj(a);
  if constexpr (F == Function::real) return a.re;
  if constexpr (F == Function::imag) return a.im;
  if constexpr (F == Function::abs) return hypotenuse(a);
  if constexpr (F == Function::abs_squared) {
    const R square = norm(a);
    return is_infinite(a.re) || is_infinite(a.im) ? Limits<R>::infinity : square;
  }
  if constexpr (F == Function::angle) return std::atan2(a.im, a.re);
  if constexpr (F == Function::sqrt) return complex_sqrt(a);
  if constexpr (F == Function::square) return a * a;
  if constexpr (F == Function::exp) return complex_exp(a);
  if constexpr (F == Function::log) return complex_log(a);
  if constexpr (F == Function::log2) return complex_log(a) * R{std::numbers::log2e_v<R>};
  if constexpr (F == Function::log10) return complex_log(a) * R{std::numbers::log10e_v<R>};
  if constexpr (F == Function::sin) return complex_sin(a);
  if constexpr (F == Function::cos) return complex_cos(a);
  if constexpr (F == Function::tan) return complex_tan(a);
  if constexpr (F == Function::sign) return complex_sign(a);
  if constexpr (F == Function::isnan) return a.re != a.re || a.im != a.im ? R{1} : R{0};
  if constexpr (F == Function::isfinite) return is_finite(a.re) && is_finite(a.im) ? R{1} : R{0};
  if constexpr (F == Function::add) return a + b;
  if constexpr (F == Function::subtract) return a - b;
  if constexpr (F == Function::multiply) return a * b;
  if constexpr (F == Function::divide) return quotient(a, b);
  if constexpr (F == Function::power) return complex_power(a, b);
  if constexpr (F == Function::equal) return a == b ? R{1} : R{0};
  if constexpr (F == Function::not_equal) return a == b ? R{0} : R{1};
  if constexpr (F == Function::where) {
    const bool is_true = std::abs(a.re) + std::abs(a.im) != 0;
    return Complex<R>{is_true ? b.re : c.re, is_true ? b.im : c.im};
  }
}

template <class In, class Out, int Arity, class Body, int... Number>
CRUNCH_INLINE void with_function(Function function, const Body& body,
                                 std::integer_sequence<int, Number...> /*unused*/) {
  const auto try_one = [&](auto candidate) CRUNCH_INLINED {
    if constexpr (has_signature<decltype(candidate)::value, In, Out, Arity>) {
      if (function == decltype(candidate)::value) {
        body(candidate);
        return true;
      }
    }
    return false;
  };
  (void)(try_one(std::integral_constant<Function, static_cast<Function>(Number)>{}) || ...);
}

/// Calls `body` with `function` as an integral constant. It must have that signature.
template <class In, class Out, int Arity, class Body>
CRUNCH_INLINE void with_function(Function function, const Body& body) {
  with_function<In, Out, Arity>(function, body, std::make_integer_sequence<int, function_count + 1>{});
}

/// Calls `body(In{}, Out{}, arity)` for a signature that some function has, with `arity` as an integral
/// constant.
template <class Body>
void with_signature(Type in, Type out, int arity, const Body& body) {
  with_type(in, [&]<class In>(In) {
    with_type(out, [&]<class Out>(Out) {
      if (arity == 1) body(In{}, Out{}, std::integral_constant<int, 1>{});
      if constexpr (std::is_same_v<Real<In>, Real<Out>>) {
        if (arity == 2) body(In{}, Out{}, std::integral_constant<int, 2>{});
      }
      if constexpr (std::is_same_v<In, Out>) {
        if (arity == 3) body(In{}, Out{}, std::integral_constant<int, 3>{});
      }
    });
  });
}

}  // namespace crunch::detail::arrays
