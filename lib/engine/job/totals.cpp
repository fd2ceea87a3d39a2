#include "engine/job/totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "engine/ops/arrays/shapes.hpp"
#include "engine/ops/arrays/sum_pieces.hpp"
#include "files/publishing/digest.hpp"

namespace crunch::job {
namespace {

/// On a dataset that is handed over: the number of its value in the whole graph, and for pieces their
/// borders.
constexpr const char* value_attribute = "shard_value";
constexpr const char* borders_attribute = "shard_borders";
constexpr const char* signature_attribute = "shard_graph";

/// What the shards hand over.
struct Handed {
  std::set<graph::ValueId> values;
  /// The results of the sums whose pieces they hand over.
  std::set<graph::ValueId> sums;
};

/// Finds where the calls that `merge` runs begin.
class HandedFinder {
 public:
  HandedFinder(const graph::Graph& graph, const ItemAxes& items, Index shards)
      : graph_(graph),
        items_(items),
        shards_(shards),
        has_input_(graph.value_count()),
        follows_sum_(has_input_) {
    for (const graph::ValueId input : graph.inputs()) {
      has_input_[input] = true;
      largest_bytes_ = std::max(largest_bytes_, bytes_of(input));
    }
    for (graph::CallId id = 0; id < std::ssize(graph.calls()); ++id) {
      const graph::Call& call = graph.calls()[id];
      const auto any_operand = [&](const std::vector<bool>& flags) {
        return std::ranges::any_of(call.operands,
                                   [&](graph::ValueId operand) -> bool { return flags[operand]; });
      };
      for (const graph::ValueId result : call.results) {
        has_input_[result] = any_operand(has_input_);
        follows_sum_[result] = sums_items(id) || any_operand(follows_sum_);
      }
    }
  }

  /// Nothing if `merge` would need something large, or if the shards gain nothing by leaving `total` to it.
  [[nodiscard]] std::optional<Handed> handed_for(graph::ValueId total) const {
    Handed handed;
    // A single number has no axis of its own for the shards to cut.
    bool gains = graph_.value(total).shape.empty();
    for (std::set<graph::ValueId, std::greater<>> wanted{total}; !wanted.empty();) {
      const graph::ValueId value = wanted.extract(wanted.begin()).value();
      const std::optional<graph::CallId> call = graph_.origin(value);
      if (!has_input_[value]) continue;
      if (call && has_pieces(*call)) {
        handed.sums.insert(value);
        gains = true;
      } else if (call && !items_.of_call(graph_, *call) && has_small_operands(*call)) {
        wanted.insert(graph_.calls()[*call].operands.begin(), graph_.calls()[*call].operands.end());
      } else if (is_small(value) && !graph_.value(value).shape.empty() && bytes_of(value) > 0) {
        handed.values.insert(value);
        gains |= call && items_.of_call(graph_, *call);
      } else {
        return std::nullopt;
      }
    }
    return gains ? std::optional(handed) : std::nullopt;
  }

 private:
  [[nodiscard]] Index bytes_of(graph::ValueId id) const {
    return element_count(graph_.value(id).shape) * graph_.value(id).type.bytes();
  }

  [[nodiscard]] bool is_small(graph::ValueId id) const {
    return bytes_of(id) <= std::max<Index>(largest_bytes_ / 4, 4 << 10);
  }

  [[nodiscard]] bool has_small_operands(graph::CallId call) const {
    return std::ranges::all_of(graph_.calls()[call].operands,
                               [&](graph::ValueId id) { return !has_input_[id] || is_small(id); });
  }

  [[nodiscard]] bool sums_items(graph::CallId call) const {
    const graph::Grid& grid = graph_.calls()[call].node->grid();
    return grid.sum.extent > 1 && items_.classes.of_grid(call, grid.summed_axis()) == items_.items_class;
  }

  /// At least half of the shards must get a block. For terms that need another sum over the items, as those
  /// of a variance do, each shard would read everything.
  [[nodiscard]] bool has_pieces(graph::CallId id) const {
    const graph::Call& call = graph_.calls()[id];
    const graph::Sum& sum = call.node->grid().sum;
    return sums_items(id) && ops::is_plain_sum(*call.node) && !follows_sum_[call.operands[0]] &&
           2 * (ceil_div(sum.extent, sum.block) - 1) >= std::max<Index>(shards_, 3);
  }

