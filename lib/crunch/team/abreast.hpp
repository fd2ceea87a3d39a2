#pragma once

// Several matrices at once, each in its own element of the SIMD packs. Only host builds include this.

#include <limits>

#include "crunch/team/batch.hpp"
#include "crunch/team/pack.hpp"

namespace crunch {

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

  /// `c - a * b`, to the bits of `mul_add(-a, b, c)`.
  CRUNCH_INLINE friend Abreast mul_sub(Abreast a, Abreast b, Abreast c) {
    return of(mul_sub(Pack<R>::of(a.values), Pack<R>::of(b.values), Pack<R>::of(c.values)).values);
  }
  CRUNCH_INLINE friend Complex<Abreast> mul_sub(const Complex<Abreast>& a, const Complex<Abreast>& b,
                                                const Complex<Abreast>& c) {
    return {mul_add(a.im, b.im, mul_sub(a.re, b.re, c.re)), mul_sub(a.im, b.re, mul_sub(a.re, b.im, c.im))};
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
    return of(Vector(Bits(a.values) & Bits(Abreast(std::numeric_limits<R>::infinity()).values)));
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

/// As many items of a batch as a pack is wide.
template <class T, int K>
class PackOfItems {
 public:
  using Numbers = Abreast<Real<T>>;
  static constexpr int width = Numbers::width;

  /// Beyond the batch, the last item is repeated.
  PackOfItems(const Batch<K>& batch, int first) : count_(std::min(width, batch.count - first)) {
    for (int k = 0; k < width; ++k) at_[k] = batch(first + std::min(k, count_ - 1));
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const Offsets<K>& operator[](int k) const { return at_[k]; }

  template <class Load>
  AbreastOf<T> gather(const Load& load) const {
    T elements[width];
    for (int k = 0; k < width; ++k) elements[k] = load(at_[k]);
    const auto* const reals = reinterpret_cast<const Real<T>*>(elements);
    if constexpr (is_complex<T>) {
      const auto parts = load_pairs(reals);
      return {Numbers::of(parts.re.values), Numbers::of(parts.im.values)};
    } else {
      return Numbers::of(Pack<T>::load(reals).values);
    }
  }

  template <class Store, class... Values>
  void scatter(const Store& store, const Values&... values) const {
    for (int k = 0; k < count_; ++k) store(at_[k], own(values, k)...);
  }

  /// What item `k` has of a value.
  static int own(int index, int /*k*/) { return index; }
  static Real<T> own(const Numbers& numbers, int k) { return numbers.values[k]; }
  static bool own(const typename Numbers::Truths& truths, int k) { return truths.bits[k] != 0; }
  static Complex<Real<T>> own(const Complex<Numbers>& numbers, int k) {
    return {own(numbers.re, k), own(numbers.im, k)};
  }

 private:
  int count_;
  Offsets<K> at_[width];
};

/// One run of elements for each place of a pack. Contiguous ones are moved in squares, which are transposed
/// in registers.
template <class T>
struct RunsAbreast {
  using Element = std::remove_const_t<T>;
  using R = Real<Element>;
  using Reals = std::conditional_t<std::is_const_v<T>, const R*, R*>;
  static constexpr int width = Pack<R>::width;
  static constexpr int parts = is_complex<Element> ? 2 : 1;

  std::array<T*, width> starts;
  Index stride;

  /// Sets `to[j]` to element `offset + j * stride` of each run.
  void load(Index offset, int count, AbreastOf<Element>* to) const {
    auto* const packs = reinterpret_cast<Abreast<R>*>(to);
    if (stride != 1) {
      for (int j = 0; j < parts * count; ++j) {
        for (int k = 0; k < width; ++k) packs[j].values[k] = reals(k, offset + j / parts * stride)[j % parts];
      }
      return;
    }
    for (int first = 0; first < parts * count; first += width) {
      const int size = std::min(width, parts * count - first);
      Pack<R> square[width];
      CRUNCH_UNROLL
      for (int k = 0; k < width; ++k) square[k] = Pack<R>::load(reals(k, offset) + first, size);
      transpose(square);
      CRUNCH_UNROLL
      for (int j = 0; j < width; ++j) {
        if (j < size) packs[first + j].values = square[j].values;
      }
    }
  }

  /// The reverse. Places that have the same run must have the same values.
  void store(Index offset, int count, const AbreastOf<Element>* from) const {
    const auto* const packs = reinterpret_cast<const Abreast<R>*>(from);
    if (stride != 1) {
      for (int j = 0; j < parts * count; ++j) {
        for (int k = 0; k < width; ++k) reals(k, offset + j / parts * stride)[j % parts] = packs[j].values[k];
      }
      return;
    }
    for (int first = 0; first < parts * count; first += width) {
      const int size = std::min(width, parts * count - first);
      Pack<R> square[width];
      CRUNCH_UNROLL
      for (int j = 0; j < width; ++j) square[j].values = packs[first + std::min(j, size - 1)].values;
      transpose(square);
      CRUNCH_UNROLL
      for (int k = 0; k < width; ++k) square[k].store(reals(k, offset) + first, size);
    }
  }

 private:
  [[nodiscard]] CRUNCH_INLINE Reals reals(int k, Index offset) const {
    return reinterpret_cast<Reals>(starts[k] + offset);
  }
};

}  // namespace crunch
