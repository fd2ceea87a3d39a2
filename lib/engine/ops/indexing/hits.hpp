#pragma once

#include "engine/ops/indexing/indices.hpp"

// Nodes for the hits of a mask, which has at least one axis and one element. See crunch/indexing/hits.hpp.
namespace crunch::ops {

/// How a mask is cut into segments, each of which is a box: so many `rows` of one `axis`.
struct MaskCut {
  explicit MaskCut(const Shape& mask);

  /// The flat elements of a segment.
  [[nodiscard]] graph::Range run_of(Index segment) const;

  int axis = 0;
  Index rows = 0;
  /// The elements of one row, and of all rows of that axis.
  Index row = 1;
  Index line = 0;
};

/// The number of hits in each segment.
[[nodiscard]] NodePointer make_hit_counts(const Value& mask);

/// For each place of a grid: some whole segments of a mask, and what goes with them.
struct HitRuns {
  RunsPointer truths;
  /// The part of the ranks, which has one more than the segments.
  RunsPointer ranks;
  RunsPointer hits;
};

enum class HitUse {
  /// `flatnonzero(mask)`. Its operands are the mask and the number of hits before each segment and the end.
  list,
  /// `source[mask]`. The source is a third operand.
  select,
  /// The flat source after `source[mask] = values`. The values are a fourth operand, and the runs skip
  /// nothing.
  place,
};

[[nodiscard]] NodePointer make_hits(HitUse use, Type type, const HitRuns& runs);

/// Nothing for any other node than those.
[[nodiscard]] std::optional<HitUse> hit_use_of(const graph::Node& node);

}  // namespace crunch::ops
