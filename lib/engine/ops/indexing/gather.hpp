#pragma once

#include "engine/ops/indexing/indices.hpp"

namespace crunch::ops {

struct GatherSettings {
  /// The indices count the flat elements of so many neighbouring `axes` of the source, from `axis` on. In the
  /// result, the indices' own axes stand in their place.
  int axis = 0;
  int axes = 1;
  /// If it is given, an index names the first of so many places, which are a further axis after those.
  std::optional<Index> window{};
  /// As for `numpy.take_along_axis`: the indices have the source's shape, but for the one axis.
  bool is_along_axis = false;
  /// Whether slabs may cut the axes after the indexed ones. That lets them hold less of the source, but
  /// narrow parts of rows are slow to fetch.
  bool cuts_rows = true;
  int line = 0;
  /// Without these, each slab has the indexed axes whole. With them, a place of the grid is a run of the
  /// indices' first axis, and the run of the source that those name.
  RunsPointer source_runs{};
  RunsPointer index_runs{};
};

/// The job fails with BadIndex if an index is out of range. Neither value is empty.
[[nodiscard]] NodePointer make_gather(const Value& source, const Value& indices,
                                      const GatherSettings& settings);

}  // namespace crunch::ops
