#include "engine/job/sharding.hpp"

#include <algorithm>
#include <ranges>

#include "engine/graph/needed_regions.hpp"
#include "engine/job/totals.hpp"
#include "engine/ops/fusing/fusing.hpp"

namespace crunch::job {
namespace {

using ShardAxes = std::map<graph::CallId, int>;

/// The bytes that the calls take and yield for the first of so many `shards`, if those cut the grids of the
/// outputs along these `axes`.
double shard_work(const graph::Graph& graph, const std::map<graph::CallId, int>& axes, Index shards) {
  std::map<graph::CallId, Region> shard;
  for (const auto& [call, axis] : axes)
    shard[call] = ranks::share_along(graph.calls()[call].node->grid().region(), axis, {0, shards});
  const std::vector<Region> regions = graph::needed_regions(graph, shard);
  double bytes = 0;
  for (std::size_t call = 0; call < regions.size(); ++call) {
    if (regions[call].size() == 0) continue;
    const graph::Grid& grid = graph.calls()[call].node->grid();
    for (const auto* arrays : {&grid.operands, &grid.results}) {
      for (const graph::Binding& array : *arrays)
        bytes += static_cast<double>(array.bytes(regions[call].count));
    }
  }
  return bytes;
}

/// Of the `common` axes, those that need no further pass if there are any, and of these the ones that leave
/// a shard about the least work.
std::vector<std::size_t> axes_worth_sharding(const graph::Graph& graph, const graph::CommonAxes& common,
                                             Index shards) {
  constexpr double tolerance = 1.5;
  const Shape& batch = common.pass.grid.batch;
  const auto is_cheap = [&](std::size_t axis) {
    return common.needs_no_further_pass[axis] && batch[axis] > 1;
  };
  const auto all = std::views::iota(std::size_t{0}, batch.size());
  const bool has_cheap_axis = std::ranges::any_of(all, is_cheap);
  std::map<std::size_t, double> work;
  for (const std::size_t axis : all) {
    if (!has_cheap_axis || is_cheap(axis)) work[axis] = shard_work(graph, common.of_calls[axis], shards);
  }
  const double least = std::ranges::min(std::views::values(work));
  std::vector<std::size_t> axes;
  for (const auto& [axis, bytes] : work) {
    if (bytes <= tolerance * least) axes.push_back(axis);
  }
  return axes;
}

/// For the call of each output, the axis of its grid that shards cut. Nothing if they have none in common.
std::optional<ShardAxes> common_shard_axes(const graph::Graph& graph, const Inputs& inputs, Index shards) {
  const graph::CommonAxes common = graph::common_axes(graph);
  const Shape& batch = common.pass.grid.batch;
  if (batch.empty()) {
    // Shard 0 computes a single item, and the others write arrays whose first axis is empty.
    const graph::CallId call = graph.origin(graph.outputs()[0].value).value();
    const auto is_part_of_item = [&](const graph::Output& output) {
      return graph.origin(output.value) == call && !graph.value(output.value).shape.empty();
    };
    if (!std::ranges::all_of(graph.outputs(), is_part_of_item)) return std::nullopt;
    return ShardAxes{{call, graph::Cutting::in_first_shard}};
  }
  const Shape all_grain = grain_of(graph, common.pass, inputs);
  const std::vector<std::size_t> candidates = axes_worth_sharding(graph, common, shards);
  Shape extents;
  Shape grain;
  for (const std::size_t axis : candidates) {
    extents.push_back(batch[axis]);
    grain.push_back(all_grain[axis]);
  }
  return common.of_calls[candidates[ranks::axis_to_share(extents, grain, shards)]];
}

/// A subcommand's result without axes, such as the rank from `lstsq`, shows that it has a single item.
std::optional<ShardAxes> axes_of_single_item(const graph::Graph& graph) {
  ShardAxes axes;
  bool has_number = false;
  for (const graph::Output& output : graph.outputs()) {
    axes[graph.origin(output.value).value()] = graph::Cutting::in_first_shard;
    has_number = has_number || graph.value(output.value).shape.empty();
  }
  return has_number ? std::optional(axes) : std::nullopt;
}

/// Those that run along the axis of the input with this `number` that is best to share.
ItemAxes item_axes(const graph::Graph& graph, const Inputs& inputs, std::size_t number, Index shards) {
  const graph::ValueId input = graph.inputs()[number];
  const Shape& shape = graph.value(input).shape;
  Shape grain = inputs.streamed()[number].datasets[0]->grain();
  grain.resize(shape.size(), 1);
  ItemAxes items{graph::AxisClasses(graph)};
  items.items_class =
      items.classes.of_value(input, static_cast<int>(ranks::axis_to_share(shape, grain, shards)));
  return items;
}

/// The number of the largest input that a call takes. Nothing if none has an axis.
std::optional<std::size_t> largest_input(const graph::Graph& graph) {
  std::optional<std::size_t> largest;
  Index most = 1;
  for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
    const Index size = element_count(graph.value(graph.inputs()[i]).shape);
    if (!graph.is_operand(graph.inputs()[i]) || size <= most) continue;
    largest = i;
    most = size;
  }
  return largest;
}

/// The axis that shards would cut if `output` were the only one.
int own_axis(graph::Graph graph, const graph::Output& output, const Inputs& inputs, Index shards) {
  graph.replace_outputs({output});
  if (const auto axes = common_shard_axes(graph.pruned(), inputs, shards)) return axes->begin()->second;
  throw InputError(
      "--shard can't divide a result that is a single number, unless it follows from a sum over the items or "
      "from small values of each; compute it from the merged results");
}

}  // namespace

Sharding sharding_of(const Task& task, const Inputs& inputs, const JobOptions& options) {
  const ranks::Share shard = options.shard.value();
  graph::Graph fused = ops::fused(task.graph);
  if (auto axes = common_shard_axes(fused, inputs, shard.count)) return {std::move(fused), std::move(*axes)};
  if (auto axes = axes_of_single_item(fused); axes && task.program.empty() && !task.script)
    return {std::move(fused), std::move(*axes)};
  const std::optional<std::size_t> main = largest_input(task.graph);
  Sharding sharding =
      main && !task.recipe.empty() && !options.split
          ? with_totals_handed_over(task, item_axes(task.graph, inputs, *main, shard.count), shard)
          : Sharding{task.graph};
  sharding.graph = ops::fused(sharding.graph);
  const graph::Graph& graph = sharding.graph;
  const auto items = main ? std::optional(item_axes(graph, inputs, *main, shard.count)) : std::nullopt;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const graph::CallId call = graph.origin(graph.outputs()[i].value).value();
    const std::string role =
        sharding.attributes.empty()
            ? ""
            : h5::find<std::string>(sharding.attributes[i], output::role_attribute).value_or("");
    if (role == output::total_role || role == pieces_role) {
      sharding.axes[call] = graph::Cutting::in_each_shard;
    } else if (const auto axis = items ? items->of_call(graph, call) : std::nullopt) {
      sharding.axes[call] = *axis;
    } else {
      sharding.axes[call] = own_axis(graph, graph.outputs()[i], inputs, shard.count);
    }
  }
  return sharding;
}

}  // namespace crunch::job
