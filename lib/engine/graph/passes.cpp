// A pass is traced back from the calls whose results it writes, and takes in all calls up to the inputs. It
// cuts the axes that meet no obstacle on the way. If its smallest slab is then too large, an obstacle is
// *kept*: computed by an earlier pass, and read by this one. Last, passes that read the same data are joined.

#include "engine/graph/passes.hpp"

#include <algorithm>
#include <map>

#include "engine/graph/axis_classes.hpp"

namespace crunch::graph {
namespace {

using Calls = std::set<CallId>;

/// The smallest tile for which the main array lies in runs that are worth a system call.
Shape efficient_tile(const Grid& grid) {
  constexpr Index run_bytes = 4096;
  const Binding& main = grid.main_array();
  const Shape extents = grid.region().count;
  Shape tile = grid.smallest_tile();
  Index run = main.type.bytes();
  for (auto axis = std::ssize(main.shape) - 1; axis >= 0 && run > 0 && run < run_bytes && !main.offsets;
       --axis) {
    const Tie& tie = main.ties[axis];
    if (tie.axis != untied) {
      tile[tie.axis] =
          std::max(tile[tie.axis], std::min(tie.places_for(ceil_div(run_bytes, run)), extents[tie.axis]));
    }
    run *= main.shape[axis];
  }
  return tile;
}

double read_bytes(const Pass& pass) {
  double bytes = 0;
  for (const Binding& operand : pass.grid.operands)
    bytes += static_cast<double>(operand.bytes(pass.grid.region().count));
  return bytes;
}

/// A candidate for the pass that writes the results of `calls`.
struct Draft {
  std::vector<CallId> calls;
  Pass pass;
  /// The memory that its smallest efficient slab takes.
  Index bytes = 0;
  /// Each is a set of calls that, if an earlier pass kept their results, might let this one use smaller
  /// slabs.
  std::vector<Calls> remedies{};
  /// The calls whose results an earlier pass must keep before this one can run at all.
  Calls needs{};
};

std::vector<CallId> output_calls(const Graph& graph) {
  std::vector<CallId> calls;
  for (const Output& output : graph.outputs()) {
    const CallId call = graph.origin(output.value).value();
    if (std::ranges::count(calls, call) == 0) calls.push_back(call);
  }
  return calls;
}

class Cutter {
 public:
  Cutter(const Graph& graph, const Cutting& cutting) : graph_(graph), cutting_(cutting), classes_(graph) {}

  std::vector<Pass> run() {
    std::vector<CallId> targets = output_calls(graph_);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      for (Calls more = to_keep(targets[i]); !more.empty(); more = to_keep(targets[i])) {
        for (const CallId call : more) {
          if (kept_.insert(call).second) targets.push_back(call);
        }
      }
    }
    // A call comes after its operands, so this is an order in which the passes can run.
    std::ranges::sort(targets);
    std::map<CallId, std::size_t> levels;
    std::vector<std::vector<Draft>> drafts;
    for (const CallId target : targets) {
      Draft own = draft({target}, kept_);
      for (const ValueId value : own.pass.reads) {
        if (const auto origin = graph_.origin(value))
          levels[target] = std::max(levels[target], levels.at(*origin) + 1);
      }
      drafts.resize(std::max(drafts.size(), levels[target] + 1));
      join_or_add(std::move(own), drafts[levels[target]]);
    }
    std::vector<Pass> passes;
    std::size_t reads = 0;
    for (std::vector<Draft>& level : drafts) {
      for (Draft& one : level) {
        passes.emplace_back(std::move(one.pass)).first_read = reads;
        reads += passes.back().reads.size();
      }
    }
    return passes;
  }

 private:
  /// The arrays may take half of the memory. The rest is for the kernels, and for widening.
  [[nodiscard]] bool fits(Index bytes) const { return bytes <= cutting_.memory / 2; }

  /// Whether several slabs of this size can be in flight, and none of them takes long.
  [[nodiscard]] bool is_comfortable(Index bytes) const {
    return bytes <= std::min<Index>(cutting_.memory / 4, 64 << 20);
  }

  [[nodiscard]] double result_bytes(const Calls& calls) const {
    double bytes = 0;
    for (const CallId call : calls) {
      const Grid& grid = graph_.calls()[call].node->grid();
      for (const Binding& result : grid.results)
        bytes += static_cast<double>(result.bytes(grid.region().count));
    }
    return bytes;
  }

