#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "crunch/core/shape.hpp"

namespace crunch {

/// While it lives, launchers that are reserved on this thread borrow memory of the execution space, which
/// must outlast their calls. That spares a GPU slow allocations. *Work space* holds nothing from one call of
/// a launcher to the next, so launchers that run one after another can be lent the same.
class WorkLoan {
 public:
  /// Gives so many bytes that nothing else uses.
  using Lender = std::byte* (*)(Index bytes);

  WorkLoan(std::span<std::byte> work_space, Lender lender)
      : left_(work_space), lender_(lender), outer_(std::exchange(current(), this)) {}
  WorkLoan(const WorkLoan&) = delete;
  WorkLoan& operator=(const WorkLoan&) = delete;
  ~WorkLoan() { current() = outer_; }

  /// Null if this thread has no loan.
  [[nodiscard]] static std::byte* take(Index bytes, bool is_work_space) {
    constexpr Index alignment = 256;
    WorkLoan* const loan = current();
    if (loan == nullptr) return nullptr;
    if (!is_work_space || bytes == 0 || bytes > std::ssize(loan->left_)) return loan->lender_(bytes);
    const Index taken = std::min(round_up(bytes, alignment), std::ssize(loan->left_));
    return std::exchange(loan->left_, loan->left_.subspan(taken)).data();
  }

 private:
  static WorkLoan*& current() {
    thread_local WorkLoan* loan = nullptr;
    return loan;
  }

  std::span<std::byte> left_;
  Lender lender_;
  WorkLoan* outer_;
};

}  // namespace crunch
