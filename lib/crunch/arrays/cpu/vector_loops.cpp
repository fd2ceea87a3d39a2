// The transcendental functions of a CPU, a vector at a time. An element for which that isn't right, such as
// one whose square overflows, then gets the plain formula. Only its own value decides that.

#include <cstring>

#include "crunch/arrays/cpu/loops.hpp"
#include "crunch/arrays/cpu/sleef.hpp"
#include "crunch/arrays/detail/formulas.hpp"

namespace crunch::detail::arrays {
namespace {

/// The elements of one vector, whose real and imaginary parts lie apart.
template <class T>
struct Run {
  using R = Real<T>;
  static constexpr int size = sleef::lanes<R>;

  sleef::Vector<R> re{};
  sleef::Vector<R> im{};

  CRUNCH_INLINE static Run at(const void* array, int first) {
    const auto* const parts = reinterpret_cast<const R*>(static_cast<const T*>(array) + first);
    Run run;
    std::memcpy(&run.re, parts, sizeof(run.re));
    if constexpr (is_complex<T>) {
      R pairs[2][size];
      for (int i = 0; i < size; ++i) {
        pairs[0][i] = parts[2 * i];
        pairs[1][i] = parts[2 * i + 1];
      }
      std::memcpy(&run, pairs, sizeof(run));
    }
    return run;
  }

  CRUNCH_INLINE void store(void* array, int first) const {
    auto* const parts = reinterpret_cast<R*>(static_cast<T*>(array) + first);
    if constexpr (is_complex<T>) {
      R pairs[2][size];
      std::memcpy(pairs, this, sizeof(pairs));
      for (int i = 0; i < size; ++i) {
        parts[2 * i] = pairs[0][i];
        parts[2 * i + 1] = pairs[1][i];
      }
    } else {
      std::memcpy(parts, &re, sizeof(re));
    }
  }

  CRUNCH_INLINE T operator[](int i) const { return scalar_cast<T>(Complex<R>{re[i], im[i]}); }
};

template <class V>
CRUNCH_INLINE V magnitudes_of(V a) {
  return a < 0 ? -a : a;
}

template <Function F, class V>
CRUNCH_INLINE V real_vector(V a, [[maybe_unused]] V b) {
  if constexpr (F == Function::cbrt) return sleef::cbrt(a);
  if constexpr (F == Function::exp) return sleef::exp(a);
  if constexpr (F == Function::exp2) return sleef::exp2(a);
  if constexpr (F == Function::expm1) return sleef::expm1(a);
  if constexpr (F == Function::log) return sleef::log(a);
  if constexpr (F == Function::log2) return sleef::log2(a);
  if constexpr (F == Function::log10) return sleef::log10(a);
  if constexpr (F == Function::log1p) return sleef::log1p(a);
  if constexpr (F == Function::sin) return sleef::sin(a);
  if constexpr (F == Function::cos) return sleef::cos(a);
  if constexpr (F == Function::tan) return sleef::tan(a);
  if constexpr (F == Function::arcsin) return sleef::asin(a);
  if constexpr (F == Function::arccos) return sleef::acos(a);
  if constexpr (F == Function::arctan) return sleef::atan(a);
  if constexpr (F == Function::sinh) return sleef::sinh(a);
  if constexpr (F == Function::cosh) return sleef::cosh(a);
  if constexpr (F == Function::tanh) return sleef::tanh(a);
  if constexpr (F == Function::arcsinh) return sleef::asinh(a);
  if constexpr (F == Function::arccosh) return sleef::acosh(a);
  if constexpr (F == Function::arctanh) return sleef::atanh(a);
  if constexpr (F == Function::arctan2) return sleef::atan2(a, b);
  if constexpr (F == Function::power) return sleef::pow(a, b);
  if constexpr (F == Function::logaddexp)
    return (a > b ? a : b) + sleef::log1p(sleef::exp(-magnitudes_of(a - b)));
}

template <class R>
CRUNCH_INLINE Run<Complex<R>> vector_log(const Run<Complex<R>>& z) {
  using V = sleef::Vector<R>;
  // As in `complex_log`.
  const V x = magnitudes_of(z.re);
  const V y = magnitudes_of(z.im);
  const V major = x > y ? x : y;
  const V minor = x > y ? y : x;
  const V square = x * x + y * y;
  const V near = sleef::log1p((major - 1) * (major + 1) + minor * minor);
  const V far = sleef::log(square);
  return {((square > R{0.5}) & (square < 2) ? near : far) / 2, sleef::atan2(z.im, z.re)};
}

/// Whether the imaginary part is the one that makes it grow, as in a sine.
template <Function F>
constexpr bool is_circular = F == Function::sin || F == Function::cos || F == Function::tan;

template <Function F, class R>
CRUNCH_INLINE Run<Complex<R>> complex_vector(const Run<Complex<R>>& z) {
  using V = sleef::Vector<R>;
  if constexpr (F == Function::log || F == Function::log2 || F == Function::log10) {
    constexpr R factor = F == Function::log    ? 1
                         : F == Function::log2 ? std::numbers::log2e_v<R>
                                               : std::numbers::log10e_v<R>;
    const auto [re, im] = vector_log(z);
    return {re * factor, im * factor};
  } else {
    const auto phasor = sleef::sincos(is_circular<F> ? z.re : z.im);
    const V sin = phasor.x;
    const V cos = phasor.y;
    const V height = is_circular<F> ? z.im : z.re;
    const V even = F == Function::exp ? V(sleef::exp(height)) : V(sleef::cosh(height));
    const V odd = F == Function::exp ? even : V(sleef::sinh(height));
    if (F == Function::exp || F == Function::cosh) return {cos * even, sin * odd};
    if (F == Function::cos) return {cos * even, -sin * odd};
    if (F == Function::sin) return {sin * even, cos * odd};
    if (F == Function::sinh) return {cos * odd, sin * even};
    // As in `complex_tan`.
    const V divisor = cos * cos + odd * odd;
    if (F == Function::tan) return {sin * cos / divisor, odd * even / divisor};
    return {odd * even / divisor, sin * cos / divisor};
  }
}

/// The arguments for which a vector's result is right.
template <Function F, class T>
struct Domain {
  using R = Real<T>;
  static constexpr bool is_whole =
      !is_complex<T> && (F == Function::exp || F == Function::log || is_circular<F> || F == Function::tanh);
  static constexpr bool grows = F == Function::exp || F == Function::expm1 || is_circular<F> ||
                                (F >= Function::sinh && F <= Function::tanh);