  const graph::Graph& graph_;
  const ItemAxes& items_;
  Index shards_;
  Index largest_bytes_ = 0;
  /// For each value: whether it depends on an input, and whether on a sum over the items.
  std::vector<bool> has_input_;
  std::vector<bool> follows_sum_;
};

/// Makes the outputs of one shard.
class ShardOutputs {
 public:
  ShardOutputs(const Task& task, ranks::Share shard) : task_(task), shard_(shard), graph_(task.graph) {}

  void add_result(const graph::Output& output) { add(output, {}); }

  void add_total(graph::Output output) {
    const graph::Value value = graph_.value(output.value);
    const double nothing = value.type.is_floating() ? std::numeric_limits<double>::quiet_NaN() : 0;
    output.value =
        graph_.add_call(ops::make_constant(value.shape, value.type, {{nothing, 0}}), {}, "constant")[0];
    graph_.name_axes(output.value, value.axes);
    graph_.set_units(output.value, value.units);
    h5::Attributes attributes{{output::role_attribute, output::total_role},
                              {output::recipe_attribute, task_.recipe},
                              {signature_attribute, signature_of(task_.graph)}};
    for (const char* count : output::count_attributes) attributes[count] = Index{0};
    add(output, attributes);
  }

  void hand_over(graph::ValueId value) {
    hand_over(copy_of(value, whole(graph_.value(value).shape)), value_role, value, {});
  }

  void hand_over_pieces(graph::ValueId sum) {
    const graph::Call& call = task_.graph.calls()[task_.graph.origin(sum).value()];
    const graph::Sum& terms = call.node->grid().sum;
    const Shape borders = ranks::borders_of_blocks(ceil_div(terms.extent, terms.block), shard_.count);
    const Region place = ops::place_of_pieces(*call.node, borders, shard_.index);
    const graph::ValueId pieces =
        place.size() > 0
            ? graph_.add_call(ops::make_sum_pieces(*call.node, borders, shard_.index), call.operands,
                              call.name)[0]
            : graph_.add_call(ops::make_constant(place.count, dtype::float64, {c128{}}), {}, "constant")[0];
    hand_over(pieces, pieces_role, sum,
              {{borders_attribute, borders},
               {"shard_start", place.start},
               {"shard_whole_shape", ops::shape_of_pieces(*call.node, borders)}});
    hand_over(copy_of(call.operands[0], ops::last_block_of(*call.node)), last_block_role, sum, {});
  }

  [[nodiscard]] Sharding finish() {
    graph_.replace_outputs(outputs_);
    for (h5::Attributes& own : attributes_) own["h5crunch_format"] = output::format_with_totals;
    return {graph_.pruned(), {}, attributes_};
  }

 private:
  void add(const graph::Output& output, h5::Attributes attributes) {
    outputs_.push_back(output);
    attributes_.push_back(std::move(attributes));
  }

  [[nodiscard]] graph::ValueId copy_of(graph::ValueId value, const Region& part) {
    ops::View view = ops::View::of_all(part.count);
    view.origin = part.start;
    return graph_.add_call(ops::make_view(graph_.value(value), view), {value}, "copy")[0];
  }

  void hand_over(graph::ValueId array, const char* what, graph::ValueId value, h5::Attributes attributes) {
    // Its axes would collide with those of the results, of which the shard has other parts.
    graph_.name_axes(array, unnamed_axes(graph_.value(array).shape));
    attributes.insert({{output::role_attribute, what}, {value_attribute, Index{value}}});
    add({array, fmt::format("{}for-merge-{}-{}", task_.writes_group ? "/" : "-", what, value)}, attributes);
  }

