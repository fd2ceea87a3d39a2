#pragma once

#include "crunch/blas/detail/gram_finish.hpp"
#include "crunch/blas/team_gram.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/launch.hpp"

#ifndef KOKKOS_ENABLE_CUDA
#include "crunch/blas/cpu/gram.hpp"
#endif

namespace crunch::detail::gram {

/// The offsets of a launch. `part` is a pair of tiles, or an element, of the lower triangle.
enum Operand { matrix, addend, result, sums, part, first_row, operand_count };
using At = Offsets<operand_count>;

/// `Product` is the type in which alpha and beta are applied.
template <class T, class Product = T>
struct Operands {
  const T* a;
  std::array<Index, 2> a_strides;
  Index rows;
  Index block_rows;
  int columns;
  Conjugate conjugate;
  GramFinish<T, Product> finish;
  /// Lower triangles, packed by rows. Null if a matrix is one block.
  Wide<T>* sums;

  [[nodiscard]] CRUNCH_INLINE StridedView<const T, 2> view(const At& at) const {
    return {a + at[matrix], {0, a_strides}};
  }
  [[nodiscard]] CRUNCH_INLINE int rows_of_block(const At& at) const {
    return static_cast<int>(std::min(block_rows, rows - at[first_row]));
  }

  /// Takes the sum of one block of rows.
  template <class Value>
  CRUNCH_INLINE void store(const At& at, int i, int j, const Value& sum) const {
    if (sums != nullptr) {
      sums[at[Operand::sums] + triangle_size(i) + j] = scalar_cast<Wide<T>>(sum);
    } else {
      finish(at[addend], at[result], i, j, scalar_cast<Product>(sum));
    }
  }
};

template <class T, class Micro>
struct Kernel {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = Micro::registers;

  GramPlan plan;
  Operands<T> operands;
  Batch<operand_count> teams;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const At at = teams(lanes.team().rank);
    const GramPart own{operands.rows_of_block(at), operands.columns,
                       triangle_place(static_cast<int>(at[part])), operands.conjugate};
    const auto store = [&](int i, int j, const Wide<T>& sum)
                           CRUNCH_INLINED { operands.store(at, i, j, sum); };
    team_gram<Micro>(lanes, plan, own, operands.view(at), store, scratch);
  }
};

template <class Micro, class T>
void launch(const ExecutionSpace& space, const Machine& machine, const GramPlan& plan,
            const Operands<T>& operands, const BatchAxes<operand_count>& axes) {
  for (const Batch<operand_count>& teams : axes.batches()) {
    launch_teams("crunch::gram", space, {teams.count, plan.lanes, plan.scratch_bytes, machine.lane_order},
                 Kernel<T, Micro>{plan, operands, teams});
  }
}

/// `launch` for a GPU's plan.
template <class T>
CRUNCH_GPU_CODE void launch_on_gpu(const ExecutionSpace& space, const Machine& machine, const GramPlan& plan,
                                   const Operands<T>& operands, const BatchAxes<operand_count>& axes);

inline constexpr int most_narrow_columns = 32;

/// For single precision, on tensor cores. A team of up to four `warps` takes a block of rows, with all its
/// columns.
template <class T>
CRUNCH_GPU_CODE void launch_narrow(const ExecutionSpace& space, const Machine& machine, int warps,
                                   const Operands<T>& operands, const BatchAxes<operand_count>& axes);

}  // namespace crunch::detail::gram
