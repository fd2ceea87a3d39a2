#pragma once

// Forward transforms of a few points in registers. `S` is a real type, or a SIMD pack of `R`.

#include <numeric>

#include "crunch/core/constant.hpp"
#include "crunch/fft/detail/plans/radices.hpp"
#include "crunch/fft/detail/tables/unit_root.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch {
namespace detail {

template <class R, int K, int N>
inline constexpr R root_re = static_cast<R>(unit_root(K, N).re);
template <class R, int K, int N>
inline constexpr R root_im = static_cast<R>(unit_root(K, N).im);

template <class S>
CRUNCH_INLINE Complex<S> times_i(const Complex<S>& a) {
  return {-a.im, a.re};
}

/// `a * factor + sum`, for a real factor.
template <class S, class R>
CRUNCH_INLINE Complex<S> scale_add(const Complex<S>& a, R factor, const Complex<S>& sum) {
  return {mul_add(a.re, S(factor), sum.re), mul_add(a.im, S(factor), sum.im)};
}

/// `a` times the K-th of the N-th roots of unity.
template <class R, int K, int N, class S>
CRUNCH_INLINE Complex<S> rotate(const Complex<S>& a) {
  if constexpr (K == 0) {
    return a;
  } else if constexpr (4 * K == N) {
    return {a.im, -a.re};
  } else {
    return a * Complex<R>{root_re<R, K, N>, root_im<R, K, N>};
  }
}

/// Calls `output(k, bin)` for each bin. Bins k and N - k share their products, once the inputs are folded
/// into sums and differences. Every input is read before the first output.
template <class R, int N, class S, class Output>
CRUNCH_INLINE void odd_butterfly(const Complex<S>* v, const Output& output) {
  constexpr int half = N / 2;
  const Complex<S> first = v[0];
  Complex<S> total = first;
  Complex<S> sums[half];
  Complex<S> differences[half];
  CRUNCH_UNROLL
  for (int j = 0; j < half; ++j) {
    sums[j] = v[j + 1] + v[N - 1 - j];
    differences[j] = v[j + 1] - v[N - 1 - j];
    total = total + sums[j];
  }
  output(0, total);
  for_each_constant<1, half + 1>([&]<int K>(Constant<K>) CRUNCH_INLINED {
    Complex<S> even = scale_add(sums[0], root_re<R, K, N>, first);
    Complex<S> odd = differences[0] * root_im<R, K, N>;
    for_each_constant<1, half>([&]<int J>(Constant<J>) CRUNCH_INLINED {
      even = scale_add(sums[J], root_re<R, (J + 1) * K % N, N>, even);
      odd = scale_add(differences[J], root_im<R, (J + 1) * K % N, N>, odd);
    });
    output(K, even + times_i(odd));
    output(N - K, even - times_i(odd));
  });
}

/// The first factor of a composite butterfly: coprime to the second where that is possible.
constexpr int first_factor(int n) {
  const int prime = smallest_factor(n);
  int power = prime;
  while (n / power % prime == 0) power *= prime;
  if (power < n) return power;
  return n % 8 == 0 ? 4 : prime;
}

template <int N>
inline constexpr int first_factor_of = first_factor(N);

}  // namespace detail

/// Replaces `v[0..N)` by its discrete Fourier transform.
template <class R, int N, class S>
CRUNCH_INLINE void butterfly(Complex<S>* v) {
  if constexpr (N == 1) {
  } else if constexpr (N == 2) {
    const Complex<S> difference = v[0] - v[1];
    v[0] = v[0] + v[1];
    v[1] = difference;
  } else if constexpr (detail::first_factor_of<N> == N) {
    detail::odd_butterfly<R, N>(v, [v](int k, const Complex<S>& bin) CRUNCH_INLINED { v[k] = bin; });
  } else {
    // Cooley and Tukey's split, or Good's for coprime factors, which needs no rotations between them.
    constexpr int A = detail::first_factor_of<N>;
    constexpr int B = N / A;
    constexpr bool coprime = std::gcd(A, B) == 1;
    Complex<S> rows[A][B];
    for_each_constant<0, B>([&]<int Column>(Constant<Column>) CRUNCH_INLINED {
      Complex<S> column[A];
      CRUNCH_UNROLL
      for (int a = 0; a < A; ++a) column[a] = v[(B * a + (coprime ? A : 1) * Column) % N];
      butterfly<R, A>(column);
      for_each_constant<0, A>([&]<int Row>(Constant<Row>) CRUNCH_INLINED {
        rows[Row][Column] = detail::rotate<R, coprime ? 0 : Row * Column, N>(column[Row]);
      });
    });
    CRUNCH_UNROLL
    for (int a = 0; a < A; ++a) butterfly<R, B>(rows[a]);
    CRUNCH_UNROLL
    for (int k = 0; k < N; ++k) v[k] = rows[k % A][coprime ? k % B : k / A];
  }
}

/// Multiplies leg r of a butterfly by `table[(r - 1) * pitch]`, the r-th power of its twiddle.
template <int N, class S, class R>
CRUNCH_INLINE void twiddle(Complex<S>* v, const Complex<R>* table, int pitch) {
  // A GPU runs out of cache bandwidth before arithmetic, so it loads only the powers 1, 2, 3, 4, 8, 12, ...
  constexpr bool multiply_out = std::is_same_v<S, R> && N > 6;
  Complex<R> powers[N];
  CRUNCH_UNROLL
  for (int r = 1; r < N; ++r) {
    const bool product = multiply_out && r > 4 && r % 4 != 0;
    powers[r] = product ? powers[r - r % 4] * powers[r % 4] : read_only(table + (r - 1) * pitch);
    v[r] = v[r] * powers[r];
  }
}

}  // namespace crunch
