#pragma once

#include "engine/session/loops.hpp"

namespace crunch::session {

/// Turns a loop that adds to a total into a reduction over its rounds.
///
///     for frame in x: total += f(frame)   becomes   total + f(x).sum(axis=0)
///
/// The same goes for `-`, `maximum` and `minimum`. The steps are noted as they come. When a long run of them
/// is used for anything but its next step, the terms of each line go to `Loops`, and those that it can make
/// at once are reduced.
class RunningTotals {
 public:
  explicit RunningTotals(const Loops& loops) : loops_(loops) {}

  /// The argument that `call` would take one step further.
  [[nodiscard]] std::optional<std::size_t> continued_by(const Loops::Call& call) const;

  void note(const std::shared_ptr<const Loops::Call>& call, const language::Object& result);

  /// Ends the run of steps that gave `total`. Returns the same elements from fewer calls, if there are such.
  [[nodiscard]] std::optional<language::Array> ended(const language::Array& total);

 private:
  struct Step {
    std::shared_ptr<const Loops::Call> call;
    /// Which of its two arguments is the total so far.
    std::size_t side = 0;
    /// Of the steps up to this one.
    Index count = 1;

    [[nodiscard]] const language::Array& before() const { return call->arguments[side].second.array; }
    [[nodiscard]] const language::Object& term() const { return call->arguments[1 - side].second; }
  };

  /// Null unless `object` is all of the result of a step.
  [[nodiscard]] const Step* step_behind(const language::Object& object) const;
  [[nodiscard]] std::optional<Step> as_step(const Loops::Call& call) const;

  const Loops& loops_;
  std::unordered_map<graph::ValueId, Step> steps_;
};

}  // namespace crunch::session
