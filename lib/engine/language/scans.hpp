#pragma once

#include "crunch/scan/recursive_plan.hpp"
#include "engine/language/graph_builder.hpp"

// Running sums and recursive filters along one `axis`, which may be longer than memory.
namespace crunch::language {

/// In the type of `x`, which is floating, int64 or uint64.
[[nodiscard]] Array running_sums(const Array& x, int axis);
[[nodiscard]] Array running_products(const Array& x, int axis);

struct Scanned {
  Array outputs;
  /// After the last time. It is computed only where an initial state is given.
  Array state;
};

/// In the type of `x`, which is floating. A state has the shape of `x`, with the filter's width along `axis`.
/// Without an `initial` one it is zero.
[[nodiscard]] Scanned filtered_recursively(const Array& x, int axis, const Recurrence& filter,
                                           const std::optional<Array>& initial = {});

/// What `filtfilt` adds at each end of a recording.
struct Padding {
  Extension extension = Extension::odd;
  Index edge = 0;

  /// Throws InputError unless the `axis` of `x` is longer.
  void require_room(const Array& x, int axis) const;
  [[nodiscard]] Array around(const Array& x, int axis) const;
};

/// From rows of b0, b1, b2, a0, a1 and a2. Throws InputError unless each a0 is 1.
[[nodiscard]] Recurrence sections_from(graph::Values rows);

/// SciPy's default `padlen` for sections.
[[nodiscard]] Index usual_edge(const Recurrence& filter);

/// Forwards and then backwards, each time from the steady state.
[[nodiscard]] Array filtered_both_ways(const Array& x, int axis, const Recurrence& filter,
                                       const Padding& padding);

/// The shape of `array`, with this `length` along `axis`.
[[nodiscard]] Shape shape_with(const Array& array, int axis, Index length);

}  // namespace crunch::language
