#pragma once

#include "crunch/eigen/detail/plan.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/threads.hpp"

namespace crunch::eigen {

inline constexpr int operand_count = 6;

/// What the three launchers share: a plan, the work space that its method needs, and the way to its kernel.
template <class T>
class Runner {
 public:
  Runner(const EigenPlan& plan, const Machine& machine)
      : plan_(plan), order_(machine.lane_order), threads_(host_threads()) {}

  [[nodiscard]] const EigenPlan& plan() const { return plan_; }
  [[nodiscard]] Index bytes(Index items) const { return elements(items) * Index{sizeof(T)}; }

  void reserve(const ExecutionSpace& space, Index items) {
    if (plan_.method == EigenPlan::Method::lapack) {
      on_host_ = {detail::allocate_on_host("crunch::eigen::lapack", bytes(items)), elements(items)};
    } else {
      memory_ = allocate<T>(space, "crunch::eigen::work", elements(items));
    }
  }

  /// Defined in tasks.hpp.
  template <class Task>
  void run(const ExecutionSpace& space, const Task& task, const Shape& batch,
           const std::array<Shape, operand_count>& strides) const;

 private:
  [[nodiscard]] Index elements(Index items) const {
    if (plan_.method == EigenPlan::Method::lapack)
      return std::min<Index>(items, threads_) * plan_.host_elements;
    return plan_.method == EigenPlan::Method::memory
               ? round_up(items, plan_.crews.count) * plan_.matrix_elements
               : 0;
  }

  EigenPlan plan_;
  LaneOrder order_;
  int threads_;
  Buffer<T> memory_;
  Buffer<T> on_host_;
};

}  // namespace crunch::eigen
