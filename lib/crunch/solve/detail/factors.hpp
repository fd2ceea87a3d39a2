#pragma once

// A matrix while a crew factors it. A lane works along one row, and its neighbours along the next ones.

#include "crunch/solve/detail/pivots.hpp"
#include "crunch/team/crews.hpp"

namespace crunch {

/// For scratch. With an odd pitch, neighbouring rows fall into different banks.
template <class T>
struct ByRows {
  static constexpr bool in_scratch = true;
  T* data;
  int pitch;

  CRUNCH_INLINE T& operator()(int i, int j) const { return data[i * pitch + j]; }
};

/// A lower triangle in half the scratch. Row i follows 1 + 2 + ... + i elements, and such numbers spread
/// evenly over the banks.
template <class T>
struct Packed {
  static constexpr bool in_scratch = true;
  T* data;

  CRUNCH_INLINE T& operator()(int i, int j) const { return data[(i * (i + 1) >> 1) + j]; }
};

/// For global memory, where neighbouring lanes should touch neighbouring addresses.
template <class T>
struct ByColumns {
  static constexpr bool in_scratch = false;
  T* data;
  int pitch;

  CRUNCH_INLINE T& operator()(int i, int j) const { return data[i + j * pitch]; }
};

/// Copies the lane's part of the matrix at `corner`, or of its lower triangle, to `to`. Other lanes see it
/// after `await_copies` and a barrier.
template <bool LowerOnly, class T, class To>
CRUNCH_INLINE void load_matrix(const Worker& lane, const MatrixWalk& walk, const Point<2>& size,
                               const T* corner, const To& to) {
  walk.for_each(lane, size, corner, [&](int i, int j, const T& element) CRUNCH_INLINED {
    if (LowerOnly && j > i) return;
    if constexpr (To::in_scratch) {
      copy_async(&to(i, j), &element);
    } else {
      to(i, j) = element;
    }
  });
}

/// Calls `body(i)` for the lane's rows in [begin, end). A row belongs to the same lane at every step.
template <class Body>
CRUNCH_INLINE void for_each_row(const Worker& lane, int begin, int end, const Body& body) {
  CRUNCH_ROLLED
  for (int i = lane.rank; i < end; i += lane.count) {
    if (i >= begin) body(i);
  }
}

/// `ridge` times the mean of the diagonal of `a`.
template <class Matrix>
CRUNCH_INLINE auto ridge_shift(int n, double ridge, const Matrix& a) {
  using T = std::remove_cvref_t<decltype(a(0, 0))>;
  Wide<T> shift{};
  for (int i = 0; i < n; ++i) shift = shift + scalar_cast<Wide<T>>(a(i, i)) * (ridge / n);
  return scalar_cast<T>(shift);
}

/// Adds `ridge` times the mean of the diagonal of `matrix_of(crew)` to that diagonal.
template <class MatrixOf, class AllCrews = CrewLanes>
CRUNCH_INLINE void team_add_ridge(const AllCrews& crews, int n, double ridge, const MatrixOf& matrix_of) {
  if (ridge == 0) return;
  crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
    if (lane.rank > 0) return;
    const auto a = matrix_of(crew);
    const auto shift = ridge_shift(n, ridge, a);
    for (int i = 0; i < n; ++i) a(i, i) = a(i, i) + shift;
  });
}

}  // namespace crunch
