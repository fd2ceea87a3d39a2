#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "base/layout/region.hpp"

namespace crunch::graph {

using Values = std::vector<c128>;

/// One item of an operand, with batch axes of length 1. It may be larger than memory, so it is read in parts.
struct ItemArray {
  Shape shape;
  std::function<Values(const Region&)> values;
};

/// One that is held in memory.
[[nodiscard]] ItemArray array_of(const Shape& shape, Values values);

/// One item of each operand and result of a node.
struct Sample {
  std::vector<ItemArray> inputs;
  std::vector<ItemArray> results;
  /// Where in the node's grid it is.
  Region item{};
};

/// How far some values of a result are from the exact ones. Its sums have the range to square any double.
struct Deviation {
  double tolerance = 0;
  /// The square of the norm that the error is relative to.
  long double scale = 0;
  long double squared_error = 0;
  Index values = 0;

  /// Where the exact value is not finite, there is nothing to be near to.
  void add(c128 actual, c128 exact) {
    if (!is_finite(exact)) return;
    ++values;
    squared_error +=
        is_finite(actual) ? square(actual - exact) : std::numeric_limits<long double>::infinity();
  }

  [[nodiscard]] double error() const {
    return squared_error == 0 ? 0 : static_cast<double>(std::sqrt(squared_error / scale));
  }

  [[nodiscard]] static bool is_finite(c128 value) {
    return std::isfinite(value.re) && std::isfinite(value.im);
  }

  /// The squared magnitude, or zero for a value that is not finite.
  [[nodiscard]] static long double square(c128 value) {
    const long double re = value.re;
    const long double im = value.im;
    return is_finite(value) ? re * re + im * im : 0;
  }
};

}  // namespace crunch::graph
