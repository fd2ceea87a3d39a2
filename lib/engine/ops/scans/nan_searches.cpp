#include "engine/ops/scans/nan_searches.hpp"

#include <algorithm>
#include <cmath>

#include "crunch/arrays/chain.hpp"
#include "engine/graph/computed_regions.hpp"
#include "engine/graph/needed_regions.hpp"
#include "engine/graph/rewriting.hpp"
#include "engine/ops/arrays/elementwise.hpp"
#include "engine/ops/arrays/reduction.hpp"
#include "engine/ops/arrays/shapes.hpp"
#include "engine/ops/scans/scans.hpp"
#include "engine/ops/signals/neighbourhood.hpp"

namespace crunch::ops {
namespace {

/// Null unless the call is a recursive filter that watches.
const RecursiveSettings* watching_filter(const graph::Call& call) {
  return watches_for_nan(*call.node) ? recursive_settings_of(*call.node) : nullptr;
}

/// Whether a value is only integers, converted and scaled, as the counts of most recordings are.
bool comes_from_integers(const graph::Graph& graph, graph::ValueId value) {
  while (graph.value(value).type.is_floating()) {
    const std::optional<graph::CallId> origin = graph.origin(value);
    if (!origin || graph.calls()[*origin].operands.size() != 1) return false;
    const graph::Call& call = graph.calls()[*origin];
    const Chain* const chain = chain_of(*call.node);
    if (chain == nullptr) return false;
    const Chain::Step& step = chain->steps().back();
    const bool is_finite = step.kind == Chain::Kind::conversion || step.function == Function::add ||
                           step.function == Function::subtract || step.function == Function::multiply;
    if (!is_finite) return false;
    value = call.operands[0];
  }
  return true;
}

NanSearch of_all(const RecursiveSettings& filter) {
  return {.initial = filter.has_initial ? filter.options.filter.width() : 0, .head = filter.options.samples};
}

/// The grid of a filter has its lines, then its time, and then the summed axis.
std::optional<NanSearch> of_unwatched(const RecursiveSettings& filter, const Region& needed,
                                      const graph::ComputedRegion& computed) {
  const std::size_t time = needed.count.size() - 2;
  if (needed.size() == 0) return std::nullopt;
  if (computed.box.size() == 0 || computed.gaps[time] >= RecursivePlan::granule) return of_all(filter);
  for (std::size_t axis = 0; axis < time; ++axis) {
    if (computed.gaps[axis] > 0 || computed.box.count[axis] != needed.count[axis]) return of_all(filter);
  }
  const Index samples = filter.options.samples;
  const auto sample_at = [&](Index output) {
    return std::clamp<Index>(output - filter.options.edge, 0, samples);
  };
  const Index first = sample_at(computed.box.start[time]);
  const Index end = sample_at(computed.box.start[time] + computed.box.count[time]);
  const Index last_end =
      filter.nan_reach == NanReach::line ? samples : sample_at(needed.start[time] + needed.count[time]);
  if (first == 0 && end == last_end) return std::nullopt;
  if (end - first < 2) return of_all(filter);
  // The watch lets NaNs pass that last to the end of what it sees, so each range includes a watched sample.
  NanSearch search = of_all(filter);
  search.head = first > 0 ? first + 1 : 0;
  if (end < last_end) search.tail = {end - 1, last_end - end + 1};
  return search;
}

/// Whether the boxes that are surely computed cover every element that comes before a needed output.
bool sees_all_earlier(const graph::Grid& grid, const NeighbourhoodOptions& box, const Region& needed,
                      const graph::ComputedRegion& computed) {
  if (needed.size() == 0) return true;
  if (computed.box.size() == 0) return false;
  const Shape window = box.window();
  for (Index axis = 0; axis < std::ssize(window); ++axis) {
    const int along = grid.results[0].ties[axis].axis;
    if (along == graph::untied) continue;
    const Index first = computed.box.start[along];
    if (first + computed.box.count[along] < needed.start[along] + needed.count[along] ||
        computed.gaps[along] >= window[axis])
      return false;
    // The boxes before the first one also have what comes back from the edge.
    const Index before = box.before[axis];
    const bool covers_edge = first <= before && first + window[axis] > 2 * before && std::isfinite(box.fill);
    if (box.filters(axis) ? first > 0 && !covers_edge : first > needed.start[along]) return false;
  }
  return true;
}

/// Gives the filter's `call` the results of a search as its last operand.
void add_search(graph::Graph& graph, graph::Call& call, const NanSearch& search) {
  RecursiveSettings settings = *recursive_settings_of(*call.node);
  const int axis = settings.axis;
  const auto add = [&](NodePointer node, const std::vector<graph::ValueId>& operands) {
    return graph.add_call(std::move(node), operands, call.name)[0];
  };
  std::vector<graph::ValueId> truths;
  const auto look_at = [&](graph::ValueId array, graph::Range times) {
    if (times.count == 0) return;
    View view = View::of_all(graph.value(array).shape);
    view.origin[axis] = times.start;
    view.shape[axis] = times.count;
    if (view.shape != graph.value(array).shape) array = add(make_view(graph.value(array), view), {array});
    truths.push_back(
        add(make_elementwise(Function::isfinite, {graph.value(array)}, settings.options.type), {array}));
  };
  look_at(call.operands.back(), {0, search.initial});
  look_at(call.operands[0], {0, search.head});
  look_at(call.operands[0], search.tail);
  // With a falsehood at the end, `argmin` has a place of its own for a line that is all finite.
  Shape one_time = graph.value(call.operands[0]).shape;
  one_time[axis] = 1;
  truths.push_back(add(make_constant(one_time, dtype::boolean, {c128{}}), {}));
  std::vector<Value> parts;
  for (const graph::ValueId part : truths) parts.push_back(graph.value(part));
  const graph::ValueId all = add(make_concatenation(parts, axis), truths);
  call.operands.push_back(add(make_reduction(Reduction::argmin, graph.value(all), axis), {all}));
  settings.searched = search;
  call.node = make_recursive_filter(graph.value(call.operands[0]), settings);
}

/// Replaces the `call` of a mean over boxes by one that doesn't watch, and spreads its NaNs along its axes.
void add_spreading(graph::Graph& graph, graph::Call& call, const NeighbourhoodOptions& options) {
  const Shape shape = call.node->grid().results[0].shape;
  call.node = make_neighbourhood(graph.value(call.operands[0]), shape, options);
  const Recurrence identity{Recurrence::Rule::sections, {{1, 0}, {}, {}, {1, 0}, {}, {}}};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!options.filters(axis)) continue;
    call.operands = graph.add_call(call.node, call.operands, call.name);
    const Value means = graph.value(call.operands[0]);
    const RecursiveSettings settings{
        .axis = axis, .options = {identity, means.type, shape[axis]}, .nan_reach = NanReach::later_outputs};
    call.node = make_recursive_filter(means, settings);
    if (watches_for_nan(*call.node)) add_search(graph, call, of_all(settings));
  }
}

}  // namespace

