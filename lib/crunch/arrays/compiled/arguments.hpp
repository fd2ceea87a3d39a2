#pragma once

// What the host and the stencils of a compiled chain agree on.

#include "crunch/arrays/detail/program.hpp"
#include "crunch/arrays/detail/reducers.hpp"

namespace crunch::detail::arrays {

/// With the extents `e` and strides `s` of its axes, innermost first, the element with the number `n` lies at
/// `n s0 + n / e0 * (s1 - e0 s0) + n / (e0 e1) * (s2 - e1 s1) + ...`. This is one of the later terms.
struct OuterAxis {
  Divisor period;
  u32 step = 0;
};

/// Offsets count elements. They are computed modulo 2^32, and fit an int in the end.
struct ArrayArgument {
  std::byte* data = nullptr;
  u32 step = 0;
  OuterAxis axes[Batch<1>::max_rank - 1];
};

/// How the lanes share a reduction of `(outer, terms, inner)` values. A column is one strand of one block of
/// one item, and a line is all columns of a block, which begin side by side. A lane adds up a few
/// neighbouring columns. Where there are several strands, a team has whole lines.
struct Columns {
  int count = 0;
  int per_lane = 1;
  int per_team = 1;
  int terms = 0;
  int log_strands = 0;
  /// Of the values in an element.
  int log_parts = 0;
  Divisor inner{};
  Divisor line{};
  Divisor blocks{};
  Index outer_pitch = 0;
  Index block_pitch = 0;
  Term origin{};

  /// A gap after each 32 columns spreads the first strands of a team's lines over the banks of scratch.
  [[nodiscard]] CRUNCH_INLINE static constexpr int slot(int column) { return column + column / 32; }
};

/// The elements `first`, `first + pitch` and so on before `end` begin a lane's packets.
struct ColumnTerms {
  u32 first;
  u32 pitch;
  u32 end;
};

/// The one parameter of each compiled kernel, and of each stencil.
struct Arguments {
  u32 count = 0;
  /// Without a reduction: the teams that have no element beyond the end.
  u32 full_teams = 0;
  Columns columns{};
  alignas(8) std::byte reducer[sizeof(AnyReducer)]{};
  ArrayArgument arrays[Chain::max_operands + 1]{};
  Words constants[Program::max_constants]{};
};

/// Each reads the first of its ports and writes the others, in the order given here.
enum class Stencil {
  /// For each code of the `operations`: a, b and the condition, to the result.
  operation,
  /// An OuterAxis, an element's number and its offset so far, to the next offset.
  outer_axis,
  /// To the lane's ColumnTerms.
  column_terms,
  /// The rest exist for each of AnyReducer. To the value that a strand begins with.
  neutral,
  /// A value and its place, and a term and its depth, to the next value and place.
  take,
  /// A value and its place, and which of the lane's columns has them. It stores a block of one strand.
  store_column,
  /// The same, for several strands. It leaves them in scratch.
  hold_column,
  /// Waits for the team, and stores its blocks.
  merge_columns,
};

}  // namespace crunch::detail::arrays
