#pragma once

// What numbers.hpp offers for a scalar, for a SIMD pack. Only host builds include this.

#include "crunch/eigen/numbers.hpp"
#include "crunch/team/pack.hpp"

namespace crunch::eigen {

/// The same real number of several matrices.
template <std::floating_point R>
struct Abreast {
  using Scalar = R;
  using Vector = typename Pack<R>::Vector;
  using Bits = decltype(Vector{} < Vector{});
  static constexpr int width = Pack<R>::width;

  struct Truths {
    Bits bits;

    CRUNCH_INLINE friend Truths operator&&(Truths a, Truths b) { return {a.bits & b.bits}; }
    CRUNCH_INLINE friend Truths operator||(Truths a, Truths b) { return {a.bits | b.bits}; }
    CRUNCH_INLINE friend Truths operator!(Truths a) { return {~a.bits}; }

    CRUNCH_INLINE friend bool any_of(Truths a) {
      constexpr Bits none{};
      return std::memcmp(&a.bits, &none, sizeof(Bits)) != 0;
    }
  };

  Vector values;

  Abreast() = default;
  CRUNCH_INLINE Abreast(R value) : values(value - Vector{}) {}

  CRUNCH_INLINE static Abreast of(Vector values) {
    Abreast numbers;
    numbers.values = values;
    return numbers;
  }

  CRUNCH_INLINE friend Abreast operator+(Abreast a, Abreast b) { return of(a.values + b.values); }
  CRUNCH_INLINE friend Abreast operator-(Abreast a, Abreast b) { return of(a.values - b.values); }
  CRUNCH_INLINE friend Abreast operator*(Abreast a, Abreast b) { return of(a.values * b.values); }
  CRUNCH_INLINE friend Abreast operator/(Abreast a, Abreast b) { return of(a.values / b.values); }
  CRUNCH_INLINE friend Abreast operator-(Abreast a) { return of(-a.values); }
  CRUNCH_INLINE friend Truths operator<(Abreast a, Abreast b) { return {a.values < b.values}; }
  CRUNCH_INLINE friend Truths operator<=(Abreast a, Abreast b) { return {a.values <= b.values}; }
  CRUNCH_INLINE friend Truths operator==(Abreast a, Abreast b) { return {a.values == b.values}; }

  CRUNCH_INLINE friend Abreast mul_add(Abreast a, Abreast b, Abreast c) {
    return of(mul_add(Pack<R>::of(a.values), Pack<R>::of(b.values), Pack<R>::of(c.values)).values);
  }

  CRUNCH_INLINE friend Abreast choose(Truths truths, Abreast a, Abreast b) {
    return of(truths.bits ? a.values : b.values);
  }
  CRUNCH_INLINE friend Abreast conj(Abreast a) { return a; }
  CRUNCH_INLINE friend Abreast max(Abreast a, Abreast b) {
    return of(a.values < b.values ? b.values : a.values);
  }
  CRUNCH_INLINE friend Abreast min(Abreast a, Abreast b) {
    return of(b.values < a.values ? b.values : a.values);
  }
  CRUNCH_INLINE friend Abreast abs(Abreast a) { return of(Vector(Bits(a.values) & ~Bits(-Vector{}))); }
  CRUNCH_INLINE friend Abreast inverse_root(Abreast a) { return 1 / sqrt(a); }

  CRUNCH_INLINE friend Abreast binade(Abreast a) {
    return of(Vector(Bits(a.values) & Bits(Abreast(Limits<R>::infinity()).values)));
  }

  CRUNCH_INLINE friend Abreast sqrt(Abreast a) {
#if defined(__AVX512F__)
    if constexpr (sizeof(R) == 4) return of(_mm512_maskz_sqrt_ps(0xFFFF, a.values));
    if constexpr (sizeof(R) == 8) return of(_mm512_maskz_sqrt_pd(0xFF, a.values));
#elif defined(__AVX__)
    if constexpr (sizeof(R) == 4) return of(_mm256_sqrt_ps(a.values));
    if constexpr (sizeof(R) == 8) return of(_mm256_sqrt_pd(a.values));
#else
    for (int k = 0; k < width; ++k) a.values[k] = std::sqrt(a.values[k]);
    return a;
#endif
  }

  friend int lowest(const Abreast& index) {
    R least = index.values[0];
    for (int k = 1; k < width; ++k) least = std::min(least, R{index.values[k]});
    return static_cast<int>(least);
  }

  friend int highest(const Abreast& index) { return -lowest(-index); }

  friend Abreast get(const Abreast* array, const Abreast& index) {
    Abreast elements{};
    for (int i = lowest(index), last = highest(index); i <= last; ++i)
      elements = choose(index == i, array[i], elements);
    return elements;
  }

  friend void set_if(const Truths& truths, Abreast* array, const Abreast& index, const Abreast& value) {
    for (int i = lowest(index), last = highest(index); i <= last; ++i)
      array[i] = choose(truths && index == i, value, array[i]);
  }
};

template <class R>
CRUNCH_INLINE Complex<Abreast<R>> operator*(const Complex<Abreast<R>>& a, const Abreast<R>& b) {
  return {a.re * b, a.im * b};
}

/// `T` of several matrices.
template <class T>
using AbreastOf = std::conditional_t<is_complex<T>, Complex<Abreast<Real<T>>>, Abreast<Real<T>>>;

}  // namespace crunch::eigen
