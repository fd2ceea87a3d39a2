#pragma once

// Batcher's sorting networks ("Sorting networks and their applications", 1968), on scalars and on vectors.
// They unroll into straight code, from which the compiler drops whatever the wanted rank doesn't need.

#include "crunch/core/macros.hpp"

namespace crunch::detail {

template <class V>
CRUNCH_INLINE V lesser(V a, V b) {
  return a < b ? a : b;
}

template <class V>
CRUNCH_INLINE V greater(V a, V b) {
  return a < b ? b : a;
}

/// Values in rising order.
template <class V, int N>
struct Sorted {
  V at[N > 0 ? N : 1];

  /// Every other one, from the `First` on.
  template <int First>
  [[nodiscard]] CRUNCH_INLINE auto alternate() const {
    Sorted<V, (N + 1 - First) / 2> half{};
    CRUNCH_UNROLL
    for (int i = First; i < N; i += 2) half.at[i / 2] = at[i];
    return half;
  }
};

template <class V, int A, int B>
CRUNCH_INLINE Sorted<V, A + B> merged(const Sorted<V, A>& a, const Sorted<V, B>& b) {
  if constexpr (A == 0) {
    return b;
  } else if constexpr (B == 0) {
    return a;
  } else if constexpr (A + B == 2) {
    return {{lesser(a.at[0], b.at[0]), greater(a.at[0], b.at[0])}};
  } else {
    const auto even = merged(a.template alternate<0>(), b.template alternate<0>());
    const auto odd = merged(a.template alternate<1>(), b.template alternate<1>());
    Sorted<V, A + B> all{{even.at[0]}};
    CRUNCH_UNROLL
    for (int i = 0; i < (A + B - 1) / 2; ++i) {
      all.at[2 * i + 1] = lesser(odd.at[i], even.at[i + 1]);
      all.at[2 * i + 2] = greater(odd.at[i], even.at[i + 1]);
    }
    if constexpr (A % 2 == 0 && B % 2 == 0) all.at[A + B - 1] = odd.at[(A + B) / 2 - 1];
    if constexpr (A % 2 == 1 && B % 2 == 1) all.at[A + B - 1] = even.at[(A + B) / 2];
    return all;
  }
}

/// The values `get(first)` to `get(first + N - 1)`.
template <int N, class Get>
CRUNCH_INLINE auto sorted(const Get& get, int first = 0) {
  if constexpr (N == 1) {
    return Sorted<decltype(get(0)), 1>{{get(first)}};
  } else {
    return merged(sorted<N / 2>(get, first), sorted<N - N / 2>(get, first + N / 2));
  }
}

/// The value with this `Rank` among both lists. Of all ways to take `Rank + 1` values from their beginnings,
/// the right one has the least last value.
template <int Rank, class V, int A, int B>
CRUNCH_INLINE V ranked(const Sorted<V, A>& many, const Sorted<V, B>& few) {
  static_assert(B <= Rank && Rank < A);
  V least = many.at[Rank];
  CRUNCH_UNROLL
  for (int i = 0; i < B; ++i) least = lesser(least, greater(few.at[i], many.at[Rank - 1 - i]));
  return least;
}

}  // namespace crunch::detail
