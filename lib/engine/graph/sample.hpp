#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "base/layout/element.hpp"
#include "base/layout/region.hpp"

namespace crunch::graph {

/// Elements of any type, on the host. An integer is the sum of both parts: `re` is the nearest double, and
/// `im` what that lacks. So `im` is zero up to 2^53, and 2^63 - 1 is {2^63, -1}.
using Values = std::vector<c128>;

[[nodiscard]] inline c128 value_of_integer(Integer integer) {
  const auto nearest = static_cast<double>(integer);
  return {nearest, static_cast<double>(integer - static_cast<Integer>(nearest))};
}

[[nodiscard]] inline Integer integer_in(c128 value) {
  return static_cast<Integer>(value.re) + static_cast<Integer>(value.im);
}

/// Between values and the dense elements of one of the 13 types.
[[nodiscard]] Values load_values(std::span<const std::byte> stored, Element element);
void store_values(const Values& values, Element element, std::byte* stored);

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
