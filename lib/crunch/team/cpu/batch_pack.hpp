#pragma once

// Several matrices at once, each in its own element of the SIMD packs. Only host builds include this.

#include <limits>

#include "crunch/team/cpu/pack.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch {

/// The same real number of several matrices.
template <std::floating_point R>
struct BatchPack {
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

  BatchPack() = default;
  CRUNCH_INLINE BatchPack(R value) : values(value - Vector{}) {}

  CRUNCH_INLINE static BatchPack of(Vector values) {
    BatchPack numbers;
    numbers.values = values;
    return numbers;
  }

  CRUNCH_INLINE friend BatchPack operator+(BatchPack a, BatchPack b) { return of(a.values + b.values); }
  CRUNCH_INLINE friend BatchPack operator-(BatchPack a, BatchPack b) { return of(a.values - b.values); }
  CRUNCH_INLINE friend BatchPack operator*(BatchPack a, BatchPack b) { return of(a.values * b.values); }
  CRUNCH_INLINE friend BatchPack operator/(BatchPack a, BatchPack b) { return of(a.values / b.values); }
  CRUNCH_INLINE friend BatchPack operator-(BatchPack a) { return of(-a.values); }
  CRUNCH_INLINE friend Truths operator<(BatchPack a, BatchPack b) { return {a.values < b.values}; }
  CRUNCH_INLINE friend Truths operator<=(BatchPack a, BatchPack b) { return {a.values <= b.values}; }
  CRUNCH_INLINE friend Truths operator==(BatchPack a, BatchPack b) { return {a.values == b.values}; }

  CRUNCH_INLINE friend BatchPack mul_add(BatchPack a, BatchPack b, BatchPack c) {
    return of(mul_add(Pack<R>::of(a.values), Pack<R>::of(b.values), Pack<R>::of(c.values)).values);
  }

  /// `c - a * b`, to the bits of `mul_add(-a, b, c)`.
  CRUNCH_INLINE friend BatchPack mul_sub(BatchPack a, BatchPack b, BatchPack c) {
    return of(mul_sub(Pack<R>::of(a.values), Pack<R>::of(b.values), Pack<R>::of(c.values)).values);
  }
  CRUNCH_INLINE friend Complex<BatchPack> mul_sub(const Complex<BatchPack>& a, const Complex<BatchPack>& b,
                                                  const Complex<BatchPack>& c) {
    return {mul_add(a.im, b.im, mul_sub(a.re, b.re, c.re)), mul_sub(a.im, b.re, mul_sub(a.re, b.im, c.im))};
  }

  CRUNCH_INLINE friend BatchPack choose(Truths truths, BatchPack a, BatchPack b) {
    return of(truths.bits ? a.values : b.values);
  }
  CRUNCH_INLINE friend BatchPack conj(BatchPack a) { return a; }
  CRUNCH_INLINE friend BatchPack max(BatchPack a, BatchPack b) {
    return of(a.values < b.values ? b.values : a.values);
  }
  CRUNCH_INLINE friend BatchPack min(BatchPack a, BatchPack b) {
    return of(b.values < a.values ? b.values : a.values);
  }
  CRUNCH_INLINE friend BatchPack abs(BatchPack a) { return of(Vector(Bits(a.values) & ~Bits(-Vector{}))); }
  CRUNCH_INLINE friend BatchPack inverse_root(BatchPack a) { return 1 / sqrt(a); }

  CRUNCH_INLINE friend BatchPack binade(BatchPack a) {
    return of(Vector(Bits(a.values) & Bits(BatchPack(std::numeric_limits<R>::infinity()).values)));
  }

  CRUNCH_INLINE friend BatchPack sqrt(BatchPack a) {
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

  friend int lowest(const BatchPack& index) {
    R least = index.values[0];
    for (int k = 1; k < width; ++k) least = std::min(least, R{index.values[k]});
    return static_cast<int>(least);
  }

  friend int highest(const BatchPack& index) { return -lowest(-index); }

  friend BatchPack get(const BatchPack* array, const BatchPack& index) {
    BatchPack elements{};
    for (int i = lowest(index), last = highest(index); i <= last; ++i)
      elements = choose(index == i, array[i], elements);
    return elements;
  }

  friend void set_if(const Truths& truths, BatchPack* array, const BatchPack& index, const BatchPack& value) {
    for (int i = lowest(index), last = highest(index); i <= last; ++i)
      array[i] = choose(truths && index == i, value, array[i]);
  }
};

template <class R>
CRUNCH_INLINE Complex<BatchPack<R>> operator*(const Complex<BatchPack<R>>& a, const BatchPack<R>& b) {
  return {a.re * b, a.im * b};
}

/// `T` of several matrices.
template <class T>
using BatchPackOf = std::conditional_t<is_complex<T>, Complex<BatchPack<Real<T>>>, BatchPack<Real<T>>>;

/// As many items of a batch as a pack is wide.
template <class T, int K>
class PackOfItems {
 public:
  using Numbers = BatchPack<Real<T>>;
  static constexpr int width = Numbers::width;

  /// Beyond the batch, the last item is repeated.
  PackOfItems(const Batch<K>& batch, int first) : count_(std::min(width, batch.count - first)) {
    for (int k = 0; k < width; ++k) at_[k] = batch(first + std::min(k, count_ - 1));
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const Offsets<K>& operator[](int k) const { return at_[k]; }

  template <class Load>
  BatchPackOf<T> gather(const Load& load) const {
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
struct BatchRuns {
  using Element = std::remove_const_t<T>;
  using R = Real<Element>;
  using Reals = std::conditional_t<std::is_const_v<T>, const R*, R*>;
  static constexpr int width = Pack<R>::width;
  static constexpr int parts = is_complex<Element> ? 2 : 1;

  std::array<T*, width> starts;
  Index stride;

  /// Sets `to[j]` to element `offset + j * stride` of each run.
  void load(Index offset, int count, BatchPackOf<Element>* to) const {
    auto* const packs = reinterpret_cast<BatchPack<R>*>(to);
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
  void store(Index offset, int count, const BatchPackOf<Element>* from) const {
    const auto* const packs = reinterpret_cast<const BatchPack<R>*>(from);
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
