#pragma once

// The inner loops of products on a CPU. A strip of B, a few packs wide, is copied to scratch. Some rows of A
// then pass over it, with all their sums in registers. Each sum takes its terms in order, so its bits don't
// depend on where in a strip it lies.
//
// A complex row of B is a real one twice as wide. The real and the imaginary parts of A each have sums of
// their own, P and Q, and the product is P + i Q.

#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/team/cpu/pack.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::matmul {

template <class T>
[[nodiscard]] StridedView<T, 2> matrix_of(const Strided<T>& array) {
  return {array.data, {0, {array.strides.end()[-2], array.strides.back()}}};
}

template <class T>
struct Strips {
  using R = Real<T>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int width = Pack<R>::width;
  /// The most rows of A that pass over a strip together.
  static constexpr int tallest = 6 / parts;

  /// Copies so many `terms` rows of B, each of so many `reals`, and fills them up with zeros.
  template <int Packs>
  static void stage(const T* corner, Index row_stride, Index column_stride, int terms, int reals,
                    Pack<R>* staged) {
    int k = 0;
    if constexpr (parts == 1) {
      for (; row_stride == 1 && column_stride != 1 && k + width <= terms; k += width) {
        for (int p = 0; p < Packs; ++p) {
          stage_square(corner + k + p * width * column_stride, column_stride, reals - p * width,
                       staged + k * Packs + p, Packs);
        }
      }
    }
    for (corner += k * row_stride, staged += k * Packs; k < terms;
         ++k, corner += row_stride, staged += Packs) {
      if (column_stride == 1) {
        const R* const row = reinterpret_cast<const R*>(corner);
        CRUNCH_UNROLL
        for (int p = 0; p < Packs; ++p)
          staged[p] = Pack<R>::load(row + p * width, std::clamp(reals - p * width, 0, width));
      } else {
        for (int p = reals / width; p < Packs; ++p) staged[p] = Pack<R>(0);
        for (int j = 0; j < reals / parts; ++j)
          std::memcpy(reinterpret_cast<R*>(staged) + j * parts, corner + j * column_stride, sizeof(T));
      }
    }
  }

  /// Leaves the products of `Height` rows with a staged strip in `results`, as `[row][pack]`.
  template <int Height, int Packs>
  [[gnu::noinline]] static void sum_rows(const MatmulOptions& options, const T* rows, Index row_stride,
                                         Index term_stride, const Pack<R>* staged, int terms,
                                         Pack<R>* results) {
    Pack<R> sums[Height * parts * Packs];
    CRUNCH_UNROLL
    for (Pack<R>& sum : sums) sum = Pack<R>(0);
    for (int k = 0; k < terms; ++k, rows += term_stride, staged += Packs) {
      CRUNCH_UNROLL
      for (int h = 0; h < Height * parts; ++h) {
        const Pack<R> factor(reinterpret_cast<const R*>(rows + h / parts * row_stride)[h % parts]);
        CRUNCH_UNROLL
        for (int p = 0; p < Packs; ++p) sums[h * Packs + p] = mul_add(factor, staged[p], sums[h * Packs + p]);
      }
    }
    CRUNCH_UNROLL
    for (int i = 0; i < Height * Packs; ++i) {
      const int place = i / Packs * parts * Packs + i % Packs;
      results[i] =
          is_complex<T> ? combined(options, sums[place], sums[place + (parts - 1) * Packs]) : sums[place];
    }
  }

 private:
  /// For a B whose columns are contiguous: `width` terms of up to as many `columns`.
  static void stage_square(const R* corner, Index column_stride, int columns, Pack<R>* staged, int pitch) {
    Pack<R> square[width];
    CRUNCH_UNROLL
    for (int j = 0; j < width; ++j)
      square[j] = j < columns ? Pack<R>::load(corner + j * column_stride) : Pack<R>(0);
    transpose(square);
    CRUNCH_UNROLL
    for (int k = 0; k < width; ++k) staged[k * pitch] = square[k];
  }

  /// P + i Q. Conjugating B conjugates both, and conjugating A turns Q round.
  [[nodiscard]] CRUNCH_INLINE static Pack<R> combined(const MatmulOptions& options, Pack<R> p, Pack<R> q) {
    const R a_sign = options.conjugate_a ? -1 : 1;
    const R b_sign = options.conjugate_b ? -1 : 1;
    const auto pairs = [](R re, R im)
                           CRUNCH_INLINED { return zip<0>(Complex<Pack<R>>{Pack<R>(re), Pack<R>(im)}); };
    return mul_add(swap_pairs(q), pairs(-a_sign * b_sign, a_sign), p * pairs(1, b_sign));
  }
};

}  // namespace crunch::detail::matmul
