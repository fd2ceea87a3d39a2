#pragma once

#include "crunch/blas/detail/gemv_plan.hpp"
#include "crunch/blas/detail/scaling.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/detail/staging.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::gemv {

/// The operands of a launch, in the order of their offsets. `sums` is the inbox of the tree.
enum Operand { matrix, vector, addend, result, sums, operand_count };
using At = Offsets<operand_count>;

template <class T>
struct Finish {
  Scaling<T> scaling;
  T* out;

  CRUNCH_INLINE void operator()(const T& sum, Index y_offset, Index out_offset) const {
    out[out_offset] = scaling(sum, y_offset);
  }
};

/// A team takes a run of items, some of their rows, and one block of columns.
template <class T>
struct Work {
  GemvPlan plan;
  const T* a;
  const T* x;
  Finish<T> finish;
  /// Null if a row is one block.
  Wide<T>* inbox;
  Index items;
  Index rows;
  Index columns;
  /// Of each operand, from one item, row and column to the next.
  At item_step;
  At row_step;
  At column_step;
  /// The operands' offsets, then the first item, row and column.
  Batch<operand_count + 3> teams;

  /// Calls `multiply(size, matrices, vectors, store)`, as `team_gemv` takes them, for this team's part.
  template <class Multiply>
  CRUNCH_INLINE void run(const Lanes& lanes, const Multiply& multiply) const {
    const auto at = teams(lanes.team().rank);
    const GemvSize size{
        static_cast<int>(std::min<Index>(plan.team.items, items - at[operand_count])),
        static_cast<int>(std::min<Index>(plan.team.rows, rows - at[operand_count + 1])),
        static_cast<int>(std::min<Index>(plan.team.columns, columns - at[operand_count + 2]))};
    const StridedView<const T, 3> matrices{a + at[matrix],
                                           {0, {item_step[matrix], row_step[matrix], column_step[matrix]}}};
    const StridedView<const T, 2> vectors{x + at[vector], {0, {item_step[vector], column_step[vector]}}};
    const auto store = [&](int item, int row, const T& sum) CRUNCH_INLINED {
      const auto offset = [&](Operand of)
                              CRUNCH_INLINED { return at[of] + item * item_step[of] + row * row_step[of]; };
      if (inbox != nullptr) {
        inbox[offset(sums)] = scalar_cast<Wide<T>>(sum);
      } else {
        finish(sum, offset(addend), offset(result));
      }
    };
    multiply(size, matrices, vectors, store);
  }
};

/// For a GPU's plan, or a forced policy, which a CPU runs too.
template <class T>
void launch_team_gemv(const ExecutionSpace& space, const Launch& launch, const Work<T>& work);

}  // namespace crunch::detail::gemv