  [[nodiscard]] Draft draft(const std::vector<CallId>& calls, const Calls& kept) const {
    std::vector<Target> targets = classes_.in_common(calls);
    const Trace all_cut = trace(graph_, kept, targets);
    Draft best{.calls = calls, .pass = {}, .needs = all_cut.overused};
    for (auto axis = std::ssize(targets[0].axes) - 1; axis >= 0; --axis) {
      const Calls& obstacles = all_cut.obstacles[axis];
      if (obstacles.empty()) continue;
      best.remedies.push_back(obstacles);
      for (Target& target : targets) {
        const auto shard_axis = cutting_.shard_axes.find(target.call);
        if (shard_axis != cutting_.shard_axes.end() && shard_axis->second == target.axes[axis])
          best.needs.insert(obstacles.begin(), obstacles.end());
        target.axes.erase(target.axes.begin() + axis);
      }
    }
    const Trace unsummed = trace(graph_, kept, targets);
    best.needs.insert(unsummed.overused.begin(), unsummed.overused.end());
    best.pass = unsummed.pass;
    best.bytes = best.pass.slab_bytes(efficient_tile(best.pass.grid));
    std::set<Index> extents;
    for (const CallId sum : unsummed.whole_sums) {
      extents.insert(graph_.calls()[sum].node->grid().sum.extent);
      if (std::ranges::count(calls, sum) == 0) best.remedies.push_back({sum});
    }
    for (const Index extent : extents) {
      const Trace summed = trace(graph_, kept, targets, extent);
      if (!summed.obstacles.back().empty()) best.remedies.push_back(summed.obstacles.back());
      const Index bytes = summed.pass.slab_bytes(efficient_tile(summed.pass.grid));
      if (!summed.obstacles.back().empty() || !summed.overused.empty() || bytes > best.bytes) continue;
      best.pass = summed.pass;
      best.bytes = bytes;
    }
    return best;
  }

  /// The calls whose results should be kept next for the pass of `target`. Empty once no more would help.
  [[nodiscard]] Calls to_keep(CallId target) const {
    Draft now = draft({target}, kept_);
    if (!now.needs.empty() || is_comfortable(now.bytes)) return now.needs;
    std::ranges::stable_sort(now.remedies, {}, [&](const Calls& remedy) { return result_bytes(remedy); });
    for (const Calls& remedy : now.remedies) {
      // If the slab fits the memory already, only a small value is worth writing to the disk to shrink it.
      if (fits(now.bytes) && 4 * result_bytes(remedy) > read_bytes(now.pass)) break;
      Calls kept = kept_;
      kept.insert(remedy.begin(), remedy.end());
      if (draft({target}, kept).bytes <= now.bytes / 2) return remedy;
    }
    if (fits(now.pass.slab_bytes(now.pass.grid.smallest_tile()))) return {};
    if (!now.remedies.empty()) return now.remedies[0];
    Calls operands;
    for (const ValueId operand : graph_.calls()[target].operands) {
      const auto origin = graph_.origin(operand);
      if (origin && !kept_.contains(*origin)) operands.insert(*origin);
    }
    return operands;
  }

  void join_or_add(Draft own, std::vector<Draft>& others) const {
    for (Draft& other : others) {
      // A shard computes its part of an output, but of a kept value whatever it needs.
      if (cutting_.shard_axes.contains(other.calls[0]) != cutting_.shard_axes.contains(own.calls[0]))
        continue;
      std::vector<CallId> calls = other.calls;
      calls.push_back(own.calls[0]);
      Draft both = draft(calls, kept_);
      const bool saves = read_bytes(both.pass) < read_bytes(own.pass) + read_bytes(other.pass);
      const bool is_small =
          is_comfortable(both.bytes) || (fits(both.bytes) && both.bytes <= own.bytes + other.bytes);
      if (!saves || !is_small || !both.needs.empty() || !cuts_shard_axes(both)) continue;
      other = std::move(both);
      return;
    }
    others.push_back(std::move(own));
  }

  /// Whether the axes that shards cut are one and the same axis of the joined pass.
  [[nodiscard]] bool cuts_shard_axes(const Draft& both) const {
    std::set<int> axes;
    for (const Step& step : both.pass.steps) {
      if (step.call && cutting_.shard_axes.contains(*step.call))
        axes.insert(step.place.ties[cutting_.shard_axes.at(*step.call)].axis);
    }
    return axes.size() <= 1 && !axes.contains(untied);
  }

  const Graph& graph_;
  const Cutting& cutting_;
  AxisClasses classes_;
  Calls kept_;
};

}  // namespace

std::vector<Pass> cut_into_passes(const Graph& graph, const Cutting& cutting) {
  return Cutter(graph, cutting).run();
}

CommonAxes common_axes(const Graph& graph) {
  const std::vector<Target> targets = AxisClasses(graph).in_common(output_calls(graph));
  const Trace all_cut = trace(graph, {}, targets);
  CommonAxes common{all_cut.pass};
  for (std::size_t axis = 0; axis < targets[0].axes.size(); ++axis) {
    std::map<CallId, int>& of_calls = common.of_calls.emplace_back();
    for (const Target& target : targets) of_calls[target.call] = target.axes[axis];
    common.needs_no_further_pass.push_back(all_cut.obstacles[axis].empty());
  }
  return common;
}

}  // namespace crunch::graph
