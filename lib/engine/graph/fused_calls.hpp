#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/graph/node.hpp"

namespace crunch::graph {

/// One of the calls whose work a fused node does.
struct Part {
  std::shared_ptr<const Node> node;
  /// What messages call it.
  std::string name;
  /// One for each operand of `node`. The fused node's operands are numbered first, and then its parts.
  std::vector<int> arguments;
  /// Its result from one element of each argument, computed on the host. A reduction has none.
  std::function<c128(const Values&)> evaluate{};
};

/// What a fused node stands for. The values between its parts are never stored, so whoever checks those has
/// to compute them again from the operands.
struct FusedCalls {
  static constexpr int most_parts = 64;

  /// For `--explain`, such as "view, to c64, multiply".
  std::string description;
  /// Of a chain, in order. The last yields the node's result.
  std::vector<Part> parts{};
  /// For each operand of a chain: the one element that a place of the grid takes. The node's own binding
  /// holds more where it shares a margin with another operand.
  std::vector<Binding> elements{};
};

/// A node that does the work of several calls.
class FusedNode : public Node {
 public:
  [[nodiscard]] const FusedCalls& calls() const { return calls_; }

 protected:
  explicit FusedNode(FusedCalls calls) : calls_(std::move(calls)) {}

  FusedCalls calls_;
};

/// Null for any other node.
[[nodiscard]] inline const FusedCalls* fused_calls_of(const Node& node) {
  const auto* const fused = dynamic_cast<const FusedNode*>(&node);
  return fused != nullptr ? &fused->calls() : nullptr;
}

/// Null unless the node is a chain, and so has parts.
[[nodiscard]] inline const FusedCalls* chained_calls_of(const Node& node) {
  const FusedCalls* const calls = fused_calls_of(node);
  return calls != nullptr && !calls->parts.empty() ? calls : nullptr;
}

}  // namespace crunch::graph
