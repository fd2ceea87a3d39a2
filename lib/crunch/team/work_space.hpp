#pragma once

#include "crunch/core/work_loan.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// As `allocate`, but from the thread's WorkLoan if there is one.
template <class T>
[[nodiscard]] Buffer<T> borrow(const ExecutionSpace& space, const std::string& label, Index count,
                               bool is_work_space = false) {
  std::byte* const lent = WorkLoan::take(count * Index{sizeof(T)}, is_work_space);
  if (lent == nullptr) return allocate<T>(space, label, count);
  return {std::shared_ptr<void>(lent, [](void* /*lent*/) {}), count};
}

/// The same for an array that holds nothing from one call of its launcher to the next.
template <class T>
[[nodiscard]] Buffer<T> allocate_work(const ExecutionSpace& space, const std::string& label, Index count) {
  return borrow<T>(space, label, count, true);
}

}  // namespace crunch
