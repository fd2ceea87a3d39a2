#include "engine/graph/trace.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace crunch::graph {
namespace {

/// A call that a pass needs at more places than this is kept instead. Without a limit, each repetition of
/// `x = x[1:] - x[:-1]` would double the steps for all calls before it.
constexpr std::size_t most_uses = 8;

/// `inner` leads from a node's grid to an axis of `extent`, and `place` from the pass's grid to the node's.
Tie composed(const Binding& place, const Tie& inner, Index extent) {
  Tie tie = inner;
  if (inner.axis != untied) {
    tie = place.ties[inner.axis];
    const Index places = place.shape[inner.axis];
    if (tie.axis == untied && tie.links.empty())
      tie.links = {{.step = 0, .last = places - 1, .extent = places}};
    tie.links.insert(tie.links.end(), inner.links.begin(), inner.links.end());
  }
  if (tie.axis != untied) return tie;
  // Equal ranges must compare equal, however they came about.
  const auto [start, count] = tie.range({}, extent);
  if (count == extent) return {};
  return {untied, {{.step = 0, .first = start, .last = start + count - 1, .extent = extent}}};
}

Binding composed(const Binding& place, Binding inner) {
  for (std::size_t axis = 0; axis < inner.ties.size(); ++axis) {
    const bool is_ragged = inner.offsets && axis == 0;
    inner.ties[axis] =
        composed(place, inner.ties[axis], is_ragged ? std::ssize(*inner.offsets) - 1 : inner.shape[axis]);
  }
  return inner;
}

class Tracer {
 public:
  Tracer(const Graph& graph, const std::set<CallId>& kept, Index summed_extent)
      : graph_(graph), kept_(kept), summed_extent_(summed_extent) {}

  Trace run(const std::vector<Target>& targets) {
    for (const int axis : targets[0].axes) pass().grid.batch.push_back(grid_of(targets[0].call).batch[axis]);
    trace_.obstacles.resize(pass().grid.batch.size() + 1);
    for (const Target& target : targets) {
      Binding place = along_first_axes(grid_of(target.call).region().count, 0);
      for (std::size_t axis = 0; axis < target.axes.size(); ++axis)
        place.ties[target.axes[axis]].axis = static_cast<int>(axis);
      const std::vector<int> results = step_for(target.call, place, false);
      for (std::size_t i = 0; i < results.size(); ++i)
        write(graph_.calls()[target.call].results[i], results[i]);
    }
    return std::move(trace_);
  }

 private:
  struct Use {
    std::vector<Tie> ties;
    bool is_under_sum;
    std::vector<int> results;
  };

  [[nodiscard]] Pass& pass() { return trace_.pass; }
  [[nodiscard]] const Grid& grid_of(CallId call) const { return graph_.calls()[call].node->grid(); }

  [[nodiscard]] bool is_read(ValueId value) const {
    const auto origin = graph_.origin(value);
    return !origin || kept_.contains(*origin);
  }

  /// Whether computing it again costs no more than reading it.
  bool is_light(ValueId value) {
    if (is_read(value)) return true;
    if (const auto known = lightness_.find(value); known != lightness_.end()) return known->second;
    const Call& call = graph_.calls()[graph_.origin(value).value()];
    return lightness_[value] = call.node->is_light() &&
                               std::ranges::all_of(call.operands, [&](ValueId id) { return is_light(id); });
  }

  int add_array(Binding binding) {
    pass().arrays.push_back(std::move(binding));
    return static_cast<int>(pass().arrays.size()) - 1;
  }

  void write(ValueId value, int array) {
    if (!graph_.is_output(value) && !graph_.is_operand(value)) return;
    pass().writes.push_back(value);
    pass().written.push_back(array);
    pass().grid.results.push_back(pass().arrays[array]);
  }

  int read(ValueId value, const Binding& wanted) {
    for (std::size_t i = 0; i < pass().reads.size(); ++i) {
      const Binding& earlier = pass().grid.operands[i];
      if (pass().reads[i] == value && earlier.ties == wanted.ties && earlier.type == wanted.type)
        return pass().read[i];
    }
    pass().reads.push_back(value);
    pass().grid.operands.push_back(wanted);
    return pass().read.emplace_back(add_array(wanted));
  }

