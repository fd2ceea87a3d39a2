#pragma once

#include "crunch/blas/detail/gemv_square.hpp"

namespace crunch::detail {

/// `width` lanes take turns along a row, and one then adds up their sums. The lanes are numbered so that
/// neighbours read neighbours: along the row if that is contiguous, else down the column.
template <class T, int Block, class A, class X, class Store>
CRUNCH_INLINE void gemv_direct(const Lanes& lanes, const GemvPlan& plan, const GemvSize& size, const A& a,
                               const X& x, const Store& store, Scratch scratch) {
  constexpr int depth = Block == 1 ? gemv_depth(sizeof(T)) : 2;
  const int width = plan.width.value();
  const int pitch = plan.outputs.value() | 1;
  const auto partial_sum = [&](int slot, int index, int turn) CRUNCH_INLINED {
    return scratch[Slot<T>{}] + (index * width + turn) * pitch + slot;
  };

  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    const Division place = (plan.by_rows ? plan.width : plan.outputs).divide(lane.rank);
    const int slot = plan.by_rows ? place.quotient : place.remainder;
    const int turn = plan.by_rows ? place.remainder : place.quotient;
    GemvSquare<T, Block> square(plan, size, slot);
    if (turn >= width || !square.active()) return;
    square.template add<depth>(a, x, plan.conjugate, turn, size.columns, width);
    square.for_each([&](int item, int row, const T& sum, int index) CRUNCH_INLINED {
      if (width == 1) {
        store(item, row, sum);
      } else {
        *partial_sum(slot, index, turn) = sum;
      }
    });
  });
  if (width == 1) return;
  lanes.barrier();

  lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
    for_each_index(lane, plan.outputs.value() * Block * Block, [&](int output) CRUNCH_INLINED {
      const Division place = plan.outputs.divide(output);
      const GemvSquare<T, Block> square(plan, size, place.remainder);
      const int item = square.first_item + place.quotient / Block;
      const int row = square.first_row + place.quotient % Block * square.row_step;
      if (item >= size.items || row >= size.rows) return;
      T sum{};
      for (int turn = 0; turn < width; ++turn)
        sum = sum + *partial_sum(place.remainder, place.quotient, turn);
      store(item, row, sum);
    });
  });
}

}  // namespace crunch::detail
