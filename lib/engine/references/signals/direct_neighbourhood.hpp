#pragma once

#include "crunch/image/options.hpp"
#include "engine/references/sample.hpp"

namespace crunch::reference {

/// A filter, and where one of its items lies.
struct NeighbourhoodItem {
  const NeighbourhoodOptions& options;
  /// Of the whole input.
  Shape shape;
  Shape first_input;
  Shape first_output;
  Type type;
};

/// Gathers the elements under the footprint for a few outputs. A sum's error is relative to the sum of its
/// terms' magnitudes, and an order statistic has none.
[[nodiscard]] Deviation check_neighbourhoods(const ItemArray& in, const ItemArray& out,
                                             const NeighbourhoodItem& item);

}  // namespace crunch::reference
