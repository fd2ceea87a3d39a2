#pragma once

#include <functional>

#include "crunch/arrays/any_array.hpp"
#include "crunch/arrays/detail/program.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::detail::arrays {

/// An operand or the result of a Map.
struct MapArray {
  std::byte* data = nullptr;
  /// Of an element.
  int bytes = 0;
  /// Where each element lies. The axes that continue each other in this array are one, so a dense array needs
  /// no division, even beside one that is broadcast.
  Batch<1> places{};
};

/// One launch of a program, for a box of its arrays. The elements of the box are numbered in row-major order.
struct Map {
  /// So that an int also counts the parts of complex elements.
  static constexpr Index max_count = Index{1} << 29;

  const Program* program;
  /// The program's operands, and then the result unless that is reduced.
  std::vector<MapArray> arrays;
  Shape start;
  Shape shape;
  int count = 0;
};

/// An axis that may be cut only at multiples of a block.
struct BlockedAxis {
  int axis = -1;
  Index block = 1;
};

/// Throws `std::invalid_argument` unless the chain is within its bounds, and the operands have its types and
/// this shape.
void require_launchable(const Chain& chain, const std::vector<AnyArray>& operands, const Shape& shape);

/// Throws `std::invalid_argument` if the machine's kernel doesn't hold it.
[[nodiscard]] Program program_for(const Chain& chain, const std::vector<AnyArray>& operands,
                                  const Machine& machine);

/// Calls `launch` for boxes that cover the arrays, which have one shape and aren't empty. Nearly always there
/// is one. Otherwise the outer axes are cut first.
void for_each_map(const Program& program, const std::vector<AnyArray>& arrays, const Shape& shape,
                  BlockedAxis blocked, const std::function<void(const Map&)>& launch);

}  // namespace crunch::detail::arrays
