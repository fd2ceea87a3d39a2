#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "crunch/core/divisor.hpp"
#include "crunch/core/shape.hpp"

namespace crunch {

/// One offset for each of `K` operands.
template <int K>
using Offsets = std::array<Index, K>;

/// Turns the number of an item into its offsets in `K` strided operands. An operand need not be an
/// array: with a stride of one on a single axis, its offset is the coordinate on that axis.
template <int K>
struct Batch {
  static constexpr int max_rank = 4;
  static constexpr Index max_count = Index{1} << 30;

  int count = 1;
  int rank = 1;
  /// Innermost axis first.
  std::array<Divisor, max_rank> extents{};
  std::array<Offsets<K>, max_rank> strides{};
  Offsets<K> origin{};

  CRUNCH_INLINE Offsets<K> operator()(int item) const {
    Offsets<K> offsets = origin;
    CRUNCH_UNROLL
    for (int axis = 0; axis < max_rank; ++axis) {
      const bool outermost = axis == max_rank - 1 || axis == rank - 1;
      const Division split = outermost ? Division{0, item} : extents[axis].divide(item);
      CRUNCH_UNROLL
      for (int k = 0; k < K; ++k) offsets[k] += split.remainder * strides[axis][k];
      if (outermost) break;
      item = split.quotient;
    }
    return offsets;
  }
};

/// The axes of a batch on the host: any number, of any size, outermost first.
template <int K>
class BatchAxes {
 public:
  /// Takes the first `shape.size()` strides of each operand.
  BatchAxes(const Shape& shape, const std::array<Shape, K>& strides) : axes_(shape.size()) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      axes_[axis].extent = shape[axis];
      for (int k = 0; k < K; ++k) axes_[axis].strides[k] = strides[k][axis];
    }
  }

  /// Renumbers the items in the memory order of an array with these strides.
  BatchAxes& follow(const Shape& strides) {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) axes_[axis].key = std::abs(strides[axis]);
    std::stable_sort(axes_.begin(), axes_.end(), [](const Axis& a, const Axis& b) { return a.key > b.key; });
    return *this;
  }

  /// Sets the offsets of the first item.
  BatchAxes& from(const Offsets<K>& origin) {
    origin_ = origin;
    return *this;
  }

  /// Batches of at most `most` items that cover every item once, in order. Nearly always there is one:
  /// axes that continue each other are merged.
  [[nodiscard]] std::vector<Batch<K>> batches(Index most = Batch<K>::max_count) const {
    std::vector<Axis> merged;
    for (const Axis& axis : axes_) {
      if (axis.extent == 0) return {};
      if (axis.extent == 1) continue;
      if (!merged.empty() && axis.continues_into(merged.back())) {
        merged.back() = {merged.back().extent * axis.extent, axis.strides};
      } else {
        merged.push_back(axis);
      }
    }
    if (merged.empty()) merged.push_back({1, {}});
    std::vector<Batch<K>> batches;
    cut(merged, origin_, most, batches);
    return batches;
  }

 private:
  struct Axis {
    Index extent = 1;
    Offsets<K> strides{};
    Index key = 0;

    [[nodiscard]] bool continues_into(const Axis& outer) const {
      return std::equal(strides.begin(), strides.end(), outer.strides.begin(),
                        [&](Index own, Index outers) { return own * extent == outers; });
    }
  };

  static void cut(std::vector<Axis> axes, Offsets<K> origin, Index most, std::vector<Batch<K>>& batches) {
    const Axis outer = axes.front();
    Index inner = 1;
    for (std::size_t axis = 1; axis < axes.size(); ++axis) inner *= axes[axis].extent;
    const bool peel = inner > most || axes.size() > Batch<K>::max_rank;
    const Index step = peel ? 1 : most / inner;
    for (Index first = 0; first < outer.extent; first += step) {
      if (peel) {
        cut({axes.begin() + 1, axes.end()}, origin, most, batches);
      } else {
        axes.front().extent = std::min(step, outer.extent - first);
        batches.push_back(batch_of(axes, origin));
      }
      for (int k = 0; k < K; ++k) origin[k] += step * outer.strides[k];
    }
  }

  static Batch<K> batch_of(const std::vector<Axis>& axes, const Offsets<K>& origin) {
    Batch<K> batch{.rank = static_cast<int>(axes.size()), .origin = origin};
    for (int axis = 0; axis < batch.rank; ++axis) {
      const Axis& source = axes[batch.rank - 1 - axis];
      batch.count *= static_cast<int>(source.extent);
      batch.extents[axis] = Divisor(static_cast<int>(source.extent));
      batch.strides[axis] = source.strides;
    }
    return batch;
  }

  std::vector<Axis> axes_;
  Offsets<K> origin_{};
};

/// The strides that make an operand's offset the coordinate on `axis`; all zero for a negative one.
[[nodiscard]] inline Shape coordinate_strides(std::size_t rank, Index axis) {
  Shape strides(rank, 0);
  if (axis >= 0) strides[axis] = 1;
  return strides;
}

/// The batch whose offsets are the coordinates in a box of `K` axes.
template <int K>
[[nodiscard]] BatchAxes<K> coordinates(const Shape& extents) {
  std::array<Shape, K> strides;
  for (int axis = 0; axis < K; ++axis) strides[axis] = coordinate_strides(K, axis);
  return {extents, strides};
}

/// The extents of the axes before the last `item_rank`.
[[nodiscard]] inline Shape batch_shape(const Shape& shape, int item_rank) {
  return {shape.begin(), shape.end() - item_rank};
}

}  // namespace crunch