  /// The array that holds the `wanted` part of `value`, for a step at `user`.
  int array_for(ValueId value, const Binding& wanted, const Binding& user, bool is_under_sum) {
    if (is_read(value)) return read(value, wanted);
    const CallId call = graph_.origin(value).value();
    const std::vector<ValueId>& siblings = graph_.calls()[call].results;
    const auto which = std::ranges::find(siblings, value) - siblings.begin();
    const Binding& result = grid_of(call).results[which];
    Binding place = along_first_axes(grid_of(call).region().count, 0);
    for (std::size_t axis = 0; axis < result.ties.size(); ++axis) {
      if (result.ties[axis].axis != untied) place.ties[result.ties[axis].axis] = wanted.ties[axis];
    }
    for (const Tie& tie : user.ties) {
      if (tie.axis != untied && !wanted.runs_along(tie.axis) && !is_light(value))
        trace_.obstacles[tie.axis].insert(call);
    }
    for (std::size_t axis = 0; axis < result.ties.size(); ++axis) {
      const int along = wanted.ties[axis].axis;
      if (along != untied && result.ties[axis].axis == untied) trace_.obstacles[along].insert(call);
    }
    const int array = step_for(call, place, is_under_sum)[which];
    if (pass().arrays[array].ties == wanted.ties) return array;
    pass().steps.push_back({std::nullopt, wanted, {array}, {add_array(wanted)}, is_under_sum});
    return pass().steps.back().results[0];
  }

  /// The arrays of the results of `call`, at this `place`.
  std::vector<int> step_for(CallId call, Binding place, bool is_under_sum) {
    const Grid& grid = grid_of(call);
    const bool is_long = grid.sum.extent > grid.sum.block;
    const bool is_cut = is_long && !is_under_sum && grid.sum.extent == summed_extent_;
    if (is_cut) {
      place.ties.back().axis = pass().grid.summed_axis();
      pass().grid.sum = {summed_extent_, std::lcm(pass().grid.sum.block, grid.sum.block)};
    } else if (is_long) {
      trace_.whole_sums.insert(call);
    }
    for (const Use& use : uses_[call]) {
      if (use.ties == place.ties && use.is_under_sum == is_under_sum) return use.results;
    }
    Step step{call, place, {}, {}, is_under_sum || is_cut};
    if (uses_[call].size() >= most_uses) trace_.overused.insert(call);
    for (std::size_t i = 0; i < grid.operands.size() && trace_.overused.empty(); ++i) {
      step.operands.push_back(array_for(graph_.calls()[call].operands[i], composed(place, grid.operands[i]),
                                        place, step.is_summing));
    }
    for (const Binding& result : grid.results) step.results.push_back(add_array(composed(place, result)));
    uses_[call].push_back({place.ties, is_under_sum, step.results});
    return pass().steps.emplace_back(std::move(step)).results;
  }

  const Graph& graph_;
  const std::set<CallId>& kept_;
  Index summed_extent_;
  Trace trace_;
  std::map<CallId, std::vector<Use>> uses_;
  std::map<ValueId, bool> lightness_;
};

void assign_buffers(Pass& pass) {
  const Shape tile(pass.grid.batch.size() + 1, 1);
  std::vector<std::size_t> last_use(pass.arrays.size());
  for (std::size_t s = 0; s < pass.steps.size(); ++s) {
    for (const int array : pass.steps[s].results) last_use[array] = s;
    for (const int array : pass.steps[s].operands) last_use[array] = s;
  }
  for (std::size_t s = 0; s < pass.steps.size(); ++s) {
    for (const int array : pass.steps[s].results) {
      if (std::ranges::count(pass.written, array) > 0) continue;
      // A buffer of the same size will grow with the slab as this array does, most likely.
      const auto misfit = [&](const std::vector<int>& buffer) {
        if (last_use[buffer.back()] >= s) return std::numeric_limits<Index>::max();
        return std::abs(pass.arrays[buffer.back()].bytes(tile) - pass.arrays[array].bytes(tile));
      };
      const auto best = std::ranges::min_element(pass.buffers, {}, misfit);
      const bool is_free = best != pass.buffers.end() && last_use[best->back()] < s;
      (is_free ? *best : pass.buffers.emplace_back()).push_back(array);
    }
  }
}

}  // namespace

Index Pass::buffer_bytes(std::size_t buffer, const Shape& tile) const {
  Index bytes = 0;
  for (const int i : buffers[buffer]) {
    bytes = std::max(bytes, arrays[i].bytes(tile));
  }
  return bytes;
}

Index Pass::slab_bytes(const Shape& tile) const {
  constexpr Index endless = Index{1} << 60;
  Index bytes = 0;
  for (const auto* ends : {&grid.operands, &grid.results}) {
    for (const Binding& array : *ends) {
      bytes = std::min(endless, bytes + array.bytes(tile));
    }
  }
  for (std::size_t buffer = 0; buffer < buffers.size(); ++buffer)
    bytes = std::min(endless, bytes + buffer_bytes(buffer, tile));
  return bytes;
}

Trace trace(const Graph& graph, const std::set<CallId>& kept, const std::vector<Target>& targets,
            Index summed_extent) {
  Trace found = Tracer(graph, kept, summed_extent).run(targets);
  assign_buffers(found.pass);
  return found;
}

}  // namespace crunch::graph
