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

/// Which outputs of a stable filter a NaN or an infinity spoils. See nan_searches.hpp.
enum class NanReach { memory, later_outputs, line };

/// Where each line is searched for such a value: in so many values of the `initial` state, in the `head`
/// first samples, and in the `tail`.
struct NanSearch {
  Index initial = 0;
  Index head = 0;
  graph::Range tail{};
};

/// The end of what a watching filter throws. A user sees it only from a shard, which can't start again alone.
inline constexpr std::string_view unforeseen_nan_message =
    "a filter has met a NaN or an infinity. In SciPy that spoils the rest of its line, which other "
    "shards can't know. Replace it first, as by np.nan_to_num, or run without --shard";

[[nodiscard]] inline InputError unforeseen_nan(int line) {
  return InputError("line " + std::to_string(line) + ": " + std::string(unforeseen_nan_message));
}

struct RecursiveSettings {
  int axis = 0;
  RecursiveOptions options{};
  /// Whether the initial state is its second operand.
  bool has_initial = false;
  /// So many outputs are left out at each end.
  Index cropped = 0;
  /// Any but the first is for a filter that runs forwards and crops nothing.
  NanReach nan_reach = NanReach::memory;
  /// If it is set, the last operand has the first place that this search has found in each line.
  std::optional<NanSearch> searched{};
  /// Of the script, for the error.
  int line = 0;
};

/// The outputs of a `RecursiveFilter`, and its final state. Null for a filter that must run in order.
[[nodiscard]] NodePointer make_recursive_filter(const Value& x, const RecursiveSettings& settings);
[[nodiscard]] NodePointer make_final_state(const Value& x, const RecursiveSettings& settings);

/// Null for any other node than those two.
[[nodiscard]] const RecursiveSettings* recursive_settings_of(const graph::Node& node);

}  // namespace crunch::ops
