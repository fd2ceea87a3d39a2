#pragma once

// The kernel that follows a factorisation, and decides the items that it found doubtful.

#include "crunch/core/outcome.hpp"
#include "crunch/solve/factor_plan.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch::detail {

/// What is left to examine.
enum class Evidence {
  /// A alone, after a solve in scratch. It is factored again, to the same bits.
  matrix,
  /// The factors of a solve in two steps, with reciprocals on their diagonal.
  stored_factors,
  /// The result of `Cholesky`.
  cholesky_factor
};

template <class T>
struct Examination {
  /// The offsets of an item. `number` counts the parts of `work`.
  enum Operand { subject, result, outcome, number, operand_count };

  Evidence evidence;
  Assume assume;
  int n;
  /// A or its factors, and their strides from row to row and from column to column.
  const T* subjects;
  std::array<Index, 2> subject_strides;
  Outcome* outcomes;
  double ridge = 0;
  /// So many `columns` of these become NaN if an item fails.
  T* results = nullptr;
  std::array<Index, 2> result_strides{};
  int columns = 0;
  /// `growth_vectors` vectors for each item, unless the matrix was factored in scratch.
  T* work = nullptr;
};

/// Queues the kernel that turns each `doubtful` outcome into `done` or `ill_conditioned`.
template <class T>
void examine(const ExecutionSpace& space, const Machine& machine, const Examination<T>& examination,
             const BatchAxes<4>& items);

}  // namespace crunch::detail
