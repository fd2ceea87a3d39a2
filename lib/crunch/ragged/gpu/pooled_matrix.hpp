#pragma once

#include "crunch/pool/detail/block.hpp"
#include "crunch/team/detail/staging.hpp"

namespace crunch {

/// A pooled item as a row-major matrix: an accessor for `team_gram`.
template <class T>
struct PooledMatrix {
  PooledItem item;
  int columns;
  Index offset = 0;

  [[nodiscard]] CRUNCH_INLINE Index index(const Point<2>& at) const {
    return offset + Index{at[0]} * columns + at[1];
  }
  [[nodiscard]] CRUNCH_INLINE const T* address(const Point<2>& at) const {
    return item.address<T>(index(at));
  }
  [[nodiscard]] CRUNCH_INLINE T get(const Point<2>& at) const { return *address(at); }
  [[nodiscard]] CRUNCH_INLINE PooledMatrix from(const Point<2>& corner) const {
    return {item, columns, index(corner)};
  }
};

/// The same for `team_gemv`.
template <class T>
struct PooledBatchOfOne {
  PooledMatrix<T> matrix;

  [[nodiscard]] CRUNCH_INLINE T get(const Point<3>& at) const { return matrix.get({at[1], at[2]}); }
};

}  // namespace crunch
