#pragma once

#include <unordered_map>

#include "engine/session/part.hpp"
#include "engine/session/uses.hpp"

namespace crunch::session {

/// Remembers how often each call has run, and so decides what a computation keeps beside what was asked of
/// it.
///
/// Only a value that is still wanted afterwards is a candidate. One that fits the memory is kept if most of
/// it is computed anyway, or if it is needed a second time. So `print(y[0])` computes one row, and a loop
/// over the rows computes y once. A larger value would go to the disk, which is slower than a few steps. It
/// is kept once the repeated steps before it add up, as they soon do in a loop, and from then on so are its
/// descendants.
class History {
 public:
  struct Circumstances {
    const Uses& uses;
    IsKnown is_known;
    /// Whether a value was computed, and lies on the disk.
    IsKnown is_spilled;
    /// The bytes that values may take in memory.
    Index room;
  };

  /// Notes that `part` is about to run. Returns the further values to keep, by their numbers in the whole
  /// graph.
  [[nodiscard]] std::vector<graph::ValueId> run_and_keep(const Part& part, const Circumstances& now);

  void forget(graph::ValueId value) { runs_.erase(value); }

 private:
  struct Runs {
    int count = 0;
    /// The parts of its grid that they computed, added up.
    double items = 0;
  };

  /// By the first result of a call.
  std::unordered_map<graph::ValueId, Runs> runs_;
};

}  // namespace crunch::session
