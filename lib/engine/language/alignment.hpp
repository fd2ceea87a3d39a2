#pragma once

#include "crunch/core/error.hpp"
#include "engine/language/graph_builder.hpp"

// NumPy pairs the axes of operands by their places. Where the inputs' names and coordinates show that it
// would pair different things, each of these throws InputError.
//
// Two axes that are longer than 1 don't line up if
// - one's name belongs to another axis of the other operand, as for (lat, lon) and (lon, lat), unless the
//   program has transposed an operand; or if
// - both have coordinates from a file and those differ, unless the program has sliced, flipped, rolled or
//   joined one of the two.
// So `lat` lines up with a `latitude` of the same coordinates, and an axis without a name with any other.
namespace crunch::language {

/// NumPy would take the call, but the names, coordinates or units of its operands speak against it.
class Misaligned : public InputError {
 public:
  using InputError::InputError;
};

struct AxisPair {
  int first;
  int second;
  /// False for the inner axes of a product. The square of a matrix (row, column) rightly pairs those two.
  bool compares_names = true;
};

void require_aligned(const Array& a, const Array& b, const std::vector<AxisPair>& pairs);

/// For operands that are broadcast.
void require_aligned(const std::vector<Array>& operands);

/// For arrays that are joined along `axis`.
void require_aligned_parts(const std::vector<Array>& parts, int axis);

/// For the batch axes of matrices, and for the axis `inner` of `a`, which is -1 or -2, and the rows of `b`. A
/// `b` of one axis is a column.
void require_aligned_matrices(const Array& a, int inner, const Array& b);

}  // namespace crunch::language
