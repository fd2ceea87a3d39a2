#pragma once

#include "crunch/blas/detail/gemv_square.hpp"
#include "crunch/team/detail/async_staging.hpp"

namespace crunch::detail {

/// Any function of a point, as a view.
template <class Function>
struct Computed {
  Function function;

  [[nodiscard]] CRUNCH_INLINE auto get(const Point<2>& at) const { return function(at); }
};

template <class Function>
CRUNCH_INLINE Computed<Function> computed(const Function& function) {
  return {function};
}

template <class X>
CRUNCH_INLINE auto from_column(const X& x, int first) {
  return computed([&x, first](const Point<2>& at) CRUNCH_INLINED { return x.get({at[0], first + at[1]}); });
}

template <class T>
CRUNCH_INLINE StridedView<const T, 2> from_column(const StridedView<const T, 2>& x, int first) {
  return x.from({0, first});
}

/// Starts copying `size` of the matrices, from column `first` on.
template <class A, class T>
CRUNCH_INLINE void prefetch_matrices(const Worker& lane, const GemvSize& size, const A& a, int first,
                                     const StridedView<T, 3, int>& tile) {
  const auto [item_step, row_step, column_step] = tile.layout.strides;
  for (int item = 0; item < size.items; ++item) {
    const auto matrix = [&](const Point<2>& at)
                            CRUNCH_INLINED { return a.get({item, at[0], first + at[1]}); };
    prefetch(lane, {size.rows, size.columns}, computed(matrix),
             ScratchMatrix<T>{tile.data, {item * item_step, {row_step, column_step}}});
  }
}

/// Strided matrices that follow each other without a gap go in one copy, however small each is.
template <class T>
CRUNCH_INLINE void prefetch_matrices(const Worker& lane, const GemvSize& size,
                                     const StridedView<const T, 3>& a, int first,
                                     const StridedView<T, 3, int>& tile) {
  const std::array<Index, 3>& from = a.layout.strides;
  const std::array<int, 3>& to = tile.layout.strides;
  StridedView<const T, 2> source{a.data, {a.layout({0, 0, first}), {from[1], from[2]}}};
  ScratchMatrix<T> target{tile.data, {0, {to[1], to[2]}}};
  Point<2> extents{size.rows, size.columns};
  int copies = size.items;
  if (from[0] == size.rows * from[1] && to[0] == size.rows * to[1]) {
    extents[0] *= size.items;
    copies = 1;
  } else if (from[2] == size.rows * from[1] && to[2] == size.rows * to[1]) {
    extents = {size.items, size.rows * size.columns};
    source.layout.strides = {from[0], from[1]};
    target.layout.strides = {to[0], to[1]};
    copies = 1;
  }
  for (int item = 0; item < copies; ++item) {
    prefetch(lane, extents, source, target);
    source.layout.offset += from[0];
    target.layout.offset += to[0];
  }
}

/// Loads are coalesced whatever the shape, and a lane still owns an output.
template <class T, int Block, class A, class X, class Store>
CRUNCH_INLINE void gemv_tiled(const Lanes& lanes, const GemvPlan& plan, const GemvSize& size, const A& a,
                              const X& x, const Store& store, Scratch scratch) {
  const StridedView<T, 3, int> matrices{scratch[Slot<T>{}], {0, plan.tile_strides}};
  const ScratchMatrix<T> vectors{scratch.from(plan.vectors)[Slot<T>{}], {0, {plan.vector_pitch, 1}}};
  const ScratchMatrix<T> sums{scratch.from(plan.sums)[Slot<T>{}], {0, {plan.team.rows, 1}}};
  const int slots = ceil_div(size.items, Block) * plan.row_slots.value();

  // Without columns there is still one step, which stores zeros.
  const Tiling<int> steps{.end = std::max(size.columns, 1), .size = plan.tile_columns};
  for_each_tile<Mapping::sequential>(Worker{}, steps, [&](const Tile<int>& step) CRUNCH_INLINED {
    const int columns = std::min(step.size(), size.columns);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      prefetch_matrices(lane, {Block > 1 ? 1 : size.items, size.rows, columns}, a, step.begin, matrices);
      prefetch(lane, {size.items, columns}, from_column(x, step.begin), vectors);
      await_copies();
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, slots, [&](int slot) CRUNCH_INLINED {
        GemvSquare<T, Block> square(plan, size, slot);
        if (!square.active()) return;
        if (step.begin > 0) {
          square.for_each([&](int item, int row, T& sum, int)
                              CRUNCH_INLINED { sum = sums.get({item, row}); });
        }
        square.template add<Block == 1 ? 4 : 1>(matrices, vectors, plan.conjugate, 0, columns, 1);
        square.for_each([&](int item, int row, const T& sum, int) CRUNCH_INLINED {
          if (step.end == steps.end) {
            store(item, row, sum);
          } else {
            sums.set({item, row}, sum);
          }
        });
      });
    });
  });
}

}  // namespace crunch::detail
