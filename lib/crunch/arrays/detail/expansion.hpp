#pragma once

#include "crunch/arrays/chain.hpp"
#include "crunch/arrays/detail/elements.hpp"

namespace crunch::detail::arrays {

/// An operand, a constant or an operation. Each is written once, and names earlier ones by their numbers.
struct Definition {
  static constexpr int operand = -1;
  static constexpr int constant = -2;

  /// One of the above, or the code of an operation.
  int code;
  /// As `a`, `b` and `condition` of an Instruction, or -1.
  std::array<int, 3> arguments{-1, -1, -1};
  /// A constant's bits, repeated. The first word of an operand is its number.
  std::array<u32, 4> bits{};

  bool operator==(const Definition&) const = default;
};

/// Spells a chain out in the `operations` that the kernels have. The last definition is an operation, and
/// gives the result. Others may be unused.
[[nodiscard]] std::vector<Definition> expand(const Chain& chain);

}  // namespace crunch::detail::arrays
