#pragma once

#include <map>

#include "engine/graph/fused_calls.hpp"
#include "engine/stream/range_rule.hpp"
#include "engine/stream/steps.hpp"

namespace crunch::stream {

/// Where a Tally has the findings of one part of a call. A call that is no chain is its own part 0.
[[nodiscard]] constexpr Index findings_number(graph::CallId call, int part) {
  return Index{call} * graph::FusedCalls::most_parts + part;
}

/// Takes the sample that range_findings.hpp describes, of each call that can leave the range of its type. A
/// whole job reads only some hundred elements for each call, and a slab waits for them once. The values
/// within a fused chain are never stored, so the host computes them from the sample of its operands.
class RangeSampler final : public StepObserver {
 public:
  explicit RangeSampler(const graph::Graph& graph);

  void begin_pass(const graph::Pass& pass) override;
  void before_overwriting(const Device& device, const void* buffer) override;
  void see(const Device& device, const graph::Step& step, const graph::Slab& slab) override;
  [[nodiscard]] std::function<void(Tally&)> end_slab(const Device& device) override;

 private:
  /// A call, or one part of a fused call, that can leave the range.
  struct Check {
    RangeRule rule;
    int part;
    /// The values that the rule looks at, numbered as a Part's arguments are.
    std::vector<int> arguments;
  };

  /// The elements that one slab has of a place: those of the operands, the result's, or both in that order.
  struct Visit {
    graph::CallId call;
    int place;
    bool has_operands;
    bool has_result;
    /// Two bits for each of them, from the lowest: the byte at which it begins in its first word.
    unsigned shifts = 0;
  };

  /// The places of a sample, in the row-major order of its grid. Calls that do the same work share them, as
  /// the rounds of a loop do.
  struct Places {
    /// Each place is one item, by its row-major number, and one term of its sum.
    Shape items{};
    Shape terms{};
    /// What the latest slab has of them, and the offsets of those elements in their arrays, in order.
    Region slab{};
    std::vector<Visit> visits{};
    Shape offsets{};
  };

  /// What is sampled of one call.
  struct Watch {
    std::vector<Check> checks{};
    /// Null unless the call is a chain.
    const graph::FusedCalls* chain = nullptr;
    /// How many of the first operands are sampled.
    std::size_t operands = 0;
    Places* places = nullptr;
  };

  [[nodiscard]] static Watch watch_of(const graph::Node& node);
  void locate(const graph::Grid& grid, const Watch& watch, int place, const graph::Slab& slab);
  void gather(const Device& device);
  void judge(const Visit& visit, const std::uint32_t*& words, Tally& tally) const;

  const graph::Graph& graph_;
  /// For each call: the part of its grid that the results need.
  std::vector<Region> regions_;
  /// For the calls of the pass under way.
  std::map<graph::CallId, Watch> watches_;
  std::map<std::string, Places> places_by_work_;
  /// The place that is being located. It is a member only to save its allocations.
  Region point_;
  std::vector<Visit> visits_;
  /// The addresses of the words that are yet to be gathered, and the buffers that they lie in. One launch
  /// serves all steps until one of those is overwritten.
  std::vector<const std::uint32_t*> wanted_;
  std::vector<const void*> wanted_buffers_;
  /// On the device: the words that the steps of the slab under way have gathered.
  std::uint32_t* gathered_ = nullptr;
  Index gathered_count_ = 0;
};

}  // namespace crunch::stream
