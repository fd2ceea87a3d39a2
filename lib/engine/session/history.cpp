#include "engine/session/history.hpp"

#include <algorithm>

#include "engine/graph/needed_regions.hpp"

namespace crunch::session {
namespace {

/// What is being repeated on the longest way to a value.
struct Repetition {
  /// In light steps over a whole array.
  double work = 0;
  int calls = 0;
  bool follows_spill = false;

  Repetition& operator|=(const Repetition& other) {
    work = std::max(work, other.work);
    calls = std::max(calls, other.calls);
    follows_spill |= other.follows_spill;
    return *this;
  }

  [[nodiscard]] bool is_worth_the_disk() const { return work >= 8 || calls >= 256 || follows_spill; }
};

/// For each value of `part`: how many of the wants on it will end when the part has run.
std::vector<int> wants_within(const Part& part, const History::Circumstances& now) {
  std::vector<int> wants(part.originals.size());
  for (const graph::Call& call : part.graph.calls()) {
    for (const graph::ValueId result : call.results) {
      const graph::ValueId original = part.originals[result];
      if (now.is_known(original) || now.uses.wants(original) == 0) continue;
      for (const graph::ValueId operand : call.operands) ++wants[operand];
    }
  }
  return wants;
}

}  // namespace

std::vector<graph::ValueId> History::run_and_keep(const Part& part, const Circumstances& now) {
  constexpr double heavy_step = 4;
  const graph::Graph& graph = part.graph;
  const std::vector<Region> needed = graph::needed_regions(graph);
  const std::vector<int> ending = wants_within(part, now);
  std::vector<Repetition> repetitions(part.originals.size());
  for (const graph::ValueId input : graph.inputs())
    repetitions[input].follows_spill = now.is_spilled(part.originals[input]);

  std::vector<graph::ValueId> kept;
  for (std::size_t number = 0; number < needed.size(); ++number) {
    const graph::Call& call = graph.calls()[number];
    const double share = static_cast<double>(needed[number].size()) /
                         static_cast<double>(std::max<Index>(call.node->grid().region().size(), 1));
    Runs& runs = runs_[part.originals[call.results[0]]];
    const Runs before = std::exchange(runs, {runs.count + 1, runs.items + share});
    Repetition own;
    for (const graph::ValueId operand : call.operands) own |= repetitions[operand];
    own.work += before.items * (call.node->is_light() ? 1 : heavy_step);
    own.calls += before.count > 0 ? 1 : 0;
    for (const graph::ValueId result : call.results) {
      repetitions[result] = own;
      const graph::ValueId original = part.originals[result];
      // A constant or a ramp is made faster than it is read.
      if (graph.is_output(result) || now.is_known(original) || now.uses.wants(original) <= ending[result] ||
          (call.operands.empty() && call.node->is_light()))
        continue;
      const graph::Value& value = graph.value(result);
      const bool fits = element_count(value.shape) <= now.room / value.type.bytes();
      if (fits ? share >= 0.5 || before.count > 0
               : own.is_worth_the_disk() && (share >= 0.5 || own.calls > 0))
        kept.push_back(original);
    }
  }
  return kept;
}

}  // namespace crunch::session
