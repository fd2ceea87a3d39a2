#include "engine/references/algebra/matrices.hpp"

#include <algorithm>
#include <memory>

namespace crunch::reference {
namespace {

/// `change(i, j, value)` is the new value at that place.
template <class Change>
ItemArray mapped(const ItemArray& matrix, const Change& change) {
  return {matrix.shape, [=](const Region& region) {
            Values values = matrix.values(region);
            for (Index k = 0; k < std::ssize(values); ++k) {
              values[k] = change(region.start[0] + k / region.count[1], region.start[1] + k % region.count[1],
                                 values[k]);
            }
            return values;
          }};
}

ItemArray zeros(const Shape& shape) {
  return {shape, [](const Region& region) { return Values(region.size()); }};
}

c128 trace(const ItemArray& square) {
  c128 sum{};
  const Partition blocks(whole({square.shape[0]}), {256});
  for (Index b = 0; b < blocks.size(); ++b) {
    const Index first = blocks[b].start[0];
    const Index n = blocks[b].size();
    const Values block = square.values({{first, first}, {n, n}});
    for (Index i = 0; i < n; ++i) sum = sum + block[i * n + i];
  }
  return sum;
}

}  // namespace

ItemArray as_matrix(const ItemArray& item, const std::vector<int>& axes) {
  const auto values = [=](const Region& region) {
    Region stored = whole(item.shape);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      stored.start[axes[i]] = region.start[i];
      stored.count[axes[i]] = region.count[i];
    }
    Values as_stored = item.values(stored);
    if (axes.front() <= axes.back()) return as_stored;
    Values transposed(as_stored.size());
    for (Index i = 0; i < region.size(); ++i) {
      transposed[i] = as_stored[i % region.count[1] * region.count[0] + i / region.count[1]];
    }
    return transposed;
  };
  return {{item.shape[axes[0]], axes.size() == 2 ? item.shape[axes[1]] : 1}, values};
}

ItemArray transposed(const ItemArray& matrix) { return as_matrix(matrix, {1, 0}); }

ItemArray conjugated(const ItemArray& matrix, bool conjugate) {
  return conjugate ? mapped(matrix, [](Index, Index, c128 value) { return conj(value); }) : matrix;
}

ItemArray identity(Index n) {
  return mapped(zeros({n, n}), [](Index i, Index j, c128) { return c128{i == j ? 1.0 : 0.0, 0}; });
}

ItemArray mirrored(const ItemArray& square) {
  const ItemArray lower = mapped(square, [](Index i, Index j, c128 value) {
    return i == j ? c128{value.re / 2, 0} : (i > j ? value : c128{});
  });
  return {square.shape, [lower, upper = conjugated(transposed(lower))](const Region& region) {
            Values values = lower.values(region);
            std::ranges::transform(values, upper.values(region), values.begin(), std::plus{});
            return values;
          }};
}

ItemArray with_ridge(const ItemArray& square, double ridge) {
  if (ridge == 0) return square;
  const c128 shift = trace(square) * (ridge / static_cast<double>(square.shape[0]));
  return mapped(square, [=](Index i, Index j, c128 value) { return i == j ? value + shift : value; });
}

ItemArray remembering(const ItemArray& matrix) {
  return {matrix.shape, [=, last = std::make_shared<std::pair<Region, Values>>()](const Region& region) {
            if (last->first != region) *last = {region, matrix.values(region)};
            return last->second;
          }};
}

ItemArray outer_columns(const ItemArray& matrix, Index width) {
  const Index skipped = matrix.shape[1] - 2 * width;
  if (skipped <= 0) return matrix;
  const auto values = [=](const Region& region) {
    const Index rows = region.count[0];
    const Index first = region.start[1];
    const Index on_left = std::clamp<Index>(width - first, 0, region.count[1]);
    const Index on_right = region.count[1] - on_left;
    const Values left = matrix.values({region.start, {rows, on_left}});
    const Values right = matrix.values({{region.start[0], first + on_left + skipped}, {rows, on_right}});
    Values both;
    for (Index row = 0; row < rows; ++row) {
      std::copy_n(left.begin() + row * on_left, on_left, std::back_inserter(both));
      std::copy_n(right.begin() + row * on_right, on_right, std::back_inserter(both));
    }
    return both;
  };
  return {{matrix.shape[0], 2 * width}, values};
}

ItemArray corners(const ItemArray& matrix, Index width) {
  return transposed(outer_columns(transposed(outer_columns(matrix, width)), width));
}

}  // namespace crunch::reference
