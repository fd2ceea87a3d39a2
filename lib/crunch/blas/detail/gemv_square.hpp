#pragma once

#include "crunch/blas/detail/gemv_plan.hpp"
#include "crunch/team/detail/staging.hpp"

namespace crunch::detail {

/// The outputs of one lane: `Block` rows of `Block` items, which share their matrix if there are several.
template <class T, int Block>
struct GemvSquare {
  int first_item;
  int first_row;
  /// Neighbouring lanes own neighbouring rows, so a lane's own rows lie this far apart.
  int row_step;
  GemvSize size;
  T sums[Block][Block] = {};

  CRUNCH_INLINE GemvSquare(const GemvPlan& plan, const GemvSize& size, int slot) : size(size) {
    const Division place = plan.row_slots.divide(slot);
    first_item = place.quotient * Block;
    first_row = place.remainder;
    row_step = plan.row_slots.value();
  }

  [[nodiscard]] CRUNCH_INLINE bool active() const { return first_item < size.items && first_row < size.rows; }

  /// Calls `body(item, row, sum, index)` for the outputs that exist.
  template <class Body>
  CRUNCH_INLINE void for_each(const Body& body) {
    CRUNCH_UNROLL
    for (int i = 0; i < Block * Block; ++i) {
      const int item = first_item + i / Block;
      const int row = first_row + i % Block * row_step;
      if (item < size.items && row < size.rows) body(item, row, sums[i / Block][i % Block], i);
    }
  }

  /// Adds the terms of the columns `first`, `first + step`, ... below `end`, in that order, with `Depth` of
  /// them loaded ahead.
  template <int Depth, class A, class X>
  CRUNCH_INLINE void add(const A& a, const X& x, bool conjugate, int first, int end, int step) {
    for (; first + (Depth - 1) * step < end; first += Depth * step) {
      add_columns<Depth>(a, x, conjugate, first, step, [](int /*column*/) { return true; });
    }
    if (Depth > 1 && first < end) {
      add_columns<Depth>(a, x, conjugate, first, step, [end](int column) { return column < end; });
    }
  }

 private:
  template <int Depth, class A, class X, class Exists>
  CRUNCH_INLINE void add_columns(const A& a, const X& x, bool conjugate, int first, int step,
                                 const Exists& exists) {
    T left[Depth][Block];
    T right[Depth][Block];
    CRUNCH_UNROLL
    for (int i = 0; i < Depth * Block; ++i) {
      const int column = first + i / Block * step;
      const int row = Block == 1 ? first_row : std::min(first_row + i % Block * row_step, size.rows - 1);
      const int item = Block == 1 ? first_item : std::min(first_item + i % Block, size.items - 1);
      left[i / Block][i % Block] = exists(column) ? a.get({first_item, row, column}) : T{};
      right[i / Block][i % Block] = exists(column) ? x.get({item, column}) : T{};
    }
    CRUNCH_UNROLL
    for (int d = 0; d < Depth; ++d) {
      CRUNCH_UNROLL
      for (int i = 0; i < Block * Block; ++i) {
        const T element = conjugate ? conj(left[d][i % Block]) : left[d][i % Block];
        sums[i / Block][i % Block] = mul_add(element, right[d][i / Block], sums[i / Block][i % Block]);
      }
    }
  }
};

}  // namespace crunch::detail
