#pragma once

#include <optional>

#include "crunch/arrays/compiled/arguments.hpp"
#include "crunch/arrays/detail/map.hpp"

namespace crunch::detail::arrays {

/// All that the code of a compiled chain depends on. Extents, addresses and the values of constants are not
/// among it, so the slabs of a job and the rounds of a loop share one kernel.
///
/// A lane computes several `packets` at once, each of `size` successive elements.
struct Recipe {
  /// Of a team. A line of several strands has fewer columns.
  static constexpr int lanes = 2 * ReducePlan::full_row;
  /// Values are numbered: the operands, the constants, and the results of the steps.
  static constexpr int first_constant = Chain::max_operands;
  static constexpr int first_step = first_constant + Program::max_constants;
  static constexpr int none = -1;

  struct Step {
    int code;
    /// As `a`, `b` and `condition` of an Instruction.
    std::array<int, 3> arguments;

    auto operator<=>(const Step&) const = default;
  };

  enum class Access {
    by_element,
    /// All elements of a packet are the same one.
    repeated,
    /// One instruction moves a packet.
    whole,
  };

  struct Array {
    int bytes;
    int rank;
    /// That of the innermost axis, if it is 0 or 1.
    std::optional<int> step;
    Access access = Access::by_element;

    auto operator<=>(const Array&) const = default;
  };

  std::vector<Step> steps{};
  /// As in the Map.
  std::vector<Array> arrays{};
  int size = 1;
  int packets = 1;
  /// Its number in AnyReducer.
  int reducer = none;
  /// The reducer's values in an element.
  int parts = 1;
  bool has_strands = false;

  auto operator<=>(const Recipe&) const = default;
};

/// A kernel and what it is launched with.
struct CompiledLaunch {
  Recipe recipe;
  Arguments arguments;
  int teams = 0;
  int lanes = 0;
  int scratch_bytes = 0;
};

/// Nothing if the offsets in an array, or the columns of the reduction, don't fit an int.
[[nodiscard]] std::optional<CompiledLaunch> plan_compiled(const Map& map, const MapReduction* reduction);

}  // namespace crunch::detail::arrays
