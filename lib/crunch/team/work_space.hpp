#pragma once

#include "crunch/core/work_loan.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// As `allocate`, for an array that holds nothing from one call of its launcher to the next. It comes from
/// the thread's WorkLoan if that has room.
template <class T>
[[nodiscard]] Buffer<T> allocate_work(const ExecutionSpace& space, const std::string& label, Index count) {
  std::byte* const lent = WorkLoan::take(count * Index{sizeof(T)});
  if (lent == nullptr) return allocate<T>(space, label, count);
  return {std::shared_ptr<void>(std::shared_ptr<void>(), lent), count};
}

}  // namespace crunch
