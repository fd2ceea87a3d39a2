#pragma once

#include "crunch/scan/lines.hpp"
#include "crunch/scan/recursive_plan.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// A stable recursive filter, for any part of a batch of recordings. It computes in double precision. The
/// bits of an output depend on the plan, and not on how the recording is cut into calls.
///
/// A state is an array with the filter's `width` as its times, as `lfilter` has it.
class RecursiveFilter {
 public:
  RecursiveFilter(RecursiveOptions options, RecursivePlan plan, const Machine& machine = this_machine());

  /// What `reserve` allocates for calls with so many lines, and so many outputs of each.
  [[nodiscard]] Index bytes(Index lines, Index outputs) const;
  void reserve(const ExecutionSpace& space, Index lines, Index outputs);

  /// Queues the outputs `y`, whose times include the edge. `x`, whose times don't, holds the samples of their
  /// segments and of the memory before those. `initial` may be null.
  void operator()(const ExecutionSpace& space, LineLayout lines, const Stretch& x, const void* initial,
                  const Stretch& y) const;

  /// Queues the state after the last time. `x` holds what the last output would need.
  void final_state(const ExecutionSpace& space, LineLayout lines, const Stretch& x, const void* initial,
                   void* state) const;

  [[nodiscard]] std::string describe() const { return plan_.describe(); }

 private:
  [[nodiscard]] Index end_values(Index lines, Index outputs) const;
  void run(const ExecutionSpace& space, LineLayout lines, const Stretch& x, const void* initial,
           const Stretch& y, void* state) const;

  RecursiveOptions options_;
  RecursivePlan plan_;
  Machine machine_;
  /// The plan's coefficients, its steady state and its powers.
  Buffer<double> tables_;
  /// What the first sweep leaves.
  Buffer<double> ends_;
};

}  // namespace crunch
