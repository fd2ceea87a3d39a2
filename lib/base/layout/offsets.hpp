#pragma once

#include <algorithm>
#include <memory>

#include "crunch/core/shape.hpp"

namespace crunch {

/// The borders of a ragged batch: item i is the rows from entry i to entry i + 1. Null for a dense batch.
using ItemOffsets = std::shared_ptr<const Shape>;

/// The offsets, from zero, of items that have `size(rows)` for each item of `offsets`.
template <class Size>
[[nodiscard]] Shape mapped_offsets(const Shape& offsets, const Size& size) {
  Shape mapped(offsets.size(), 0);
  for (std::size_t i = 1; i < offsets.size(); ++i)
    mapped[i] = mapped[i - 1] + size(offsets[i] - offsets[i - 1]);
  return mapped;
}

/// The offsets, from zero, of `count` items from `first` on.
[[nodiscard]] inline Shape some_offsets(const Shape& offsets, Index first, Index count) {
  return mapped_offsets({offsets.begin() + first, offsets.begin() + first + count + 1},
                        [](Index rows) { return rows; });
}

/// The first of the `count` consecutive items that have the most rows.
[[nodiscard]] inline Index heaviest_items(const Shape& offsets, Index count) {
  Index best = 0;
  for (Index i = 1; i + count < std::ssize(offsets); ++i) {
    if (offsets[i + count] - offsets[i] > offsets[best + count] - offsets[best]) best = i;
  }
  return best;
}

/// The most rows that `count` consecutive items have.
[[nodiscard]] inline Index most_rows(const Shape& offsets, Index count) {
  count = std::min(count, std::ssize(offsets) - 1);
  const Index first = heaviest_items(offsets, count);
  return offsets[first + count] - offsets[first];
}

}  // namespace crunch