  const Task& task_;
  ranks::Share shard_;
  graph::Graph graph_;
  std::vector<graph::Output> outputs_;
  std::vector<h5::Attributes> attributes_;
};

}  // namespace

std::optional<int> ItemAxes::of_call(const graph::Graph& graph, graph::CallId call) const {
  const Shape& batch = graph.calls()[call].node->grid().batch;
  for (int axis = 0; axis < std::ssize(batch); ++axis) {
    if (batch[axis] > 1 && classes.of_grid(call, axis) == items_class) return axis;
  }
  return std::nullopt;
}

Sharding with_totals_handed_over(const Task& task, const ItemAxes& items, ranks::Share shard) {
  const graph::Graph& graph = task.graph;
  const HandedFinder finder(graph, items, shard.count);
  ShardOutputs outputs(task, shard);
  Handed all;
  bool has_totals = false;
  for (const graph::Output& output : graph.outputs()) {
    const graph::Value& value = graph.value(output.value);
    // Only a floating array can say in the shard, by its NaNs, that it isn't the result yet. A single number
    // has no other way.
    const bool may_be_total = (value.type.is_floating() || value.shape.empty()) &&
                              element_count(value.shape) > 0 &&
                              !items.of_call(graph, graph.origin(output.value).value());
    std::optional<Handed> handed = may_be_total ? finder.handed_for(output.value) : std::nullopt;
    handed ? outputs.add_total(output) : outputs.add_result(output);
    if (!handed) continue;
    has_totals = true;
    all.values.merge(handed->values);
    all.sums.merge(handed->sums);
  }
  for (const graph::ValueId value : all.values) outputs.hand_over(value);
  for (const graph::ValueId sum : all.sums) outputs.hand_over_pieces(sum);
  return has_totals ? outputs.finish() : Sharding{graph};
}

graph::Graph graph_of_totals(const graph::Graph& graph, const output::Shard& shard, const std::string& handed,
                             Inputs& inputs) {
  graph::Graph totals;
  std::map<std::pair<std::string, Index>, graph::ValueId> opened;
  std::map<Index, Shape> borders;
  std::set<std::string> suffixes;
  for (std::size_t i = 0; i < shard.datasets.size(); ++i) {
    if (shard.role(i) == output::total_role) {
      suffixes.insert(shard.suffix(i));
      if (shard.fact<std::string>(signature_attribute, i) == signature_of(graph)) continue;
      throw InputError(fmt::format("{} has sums that only h5crunch {} can finish; merge it with that",
                                   shard.file, shard.fact<std::string>("h5crunch_version")));
    }
    if (shard.role(i).empty()) continue;
    const auto value = shard.fact<Index>(value_attribute, i);
    opened[{shard.role(i), value}] = totals.add_input(inputs.open(handed + ":" + shard.datasets[i].path));
    if (shard.role(i) == pieces_role) borders[value] = shard.fact<Shape>(borders_attribute, i);
  }
  // A value that is neither handed over nor computed from such values has no new number.
  std::map<graph::ValueId, graph::ValueId> renamed;
  for (const auto& [key, input] : opened) {
    if (key.first == value_role) renamed[static_cast<graph::ValueId>(key.second)] = input;
  }
  for (graph::Call call : graph.calls()) {
    const graph::ValueId first = call.results[0];
    if (borders.contains(first)) {
      call.node = ops::make_joined_sum(*call.node, borders[first]);
      call.operands = {opened.at({pieces_role, first}), opened.at({last_block_role, first})};
    } else if (std::ranges::all_of(call.operands, [&](graph::ValueId id) { return renamed.contains(id); })) {
      for (graph::ValueId& operand : call.operands) operand = renamed[operand];
    } else {
      continue;
    }
    const std::vector<graph::ValueId> results = totals.add_call(call.node, call.operands, call.name);
    for (std::size_t i = 0; i < results.size(); ++i) renamed.try_emplace(call.results[i], results[i]);
  }
  for (const graph::Output& output : graph.outputs()) {
    if (suffixes.contains(output.suffix)) totals.add_output({renamed.at(output.value), output.suffix});
  }
  return totals.pruned();
}

std::string signature_of(const graph::Graph& graph) {
  std::string text;
  for (const graph::Call& call : graph.calls()) {
    text += call.name + call.node->settings() + to_string({call.operands.begin(), call.operands.end()});
    for (const graph::Binding& result : call.node->grid().results)
      text.append(to_string(result.shape)).append(result.type.name());
  }
  for (const graph::Output& output : graph.outputs())
    text += fmt::format("{} {}", output.value, output.suffix);
  return output::digest_text(text);
}

}  // namespace crunch::job
