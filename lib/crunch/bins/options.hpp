#pragma once

#include <algorithm>
#include <cmath>

#include "crunch/core/type.hpp"

namespace crunch {

inline constexpr Index max_bins = Index{1} << 29;

/// How the terms of one long row fall into bins. A term that has no bin is left out.
struct BinOptions {
  /// Terms of i32 or i64 are the numbers of their bins. Those of f32 or f64 go by `bins + 1` edges of their
  /// type, which don't fall. As in NumPy's `histogram`, a bin has its lower edge, and the last one has both.
  Type type{};
  /// Both are at least one.
  Index terms = 1;
  Index bins = 1;
  /// No edge is further than this from where equal widths would put it, in such widths. It changes no result,
  /// but most terms then need no look at the edges.
  double unevenness = 1;
};

/// The `unevenness` of edges that don't fall.
template <class Edges>
[[nodiscard]] double unevenness_of(const Edges& edges) {
  const long double first = edges.front();
  const auto bins = static_cast<long double>(edges.size() - 1);
  const long double width = (edges.back() - first) / bins;
  if (!std::isnormal(width)) return 1;
  long double most = 0;
  for (std::size_t i = 0; i < edges.size(); ++i)
    most = std::max(most, std::abs((edges[i] - first) / width - static_cast<long double>(i)));
  return static_cast<double>(most);
}

/// A part of the row, in the device's memory.
struct BinStep {
  const void* x = nullptr;
  Index terms = 0;
  /// The place of its first term in the whole row.
  Index first = 0;
  const void* edges = nullptr;
};

}  // namespace crunch
