#pragma once

#include <map>

#include "engine/stream/range_rule.hpp"
#include "engine/stream/steps.hpp"

namespace crunch::stream {

/// Takes the sample that range_findings.hpp describes, of each call that can leave the range of its type. A
/// whole job reads only some hundred elements for each call, and a slab waits for them once.
class RangeSampler final : public StepObserver {
 public:
  explicit RangeSampler(const graph::Graph& graph);

  void begin_pass(const graph::Pass& pass) override;
  void see(const Device& device, const graph::Step& step, const graph::Slab& slab) override;
  void end_slab(const Device& device, Tally& tally) override;

 private:
  /// The places of one call's sample, in the row-major order of its grid.
  struct Watch {
    RangeRule rule;
    /// Each place is one item, by its row-major number, and one term of its sum.
    Shape items{};
    Shape terms{};
  };

  /// The elements that one slab has of a place: those of the operands, the result's, or both in that order.
  struct Visit {
    graph::CallId call;
    int place;
    bool has_operands;
    bool has_result;
  };

  void visit(graph::CallId call, const Watch& watch, int place, const graph::Slab& slab);
  [[nodiscard]] int flags_of(const Visit& visit, const std::uint32_t*& words) const;

  const graph::Graph& graph_;
  /// For each call: the part of its grid that the results need.
  std::vector<Region> regions_;
  /// For the calls of the pass under way.
  std::map<graph::CallId, Watch> watches_;
  /// The place that is being visited. It is a member only to save its allocations.
  Region point_;
  std::vector<Visit> visits_;
  /// The addresses of the words that the step under way has yet to gather.
  std::vector<const std::uint32_t*> wanted_;
  /// On the device: the words that the steps of the slab under way have gathered.
  std::uint32_t* gathered_ = nullptr;
  Index gathered_count_ = 0;
};

}  // namespace crunch::stream
