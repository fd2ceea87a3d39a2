// A trace first sweeps from the targets backwards. When it comes to a call it has seen all users of that
// call, so it knows the places at which the call is needed. It then goes through those calls forwards, and
// lists the steps.

#include "engine/graph/trace.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "engine/graph/buffers.hpp"
#include "engine/graph/margins.hpp"

namespace crunch::graph {
namespace {

/// A call is kept instead if a pass needs it at more places than this, or needs its items more often than
/// this on average. Without limits, each `x = x + roll(x, n)` could double the steps for all calls before it.
constexpr std::size_t most_uses = 32;
constexpr double most_repeats = 4;

/// Each slice on the way adds a link to a tie. Longer ties are shortened, which costs a copy.
constexpr std::size_t most_links = 6;

class Tracer {
 public:
  Tracer(const Graph& graph, const std::vector<bool>& is_kept, const Tracing& tracing)
      : graph_(graph), is_kept_(is_kept), tracing_(tracing) {}

  Trace run(const std::vector<Target>& targets) {
    for (const int axis : targets[0].axes) pass().grid.batch.push_back(grid_of(targets[0].call).batch[axis]);
    trace_.obstacles.resize(pass().grid.batch.size() + 1);
    region_ = Grid{pass().grid.batch, {tracing_.summed_extent}}.region();
    for (const Target& target : targets) {
      Binding place = along_first_axes(grid_of(target.call).region().count, 0);
      for (std::size_t axis = 0; axis < target.axes.size(); ++axis)
        place.ties[target.axes[axis]].axis = static_cast<int>(axis);
      visits_[target.call] = {.uses = {{std::move(place)}}, .is_target = true};
    }
    // A visit adds only earlier calls, which this loop has yet to come to.
    std::size_t followed = 0;
    for (auto& [call, visit] : visits_) {
      if (visit.is_target || takes_in(call, visit, followed++)) follow(call, visit);
    }
    for (auto& [value, reads] : reads_) unite(reads);
    for (auto& [call, visit] : std::views::reverse(visits_)) add_steps(call, visit);
    for (const Target& target : targets) write(target.call);
    return std::move(trace_);
  }

 private:
  /// The part of an operand that a step wants.
  struct Demand {
    ValueId value = 0;
    Binding wanted;
    bool is_under_sum = false;
    /// The number of the use or the read that holds it. Nothing if no slab wants any of it.
    std::optional<std::size_t> holder{};
  };

  /// One place at which a call is computed.
  struct Use {
    Binding place;
    bool is_under_sum = false;
    /// How many it holds.
    int demands = 0;
    std::vector<Demand> operands{};
    std::vector<int> results{};
  };

  struct Visit {
    std::vector<Use> uses{};
    bool is_target = false;
    bool is_computed = false;
    /// Whether computing it again costs no more than reading it.
    bool is_light = true;
    /// The axes of the pass along which its users ask for the same items again, and those along which they
    /// cut its items.
    std::set<int> repeated_along{};
    std::set<int> cut_along{};
    std::vector<Demand*> demands{};
  };

  /// Of one value.
  struct Reads {
    std::vector<Demand*> demands{};
    std::vector<Binding> bindings{};
    /// The numbers in the pass of those bindings that a step has taken.
    std::map<std::size_t, int> arrays{};
  };

  [[nodiscard]] Pass& pass() { return trace_.pass; }
  [[nodiscard]] const Grid& grid_of(CallId call) const { return graph_.calls()[call].node->grid(); }

  [[nodiscard]] std::size_t number_among_results(ValueId value) const {
    return value - graph_.calls()[graph_.origin(value).value()].results[0];
  }

  /// The visit of the call that computes `value` in this pass. Null if the pass reads it.
  [[nodiscard]] const Visit* maker_of(ValueId value) const {
    const auto found = visits_.find(graph_.origin(value).value_or(-1));
    return found != visits_.end() && found->second.is_computed ? &found->second : nullptr;
  }

  /// Whether memory has no room for slabs of `array` beside which its margins are small.
  [[nodiscard]] bool is_too_wide(const Binding& array) const {
    const Shape tile = with_long_runs(Shape(region_.count.size(), 1), array, region_);
    return array.bytes(beyond_margins(tile, array, region_)) > std::min<Index>(tracing_.memory / 8, 32 << 20);
  }

