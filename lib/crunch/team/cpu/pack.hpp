#pragma once

// SIMD packs for the CPU kernels. GPU compilers reject vector types, so only host builds include this.

#include <array>
#include <cstring>
#include <utility>

#include "crunch/core/scalar.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"

#if defined(__AVX__)
#include <immintrin.h>
#endif

namespace crunch {

/// One vector register of reals. It stands in for a scalar in the butterflies and micro-kernels.
template <std::floating_point R>
struct Pack {
  static constexpr int width = pack_bytes / sizeof(R);
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type.
  typedef R Vector __attribute__((vector_size(pack_bytes)));

  Vector values;

  Pack() = default;
  CRUNCH_INLINE explicit Pack(R value) : values(value - Vector{}) {}

  CRUNCH_INLINE static Pack of(Vector values) {
    Pack pack;
    pack.values = values;
    return pack;
  }

  CRUNCH_INLINE static Pack load(const R* from) {
    Pack pack;
    std::memcpy(&pack.values, from, pack_bytes);
    return pack;
  }
  /// The first `count` elements, and zeros. It reads no memory beyond them.
  CRUNCH_INLINE static Pack load(const R* from, int count) {
    // Masked loads don't set the processor's own prefetcher going.
    constexpr int bytes_ahead = 4096;
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + bytes_ahead));
#if defined(__AVX512F__)
    if constexpr (sizeof(R) == 4) return of(_mm512_maskz_loadu_ps((1U << count) - 1, from));
    if constexpr (sizeof(R) == 8) return of(_mm512_maskz_loadu_pd((1U << count) - 1, from));
#elif defined(__AVX__)
    static constexpr std::array<std::int32_t, 16> masks{-1, -1, -1, -1, -1, -1, -1, -1};
    const __m256i mask =
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(masks.end() - 8 - count * sizeof(R) / 4));
    if constexpr (sizeof(R) == 4) return of(_mm256_maskload_ps(from, mask));
    if constexpr (sizeof(R) == 8) return of(_mm256_maskload_pd(from, mask));
#else
    if (count == width) return load(from);
    Pack pack(R{});
    for (int i = 0; i < count; ++i) pack.values[i] = from[i];
    return pack;
#endif
  }
  CRUNCH_INLINE void store(R* to) const { std::memcpy(to, &values, pack_bytes); }
  /// The first `count` elements.
  CRUNCH_INLINE void store(R* to, int count) const {
#if defined(__AVX512F__)
    if constexpr (sizeof(R) == 4) _mm512_mask_storeu_ps(to, (1U << count) - 1, values);
    if constexpr (sizeof(R) == 8) _mm512_mask_storeu_pd(to, (1U << count) - 1, values);
#else
    // AVX's masked stores are very slow on AMD's processors.
    if (count == width) return store(to);
    const auto* from = reinterpret_cast<const R*>(&values);
    CRUNCH_UNROLL
    for (int size = width / 2; size > 0; size /= 2) {
      if ((count & size) == 0) continue;
      std::memcpy(to, from, size * sizeof(R));
      to += size;
      from += size;
    }
#endif
  }

  CRUNCH_INLINE friend Pack operator+(Pack a, Pack b) { return of(a.values + b.values); }
  CRUNCH_INLINE friend Pack operator-(Pack a, Pack b) { return of(a.values - b.values); }
  CRUNCH_INLINE friend Pack operator*(Pack a, Pack b) { return of(a.values * b.values); }
  CRUNCH_INLINE friend Pack operator-(Pack a) { return of(-a.values); }

  CRUNCH_INLINE friend Pack mul_add(Pack a, Pack b, Pack c) {
#if defined(__AVX512F__)
    if constexpr (sizeof(R) == 4) return of(_mm512_fmadd_ps(a.values, b.values, c.values));
    if constexpr (sizeof(R) == 8) return of(_mm512_fmadd_pd(a.values, b.values, c.values));
#elif defined(__FMA__)
    if constexpr (sizeof(R) == 4) return of(_mm256_fmadd_ps(a.values, b.values, c.values));
    if constexpr (sizeof(R) == 8) return of(_mm256_fmadd_pd(a.values, b.values, c.values));
#elif defined(__FP_FAST_FMA)
    for (int i = 0; i < width; ++i) c.values[i] = crunch::mul_add(a.values[i], b.values[i], c.values[i]);
    return c;
#else
    return a * b + c;
#endif
  }

  /// `c - a * b`. GCC would spend a register on the negative of `a`.
  CRUNCH_INLINE friend Pack mul_sub(Pack a, Pack b, Pack c) {
#if defined(__AVX512F__)
    if constexpr (sizeof(R) == 4) return of(_mm512_fnmadd_ps(a.values, b.values, c.values));
    if constexpr (sizeof(R) == 8) return of(_mm512_fnmadd_pd(a.values, b.values, c.values));
#elif defined(__FMA__)
    if constexpr (sizeof(R) == 4) return of(_mm256_fnmadd_ps(a.values, b.values, c.values));
    if constexpr (sizeof(R) == 8) return of(_mm256_fnmadd_pd(a.values, b.values, c.values));
#else
    return mul_add(-a, b, c);
#endif
  }
};

