#include "engine/graph/repeats.hpp"

#include <algorithm>

#include "engine/graph/fused_calls.hpp"

namespace crunch::graph {
namespace {

/// A large value is computed again by passes of up to so many higher levels, before it is kept instead.
constexpr int most_levels_repeated = 3;

/// So many light calls in a row cost no more than keeping their result. They may cut a matrix into tiles.
constexpr int most_light_calls = 8;

int cost_of(const Node& node) {
  if (!node.is_light()) return most_light_calls + 1;
  const FusedCalls* const chain = chained_calls_of(node);
  return chain != nullptr ? static_cast<int>(chain->parts.size()) : 1;
}

/// How an array of a pass came about.
struct History {
  /// Nothing if it is read.
  std::optional<CallId> call{};
  /// Of the largest read behind it.
  double source_bytes = 0;
  /// The lowest level that computes a call behind it.
  int first_level = 0;
  /// The longest chain behind it, in which a call that isn't light counts as too many that are.
  int cost = 0;

  void add(const History& operand) {
    source_bytes = std::max(source_bytes, operand.source_bytes);
    first_level = std::min(first_level, operand.first_level);
    cost = std::max(cost, operand.cost);
  }

  [[nodiscard]] bool is_worth_keeping(double bytes, int level) const {
    if (cost <= most_light_calls) return false;
    // What is far larger than its sources, such as a broadcast, costs less to compute than to read.
    return is_small_beside(bytes, source_bytes) ||
           (level - first_level > most_levels_repeated && !is_small_beside(source_bytes, bytes));
  }
};

}  // namespace

void Repeats::note(const Pass& pass, int level) {
  for (const Step& step : pass.steps) {
    if (step.call) first_levels_[*step.call] = std::min(first_levels_[*step.call].value_or(level), level);
  }
}

Calls Repeats::worth_keeping(const Pass& pass, int level) const {
  const Graph& graph = drafter_.graph();
  const auto is_repeated = [&](CallId call) {
    return !drafter_.is_kept[call] && first_levels_[call].value_or(level) < level;
  };
  const Shape extents = pass.grid.region().count;
  std::vector<History> histories(pass.arrays.size(), {.first_level = level});
  for (const int array : pass.read)
    histories[array].source_bytes = static_cast<double>(pass.arrays[array].bytes(extents));
  Calls calls;
  for (const Step& step : pass.steps) {
    if (!step.call) {
      histories[step.results[0]] = histories[step.operands[0]];
      continue;
    }
    History own{.call = step.call, .first_level = first_levels_[*step.call].value_or(level)};
    for (const int array : step.operands) {
      const History& before = histories[array];
      own.add(before);
      if (!is_repeated(*step.call) && before.call && is_repeated(*before.call) &&
          before.is_worth_keeping(result_bytes(graph, {*before.call}), level))
        calls.insert(*before.call);
    }
    own.cost += cost_of(*graph.calls()[*step.call].node);
    for (const int array : step.results) histories[array] = own;
  }
  return calls;
}

}  // namespace crunch::graph
