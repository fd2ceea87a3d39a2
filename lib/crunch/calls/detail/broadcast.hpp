#pragma once

#include "crunch/core/operand_check.hpp"
#include "crunch/core/strided.hpp"

namespace crunch::detail {

/// The batch of one call: the leading axes of its result.
class CallBatch {
 public:
  CallBatch(const Shape& result, int item_rank)
      : shape_(result.begin(), result.end() - std::min<Index>(item_rank, std::ssize(result))) {}

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index items() const { return element_count(shape_); }

  /// An input over the whole batch. One that doesn't broadcast is left as it is, for its launcher to refuse.
  template <class T>
  [[nodiscard]] Strided<const T> broadcast(const Strided<const T>& input, int item_rank) const {
    const Index missing = std::ssize(shape_) + item_rank - std::ssize(input.shape);
    if (missing < 0 || missing > std::ssize(shape_)) return input;
    Strided<const T> all = input;
    all.shape.insert(all.shape.begin(), missing, 1);
    all.strides.insert(all.strides.begin(), missing, 0);
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      if (all.shape[axis] == shape_[axis]) continue;
      if (all.shape[axis] != 1) return input;
      all.shape[axis] = shape_[axis];
      all.strides[axis] = 0;
    }
    return all;
  }

  /// The items of a broadcast input that are not repeats of another.
  [[nodiscard]] Index distinct(const Shape& strides) const {
    Index count = 1;
    for (std::size_t axis = 0; axis < std::min(shape_.size(), strides.size()); ++axis)
      count *= strides[axis] == 0 ? 1 : shape_[axis];
    return count;
  }

 private:
  Shape shape_;
};

template <class T>
[[nodiscard]] Index rows_of(const Strided<T>& matrices) {
  return OperandCheck::extent(matrices.shape, 2);
}

template <class T>
[[nodiscard]] Index length_of(const Strided<T>& array) {
  return OperandCheck::extent(array.shape, 1);
}

}  // namespace crunch::detail