bool watches_for_nan(const graph::Node& node) {
  if (watching_neighbourhood(node) != nullptr) return true;
  const RecursiveSettings* const settings = recursive_settings_of(node);
  return settings != nullptr && settings->nan_reach != NanReach::memory && !settings->searched;
}

std::optional<graph::Graph> searching_unwatched_samples(const graph::Graph& graph) {
  const auto watches = [](const graph::Call& call) { return watches_for_nan(*call.node); };
  if (std::ranges::none_of(graph.calls(), watches)) return std::nullopt;
  const std::vector<Region> needed = graph::needed_regions(graph);
  const std::vector<graph::ComputedRegion> computed = graph::computed_regions(graph);
  return graph::rewritten(graph, [&](graph::CallId id, graph::Call& call, graph::Graph& copy) {
    if (const NeighbourhoodOptions* const box = watching_neighbourhood(*call.node)) {
      const bool is_finite = std::isfinite(box->fill) && comes_from_integers(copy, call.operands[0]);
      if (!is_finite && !sees_all_earlier(call.node->grid(), *box, needed[id], computed[id]))
        add_spreading(copy, call, *box);
      return;
    }
    const RecursiveSettings* const filter = watching_filter(call);
    if (filter == nullptr || (!filter->has_initial && comes_from_integers(copy, call.operands[0]))) return;
    if (const auto search = of_unwatched(*filter, needed[id], computed[id])) add_search(copy, call, *search);
  });
}

graph::Graph searching_all_samples(const graph::Graph& graph) {
  return graph::rewritten(graph, [&](graph::CallId /*id*/, graph::Call& call, graph::Graph& copy) {
    if (const RecursiveSettings* const filter = watching_filter(call))
      add_search(copy, call, of_all(*filter));
    if (const NeighbourhoodOptions* const box = watching_neighbourhood(*call.node))
      add_spreading(copy, call, *box);
  });
}

bool asks_for_search(const std::exception& error) {
  return std::string_view(error.what()).ends_with(unforeseen_nan_message);
}

}  // namespace crunch::ops
