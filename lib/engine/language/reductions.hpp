#pragma once

#include "engine/language/graph_builder.hpp"
#include "engine/ops/arrays/reduction.hpp"

namespace crunch::language {

/// The axes of a reduction, and whether they stay with length 1.
struct Over {
  std::vector<int> axes;
  bool keeps_axes = false;

  [[nodiscard]] Over kept() const { return {axes, true}; }
  [[nodiscard]] Index terms(const Array& array) const;
};

/// What NumPy's arguments `axis` and `keepdims` say.
[[nodiscard]] Over over_given(const Array& array, const Object& axis, const Object& keepdims);

[[nodiscard]] Array reduced(ops::Reduction reduction, Array array, Over over);
[[nodiscard]] Array sum(const Array& array, const Over& over);
[[nodiscard]] Array mean(const Array& array, const Over& over);

/// Welch's method with the median for the mean. `powers` has the segments along its last axis, and the bias
/// of their median is removed.
[[nodiscard]] Array median_of_segments(const Array& powers);

/// `sum(abs(array)**2) / divisor`, and its root. Nothing overflows or underflows before the result does. The
/// `divisor` is a number, or an array in the shape of the result.
[[nodiscard]] Array mean_of_squares(const Array& array, const Over& over, const Object& divisor);
[[nodiscard]] Array root_of_squares(const Array& array, const Over& over, const Object& divisor);

/// Powers of two that bring the mean magnitudes of a floating `array` near 1. They broadcast against it.
[[nodiscard]] Array scale_towards_one(const Array& array, const Over& over);

}  // namespace crunch::language
