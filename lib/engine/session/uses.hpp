#pragma once

#include <unordered_map>
#include <utility>

#include "engine/graph/graph.hpp"

namespace crunch::session {

/// Counts what depends on each value of a growing graph, so that no question about it takes a walk over the
/// whole graph.
///
/// A value is *wanted* while the user holds it, or a wanted value that is not yet known takes it. After
/// `b = f(a); c = g(b); del a, b`, all three are wanted. Once c is known, only c is.
///
/// A value is *an ancestor* while any held value comes from it, known or not. Its elements are then rarely
/// needed again, but the digest of a job covers them, and the builder may go back to them: it computes
/// `abs(z) ** 2` from z.
class Uses {
 public:
  explicit Uses(const graph::Graph& graph) : graph_(graph) {}

  void hold(graph::ValueId value);
  void release(graph::ValueId value);
  void set_known(graph::ValueId value, bool is_known);

  /// Lets a value that isn't held yet depend on `others` as if they were its operands.
  void link(graph::ValueId value, std::vector<graph::ValueId> others) { links_[value] = std::move(others); }
  [[nodiscard]] bool is_linked(graph::ValueId value) const { return links_.contains(value); }

  /// The number of holds on it, and of the times that a wanted, unknown value takes it.
  [[nodiscard]] int wants(graph::ValueId value) const { return count(value).wants; }
  [[nodiscard]] bool is_ancestor(graph::ValueId value) const { return count(value).descendants > 0; }

  /// The values that have ceased to be wanted, or to be ancestors, since the last call.
  [[nodiscard]] std::vector<graph::ValueId> take_released() { return std::exchange(released_, {}); }

 private:
  struct Count {
    int wants = 0;
    int descendants = 0;
    bool is_known = false;
  };

  [[nodiscard]] Count count(graph::ValueId value) const {
    return std::cmp_less(value, counts_.size()) ? counts_[value] : Count{};
  }

  [[nodiscard]] std::vector<graph::ValueId> operands_of(graph::ValueId value) const;

  /// Adds 1 or -1 to this count of each of `values`, and of the operands of those that it takes from or to
  /// zero.
  void spread(std::vector<graph::ValueId> values, int Count::* which, int change);

  const graph::Graph& graph_;
  std::vector<Count> counts_;
  std::unordered_map<graph::ValueId, std::vector<graph::ValueId>> links_;
  std::vector<graph::ValueId> released_;
};

}  // namespace crunch::session
