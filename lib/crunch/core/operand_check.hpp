#pragma once

#include <algorithm>
#include <initializer_list>

#include "crunch/core/shape.hpp"

namespace crunch {

/// Compares the operands of one call with its plan, before any is touched. A misfit throws
/// `std::invalid_argument`:
///
///     crunch::Gemv: x has the shape (3, 4), but must have (3, 5)
class OperandCheck {
 public:
  /// The batch is that of `result`, whose items have `item_rank` axes. It must outlive the check.
  OperandCheck(const char* call, const Shape& result, int item_rank)
      : call_(call), result_(result), batch_rank_(std::max<Index>(std::ssize(result) - item_rank, 0)) {}

  /// `array` must be the batch of such items. Where it is broadcast, its extent doesn't matter.
  template <class Array>
  void operator()(const char* name, const Array& array, std::initializer_list<Index> item) const {
    require(name, array.shape, array.strides, item);
  }

  /// The same for an operand that may have no data.
  template <class Array>
  void optional(const char* name, const Array& array, std::initializer_list<Index> item) const {
    if (array.data != nullptr) require(name, array.shape, array.strides, item);
  }

  /// The extent of an axis that the plan leaves open, counted from the end, and limited to `most`.
  [[nodiscard]] static Index extent(const Shape& shape, int from_end, Index most = Index{1} << 62) {
    return std::ssize(shape) < from_end ? 1 : std::min(shape.end()[-from_end], most);
  }

 private:
  void require(const char* name, const Shape& shape, const Shape& strides,
               std::initializer_list<Index> item) const;

  const char* call_;
  const Shape& result_;
  Index batch_rank_;
};

/// These throw the `std::invalid_argument`.
[[noreturn]] void refuse_shape(const char* call, const char* name, const Shape& shape, const Shape& wanted);
[[noreturn]] void refuse_call(const char* call, const std::string& reason);

/// Refuses a step of a sum over `total` terms, unless it is whole blocks or ends with the sum.
void require_step(const char* call, const char* terms, Index first, Index count, Index block, Index total);

}  // namespace crunch