  [[nodiscard]] bool is_overused(CallId call, const Visit& visit) const {
    constexpr double most_per_place = 8;
    if (visit.uses.size() > most_uses) return true;
    double items = 0;
    for (const Use& use : visit.uses) {
      if (visit.uses.size() > 1) items += static_cast<double>(use.place.part(region_).size());
      if (use.demands == 1) continue;
      double per_place = 1;
      for (const Index margin : use.place.overlap()) per_place *= static_cast<double>(margin + 1);
      if (per_place > most_per_place && is_too_wide(composed(use.place, grid_of(call).results[0])))
        return true;
    }
    return items > most_repeats * static_cast<double>(element_count(visit.uses[0].place.shape));
  }

  /// Finds the places at which `call` is needed. The pass reads its results instead if it is overused, or
  /// lies beyond the horizon.
  bool takes_in(CallId call, Visit& visit, std::size_t followed) {
    if (followed >= tracing_.horizon) {
      trace_.is_cut_short = true;
    } else {
      for (const bool is_under_sum : {false, true}) add_uses(call, visit, is_under_sum);
      if (!is_overused(call, visit)) return true;
      trace_.overused.insert(call);
    }
    for (Demand* demand : visit.demands) reads_[demand->value].demands.push_back(demand);
    return false;
  }

  /// The place in the grid of `call` that yields what `demand` wants.
  [[nodiscard]] Binding place_for(CallId call, const Demand& demand, Visit& visit) const {
    const Binding& result = grid_of(call).results[number_among_results(demand.value)];
    Binding place = along_first_axes(grid_of(call).region().count, 0);
    for (std::size_t axis = 0; axis < result.ties.size(); ++axis) {
      const Tie& tie = demand.wanted.ties[axis];
      if (result.ties[axis].axis != untied) {
        place.ties[result.ties[axis].axis] =
            tie.links.size() > most_links ? shortened(tie, region_, result.shape[axis]) : tie;
      } else if (tie.axis != untied) {
        visit.cut_along.insert(tie.axis);
      }
    }
    return place;
  }

  void add_uses(CallId call, Visit& visit, bool is_under_sum) const {
    std::vector<Demand*> demands;
    std::vector<Binding> places;
    for (Demand* demand : visit.demands) {
      if (demand->is_under_sum != is_under_sum) continue;
      demands.push_back(demand);
      places.push_back(place_for(call, *demand, visit));
    }
    Holders holders = holders_of(std::move(places), region_, [&](const Binding& place) {
      return !is_too_wide(composed(place, grid_of(call).results[0]));
    });
    const std::size_t first = visit.uses.size();
    for (Binding& place : holders.bindings) visit.uses.push_back({std::move(place), is_under_sum});
    for (std::size_t i = 0; i < demands.size(); ++i)
      ++visit.uses[demands[i]->holder.emplace(first + holders.numbers[i])].demands;
  }

  void unite(Reads& reads) const {
    std::vector<Binding> wanted;
    for (const Demand* demand : reads.demands) wanted.push_back(demand->wanted);
    Holders holders =
        holders_of(std::move(wanted), region_, [&](const Binding& array) { return !is_too_wide(array); });
    reads.bindings = std::move(holders.bindings);
    for (std::size_t i = 0; i < reads.demands.size(); ++i) reads.demands[i]->holder = holders.numbers[i];
  }

  void follow(CallId call, Visit& visit) {
    const Grid& grid = grid_of(call);
    visit.is_computed = true;
    for (Use& use : visit.uses) {
      const bool is_long = grid.sum.extent > grid.sum.block;
      if (is_long && !use.is_under_sum && grid.sum.extent == tracing_.summed_extent) {
        use.place.ties.back().axis = pass().grid.summed_axis();
        use.is_under_sum = true;
        pass().grid.sum = {grid.sum.extent, std::lcm(pass().grid.sum.block, grid.sum.block)};
      } else if (is_long) {
        trace_.whole_sums.insert(call);
      } else if (grid.sum.extent > 1) {
        trace_.short_sums.insert(call);
      }
      for (std::size_t i = 0; i < grid.operands.size(); ++i) {
        use.operands.push_back(
            {graph_.calls()[call].operands[i], composed(use.place, grid.operands[i]), use.is_under_sum});
      }
      for (Demand& demand : use.operands) pass_on(demand, use.place);
    }
  }

