#include "crunch/core/operand_check.hpp"

#include <algorithm>
#include <stdexcept>

namespace crunch {

void OperandCheck::require(const char* name, const Shape& shape, const Shape& strides,
                           std::initializer_list<Index> item) const {
  if (strides.size() != shape.size()) {
    refuse_call(call_, std::string(name) + " has the shape " + to_string(shape) + ", and the strides " +
                           to_string(strides));
  }
  bool fits = std::ssize(shape) == batch_rank_ + std::ssize(item) &&
              std::equal(item.begin(), item.end(), shape.begin() + batch_rank_);
  for (Index axis = 0; fits && axis < batch_rank_; ++axis)
    fits = shape[axis] == result_[axis] || strides[axis] == 0;
  if (fits) return;
  Shape wanted(result_.begin(), result_.begin() + batch_rank_);
  for (const Index extent : item) wanted.push_back(extent);
  refuse_shape(call_, name, shape, wanted);
}

void refuse_shape(const char* call, const char* name, const Shape& shape, const Shape& wanted) {
  refuse_call(call, std::string(name) + " has the shape " + to_string(shape) + ", but must have " +
                        to_string(wanted));
}

void refuse_call(const char* call, const std::string& reason) {
  throw std::invalid_argument(std::string(call) + ": " + reason);
}

void require_step(const char* call, const char* terms, Index first, Index count, Index block, Index total) {
  const Index end = first + count;
  if (first >= 0 && first % block == 0 && (end == total || (end < total && end % block == 0))) return;
  refuse_call(call, "the " + std::string(terms) + " from " + std::to_string(first) + " to " +
                        std::to_string(end) + " are not whole blocks of " + std::to_string(block) +
                        " within the plan's " + std::to_string(total));
}

}  // namespace crunch
