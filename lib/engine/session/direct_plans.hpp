#pragma once

#include <unordered_map>

#include "engine/language/graph_builder.hpp"
#include "engine/session/at_once.hpp"
#include "engine/session/session.hpp"

namespace crunch::session {

/// All that recording a call and planning its results finds out, for operands that are dense arrays on the
/// device. It holds for any others of the same shapes and types.
struct DirectPlan {
  struct Result {
    graph::Value value;
    std::string units{};
    language::Arrangement arrangement{};
    /// Its inputs are some of the operands, and its output is this result. Nothing if it must be computed in
    /// the session's graph: it needs slabs, say, or shares its work with another result.
    std::optional<WholeCalls> calls{};
    /// For each input of those: the number of the operand.
    std::vector<int> operands{};
  };

  /// What the call returns. Its arrays are null, and stand for the `results` in their order.
  Item form;
  std::vector<Result> results;
};

/// The plans of the calls that a session has had more than once.
class DirectPlans {
 public:
  using Arguments = std::vector<std::pair<std::string, Item>>;
  /// Makes an empty graph's builder, with the options of the session.
  using MakeBuilder = std::function<std::shared_ptr<language::Builder>()>;

  /// `memory` is the most that a call may work in.
  DirectPlans(MakeBuilder make_builder, Index memory)
      : make_builder_(std::move(make_builder)), memory_(memory) {}

  /// `operands` has each array of the `arguments` once. Null for a call that is new, that fails, or whose
  /// graph depends on the operands' elements.
  [[nodiscard]] std::shared_ptr<const DirectPlan> plan_for(const std::string& path,
                                                           const Arguments& arguments,
                                                           const std::vector<Handle>& operands);

 private:
  struct Entry {
    bool is_planned = false;
    std::shared_ptr<const DirectPlan> plan{};
  };

  MakeBuilder make_builder_;
  Index memory_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace crunch::session