  CRUNCH_INLINE static auto holds(const Run<T>& a, const Run<T>& b) {
    // SLEEF squares or divides arguments, and some results overflow a little early.
    const auto is_moderate = [](auto part) {
      return (part == 0) | ((magnitudes_of(part) < Limits<R>::squarable) &
                            (magnitudes_of(part) > 1 / Limits<R>::squarable));
    };
    const auto is_ordinary = is_moderate(a.re) & is_moderate(is_complex<T> ? a.im : b.re);
    constexpr R highest = F == Function::tan || F == Function::tanh ? 20 : Limits<R>::exponent - 1;
    return grows ? is_ordinary & (magnitudes_of(is_circular<F> ? a.im : a.re) < highest) : is_ordinary;
  }
};

template <Function F, class In, class Out>
void vector_loop(const void* first, const void* second, const void* /*condition*/, void* result,
                 int granules) {
  for (int i = 0; i < granules * loop_granule; i += Run<In>::size) {
    const auto a = Run<In>::at(first, i);
    const auto b = Run<In>::at(arity_of(F) > 1 ? second : first, i);
    if constexpr (!is_complex<In>) {
      Run<Out>{real_vector<F>(a.re, b.re)}.store(result, i);
    } else if constexpr (F == Function::angle) {
      Run<Out>{sleef::atan2(a.im, a.re)}.store(result, i);
    } else {
      complex_vector<F>(a).store(result, i);
    }
    if constexpr (!Domain<F, In>::is_whole) {
      const auto is_wrong = ~Domain<F, In>::holds(a, b);
      constexpr decltype(is_wrong) none{};
      if (std::memcmp(&is_wrong, &none, sizeof(none)) == 0) continue;
      for (int lane = 0; lane < Run<In>::size; ++lane) {
        if (is_wrong[lane] != 0) static_cast<Out*>(result)[i + lane] = formula<F>(a[lane], b[lane]);
      }
    }
  }
}

template <class In, Function... F>
Loop vector_loop_among(Function function) {
  Loop found = nullptr;
  ((found =
        function == F ? vector_loop<F, In, std::conditional_t<F == Function::angle, Real<In>, In>> : found),
   ...);
  return found;
}

}  // namespace

Loop vector_loop_of(const Operation& operation) {
  using enum Function;
  if (!operation.in.is_floating()) return nullptr;
  return with_type(operation.in, [&]<class T>(T) {
    if constexpr (is_complex<T>) {
      return vector_loop_among<T, angle, exp, log, log2, log10, sin, cos, tan, sinh, cosh, tanh>(
          operation.function);
    } else {
      return vector_loop_among<T, cbrt, exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan, arcsin,
                               arccos, arctan, sinh, cosh, tanh, arcsinh, arccosh, arctanh, arctan2, power,
                               logaddexp>(operation.function);
    }
  });
}

}  // namespace crunch::detail::arrays
