#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "crunch/core/shape.hpp"

namespace crunch {

/// While it lives, launchers that are reserved on this thread take their work space from `memory`, as far as
/// that reaches. Work space holds nothing from one call of a launcher to the next, so launchers that run one
/// after another can be lent the same memory.
class WorkLoan {
 public:
  /// `memory` is in the execution space, and must outlast the launchers' calls.
  explicit WorkLoan(std::span<std::byte> memory) : left_(memory), outer_(std::exchange(current(), this)) {}
  WorkLoan(const WorkLoan&) = delete;
  WorkLoan& operator=(const WorkLoan&) = delete;
  ~WorkLoan() { current() = outer_; }

  /// Null if this thread has no loan with so many `bytes` left.
  [[nodiscard]] static std::byte* take(Index bytes) {
    constexpr Index alignment = 256;
    WorkLoan* const loan = current();
    if (loan == nullptr || bytes > std::ssize(loan->left_)) return nullptr;
    const Index taken = std::min(round_up(bytes, alignment), std::ssize(loan->left_));
    return std::exchange(loan->left_, loan->left_.subspan(taken)).data();
  }

 private:
  static WorkLoan*& current() {
    thread_local WorkLoan* loan = nullptr;
    return loan;
  }

  std::span<std::byte> left_;
  WorkLoan* outer_;
};

}  // namespace crunch
