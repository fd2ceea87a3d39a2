#pragma once

#include "crunch/scan/recursive_plan.hpp"
#include "engine/ops/operands.hpp"

// Nodes whose outputs depend on what came before along an `axis`, which is not empty. They need no axis that
// runs in order: a small array holds the state before each block of a line, and any slab starts from those.
// The arrays of states and totals have the shape of `x`, but for that axis.
namespace crunch::ops {

[[nodiscard]] NodePointer make_cumsum(const Value& x, int axis);

/// The steps of an `InOrder`. The first takes `x` and the initial state, and yields the state after each
/// block. The second takes `x` and the state before each block.
[[nodiscard]] NodePointer make_end_states(const Value& x, int axis, const Recurrence& recurrence);
[[nodiscard]] NodePointer make_outputs_in_order(const Value& x, int axis, const Recurrence& recurrence);

struct RecursiveSettings {
  int axis = 0;
  RecursiveOptions options{};
  /// Whether the initial state is its second operand.
  bool has_initial = false;
  /// So many outputs are left out at each end.
  Index cropped = 0;
};

/// The outputs of a `RecursiveFilter`, and its final state. Null for a filter that must run in order.
[[nodiscard]] NodePointer make_recursive_filter(const Value& x, const RecursiveSettings& settings);
[[nodiscard]] NodePointer make_final_state(const Value& x, const RecursiveSettings& settings);

}  // namespace crunch::ops