namespace detail {

template <class R, int... I>
CRUNCH_INLINE Complex<Pack<R>> unzip(Pack<R> low, Pack<R> high, std::integer_sequence<int, I...> /*unused*/) {
  return {Pack<R>::of(__builtin_shufflevector(low.values, high.values, (2 * I)...)),
          Pack<R>::of(__builtin_shufflevector(low.values, high.values, (2 * I + 1)...))};
}

template <int Half, class R, int... I>
CRUNCH_INLINE Pack<R> zip(const Complex<Pack<R>>& parts, std::integer_sequence<int, I...> /*unused*/) {
  constexpr int width = Pack<R>::width;
  return Pack<R>::of(__builtin_shufflevector(parts.re.values, parts.im.values,
                                             (Half * width / 2 + I / 2 + I % 2 * width)...));
}

template <int Block, class R, int... I>
CRUNCH_INLINE void swap_blocks(Pack<R>& a, Pack<R>& b, std::integer_sequence<int, I...> /*unused*/) {
  constexpr int width = Pack<R>::width;
  const auto low = __builtin_shufflevector(a.values, b.values, (I & Block ? width + I - Block : I)...);
  b.values = __builtin_shufflevector(a.values, b.values, (I & Block ? width + I : I + Block)...);
  a.values = low;
}

template <class R, int... I>
CRUNCH_INLINE Pack<R> count_down(Pack<R> high, Pack<R> low, std::integer_sequence<int, I...> /*unused*/) {
  return Pack<R>::of(__builtin_shufflevector(low.values, high.values, (Pack<R>::width - I)...));
}

template <class R, int... I>
CRUNCH_INLINE Pack<R> swap_pairs(Pack<R> a, std::integer_sequence<int, I...> /*unused*/) {
  return Pack<R>::of(__builtin_shufflevector(a.values, a.values, (I ^ 1)...));
}

}  // namespace detail

/// Takes two packs of interleaved pairs apart, into their even and their odd elements.
template <class R>
CRUNCH_INLINE Complex<Pack<R>> unzip(Pack<R> low, Pack<R> high) {
  return detail::unzip(low, high, std::make_integer_sequence<int, Pack<R>::width>{});
}

/// Twice a pack of reals, taken apart likewise.
template <class R>
CRUNCH_INLINE Complex<Pack<R>> load_pairs(const R* reals) {
  return unzip(Pack<R>::load(reals), Pack<R>::load(reals + Pack<R>::width));
}

/// The low (0) or high (1) pack that `unzip` took apart.
template <int Half, class R>
CRUNCH_INLINE Pack<R> zip(const Complex<Pack<R>>& parts) {
  return detail::zip<Half>(parts, std::make_integer_sequence<int, Pack<R>::width>{});
}

/// Exchanges each even element with the next.
template <class R>
CRUNCH_INLINE Pack<R> swap_pairs(Pack<R> a) {
  return detail::swap_pairs(a, std::make_integer_sequence<int, Pack<R>::width>{});
}

/// The first element of `high`, and then those of `low` from the last to the second.
template <class R>
CRUNCH_INLINE Pack<R> count_down(Pack<R> high, Pack<R> low) {
  return detail::count_down(high, low, std::make_integer_sequence<int, Pack<R>::width>{});
}

/// Exchanges the odd blocks of `a` with the even ones of `b`. Unlike `unzip`, that is cheap on every
/// processor.
template <int Block, class R>
CRUNCH_INLINE void swap_blocks(Pack<R>& a, Pack<R>& b) {
  detail::swap_blocks<Block>(a, b, std::make_integer_sequence<int, Pack<R>::width>{});
}

/// Transposes a square of packs in registers: each round exchanges one bit of the row with that of the
/// column.
template <int Block = 1, class R>
CRUNCH_INLINE void transpose(Pack<R> (&rows)[Pack<R>::width]) {
  CRUNCH_UNROLL
  for (int i = 0; i < Pack<R>::width; ++i) {
    if ((i & Block) == 0) swap_blocks<Block>(rows[i], rows[i + Block]);
  }
  if constexpr (2 * Block < Pack<R>::width) transpose<2 * Block>(rows);
}

}  // namespace crunch