  /// Whether `wanted` is no part at all of an array that has elements, as of one that a slice has cut off a
  /// concatenation again.
  [[nodiscard]] bool is_nothing(const Binding& wanted) const {
    for (std::size_t axis = 0; axis < wanted.ties.size(); ++axis) {
      const Tie& tie = wanted.ties[axis];
      if (!tie.links.empty() && tie.range(region_, wanted.shape[axis]).count == 0)
        return region_.size() > 0 && element_count(wanted.shape) > 0;
    }
    return false;
  }

  /// Hands the `demand` of a step at the place `user` to the reads or to the call that must meet it.
  void pass_on(Demand& demand, const Binding& user) {
    const auto call = graph_.origin(demand.value);
    if (!call || is_kept_[*call] || grid_of(*call).is_irregular())
      return reads_[demand.value].demands.push_back(&demand);
    if (is_nothing(demand.wanted)) return;
    Visit& visit = visits_[*call];
    visit.demands.push_back(&demand);
    for (const Tie& tie : user.ties) {
      if (tie.axis != untied && !demand.wanted.runs_along(tie.axis)) visit.repeated_along.insert(tie.axis);
    }
  }

  int add_array(Binding binding) {
    pass().arrays.push_back(std::move(binding));
    return static_cast<int>(pass().arrays.size()) - 1;
  }

  int read(ValueId value, std::size_t number) {
    Reads& reads = reads_[value];
    if (reads.arrays.contains(number)) return reads.arrays[number];
    pass().reads.push_back(value);
    pass().grid.operands.push_back(reads.bindings[number]);
    return reads.arrays[number] = pass().read.emplace_back(add_array(reads.bindings[number]));
  }

  /// The array that holds what `demand` wants, and no more.
  int array_for(const Demand& demand) {
    const Binding& wanted = demand.wanted;
    if (!demand.holder) return add_array(wanted);
    const Visit* const maker = maker_of(demand.value);
    const int array = maker != nullptr
                          ? maker->uses[*demand.holder].results[number_among_results(demand.value)]
                          : read(demand.value, *demand.holder);
    if (pass().arrays[array].ties == wanted.ties) return array;
    pass().steps.push_back({std::nullopt, wanted, {array}, {add_array(wanted)}, demand.is_under_sum});
    return pass().steps.back().results[0];
  }

  void add_steps(CallId id, Visit& visit) {
    if (!visit.is_computed) return;
    const Call& call = graph_.calls()[id];
    visit.is_light = call.node->is_light() && std::ranges::all_of(call.operands, [&](ValueId operand) {
                       const Visit* const maker = maker_of(operand);
                       return maker == nullptr || maker->is_light;
                     });
    if (!visit.is_light) visit.cut_along.merge(visit.repeated_along);
    for (const int axis : visit.cut_along) trace_.obstacles[axis].insert(id);
    for (Use& use : visit.uses) {
      std::vector<int> operands;
      for (const Demand& demand : use.operands) operands.push_back(array_for(demand));
      for (const Binding& result : grid_of(id).results)
        use.results.push_back(add_array(composed(use.place, result)));
      pass().steps.push_back({id, std::move(use.place), std::move(operands), use.results, use.is_under_sum});
    }
  }

  void write(CallId target) {
    for (const ValueId value : graph_.calls()[target].results) {
      if (!graph_.is_output(value) && !graph_.is_operand(value)) continue;
      const int array = visits_[target].uses[0].results[number_among_results(value)];
      pass().writes.push_back(value);
      pass().written.push_back(array);
      pass().grid.results.push_back(pass().arrays[array]);
    }
  }

  const Graph& graph_;
  const std::vector<bool>& is_kept_;
  Tracing tracing_;
  /// All of the pass's grid.
  Region region_;
  Trace trace_;
  std::map<CallId, Visit, std::greater<>> visits_;
  std::map<ValueId, Reads> reads_;
};

}  // namespace

Trace trace(const Graph& graph, const std::vector<bool>& is_kept, const std::vector<Target>& targets,
            const Tracing& tracing) {
  Trace found = Tracer(graph, is_kept, tracing).run(targets);
  assign_buffers(found.pass);
  return found;
}

}  // namespace crunch::graph
