#pragma once

#include "engine/graph/runs.hpp"
#include "engine/ops/operands.hpp"

// Nodes that check, search for and supply indices. All indices are int64.
namespace crunch::ops {

/// Python raises it as an IndexError.
class BadIndex : public InputError {
 public:
  /// The `line` is zero if the message needn't name it.
  BadIndex(Index index, Index length, int line);
};

using RunsPointer = std::shared_ptr<const graph::Runs>;

/// Ties the axes of `array` from `first` on, which are those of the `runs`, to an axis of a grid.
void tie_by_runs(graph::Binding& array, std::size_t first, int grid_axis, const RunsPointer& runs);

/// The place of a box's first element among the flat elements of those axes.
[[nodiscard]] Index flat_start(const graph::Binding& array, const Region& slab, std::size_t first,
                               std::size_t axes);

struct IndexCheck {
  Index length = 0;
  /// False for what NumPy takes as an argument and not as a subscript, such as those of `unravel_index`.
  bool takes_negative = true;
  int line = 0;

  /// Throws BadIndex for a subscript, and else a plain InputError, which Python raises as a ValueError.
  [[noreturn]] void refuse(Index index) const;
};

/// The places that `indices` name. The job fails if one names none.
[[nodiscard]] NodePointer make_index_check(const Value& indices, const IndexCheck& check);

/// For each of `length` places: the position plus one, as uint32, of the last of some `places` that is that
/// one, or else zero.
[[nodiscard]] NodePointer make_last_writers(const Value& places, Index length);

/// `numpy.searchsorted` along the last axis of `sorted`. Its other axes are the first ones of `keys`. Both
/// have one of the types f32, f64, i64 and u64.
[[nodiscard]] NodePointer make_search(const Value& sorted, const Value& keys, bool is_right);

/// A row of integers that the host has worked out. A slab is sent only its own part.
[[nodiscard]] NodePointer make_listed(std::vector<Index> integers);

}  // namespace crunch::ops
