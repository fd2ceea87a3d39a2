#include "engine/session/loops.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <typeinfo>

#include "crunch/arrays/reduce_plan.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/hyperslabs.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/arrays/view_of_node.hpp"
#include "engine/session/batched_calls.hpp"
#include "engine/session/repeated_node.hpp"
#include "engine/session/round_views.hpp"

namespace crunch::session {
namespace {

using language::Array;
using language::Object;

bool are_same_arrays(const Array& a, const Array& b) {
  return a.base == b.base && a.view == b.view && a.is_conjugated == b.is_conjugated;
}

bool are_same_objects(const Object& a, const Object& b) {
  if (a.sort != b.sort) return false;
  if (a.is_array()) return are_same_arrays(a.array, b.array);
  const auto bits_of = [](const language::Number& number) {
    return std::tuple(number.sort, number.type, number.whole, std::bit_cast<std::uint64_t>(number.value.re),
                      std::bit_cast<std::uint64_t>(number.value.im));
  };
  return bits_of(a.number) == bits_of(b.number) && a.text == b.text && a.array.type == b.array.type &&
         a.is_list == b.is_list && std::ranges::equal(a.items, b.items, are_same_objects);
}

/// Whether `holds` for the value of each array in `object`.
bool for_all_values(const Object& object, const graph::IsKnown& holds) {
  if (object.is_array()) return holds(object.array.base);
  return std::ranges::all_of(object.items, [&](const Object& item) { return for_all_values(item, holds); });
}

std::string_view without_line(std::string_view name) { return name.substr(0, name.find(" on line ")); }

/// It is the same for two calls whose nodes can stand for each other.
std::string work_of_node(const graph::Call& call) {
  const graph::Node& node = *call.node;
  std::string text = std::string(without_line(call.name)) + typeid(node).name() + node.settings();
  for (const auto* arrays : {&node.grid().operands, &node.grid().results}) {
    for (const graph::Binding& array : *arrays) text.append(to_string(array.shape)).append(array.type.name());
  }
  return text;
}

/// The result of a conversion, a reshape or a reduction for a `batch` of its operand. Nothing for any other
/// `call`.
std::optional<Array> for_all_rounds(const graph::Call& call, const Array& batch) {
  const graph::Grid& grid = call.node->grid();
  const std::string_view name = without_line(call.name);
  if (name == "convert") return language::converted(batch, grid.results[0].type);
  if (name == "reshape") return language::reshaped(batch, with_first(batch.extent(0), grid.results[0].shape));
  const ReduceOptions* const options = ops::reduce_options_of(*call.node);
  if (options == nullptr) return std::nullopt;
  const std::vector<graph::Tie>& ties = grid.operands[0].ties;
  const auto axis = std::ranges::find(ties, grid.summed_axis(), &graph::Tie::axis) - ties.begin();
  using enum ops::Reduction;
  static const std::map<ReduceTo, ops::Reduction> reductions{
      {ReduceTo::sum, sum}, {ReduceTo::prod, prod},     {ReduceTo::min, min},
      {ReduceTo::max, max}, {ReduceTo::argmin, argmin}, {ReduceTo::argmax, argmax}};
  return language::reduced(reductions.at(options->to), batch, {{static_cast<int>(axis) + 1}});
}

}  // namespace

/// Its functions throw InputError where the rounds don't fit the pattern.
class Loops::Batcher {
 public:
  /// It may be shown only the first of the `count` rounds.
  Batcher(const Loops& loops, language::Builder& builder, Index count)
      : loops_(loops), builder_(builder), count_(count), line_(builder.line) {}
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;
  ~Batcher() { builder_.line = line_; }

  /// The `rounds` along a new first axis.
  [[nodiscard]] Array stacked(Rounds rounds, int depth = 0) {
    for (Array& round : rounds) round = builder_.patchwork.resolved(round);
    const Array first = rounds[0].arranged_as(language::Arrangement::bare);
    const bool is_one_value = std::ranges::count(rounds, first.base, &Array::base) == std::ssize(rounds);
    std::vector<graph::ValueId> values;
    for (const Array& round : rounds) {
      require_pattern(round.shape() == first.shape() && round.view.steps == first.view.steps &&
                      round.is_conjugated == first.is_conjugated && round.type == first.type &&
                      (is_one_value || round.view.origin == first.view.origin));
      values.push_back(round.base);
    }
    require_pattern(first.size() > 0);
    if (is_one_value) {
      require_pattern(loops_.can_be_computed_(first.base));
      return views_of_one_value(first, rounds, count_);
    }
    const Array seen = seen_in_each_round(batch_of(values, depth), first.view);
    Array result = first;
    std::tie(result.base, result.view) = std::tie(seen.base, seen.view);
    result.is_conjugated = first.is_conjugated != seen.is_conjugated;
    return result;
  }

 private:
  /// The same for whole values, whose calls are made once for them all.
  [[nodiscard]] Array batch_of(const std::vector<graph::ValueId>& values, int depth) {
    constexpr int deepest = 300;
    // An entry stays empty if the values have no batch.
    const auto [entry, is_new] = batches_.try_emplace(values);
    if (is_new) {
      for (const graph::ValueId value : values) {
        require_pattern(depth < deepest && !loops_.forgotten_.contains(value) &&
                        builder_.graph().value(value).shape == builder_.graph().value(values[0]).shape);
      }
      try {
        entry->second = by_functions(values, depth);
      } catch (const InputError&) {
        entry->second = by_nodes(values, depth);
      }
    }
    require_pattern(entry->second.has_value());
    return entry->second.value();
  }

  /// From the calls that the script made.
  [[nodiscard]] Array by_functions(const std::vector<graph::ValueId>& values, int depth) {
    require_pattern(loops_.sources_.contains(values[0]));
    const Source& first = loops_.sources_.at(values[0]);
    const Shape shape = builder_.graph().value(values[0]).shape;
    const Type type = builder_.graph().value(values[0]).type;
    std::vector<const Call*> calls;
    for (const graph::ValueId value : values) {
      require_pattern(loops_.sources_.contains(value));
      const auto& [call, item, view] = loops_.sources_.at(value);
      require_pattern(call->function == first.call->function && call->symbol == first.call->symbol &&
                      call->arguments.size() == first.call->arguments.size() && item == first.item &&
                      view == first.view);
      calls.push_back(call.get());
    }
    std::vector<std::optional<Array>> arguments;
    for (std::size_t i = 0; i < first.call->arguments.size(); ++i)
      arguments.push_back(argument_of(calls, i, depth));
    require_pattern(std::ranges::any_of(arguments, &std::optional<Array>::has_value));

    builder_.line = first.call->line;
    const Shape wanted = with_first(count_, first.view.shape);
    const Object results = batched_call(builder_, *first.call, arguments, wanted);
    const Object& result = first.item < results.items.size() ? results.items[first.item] : results;
    require_pattern(result.is_array() && result.array.type == type && result.array.shape() == wanted);
    return seen_in_each_round(result.array, inverse_of(first.view, shape).value());
  }

  /// From the nodes that those calls were made of.
  [[nodiscard]] Array by_nodes(const std::vector<graph::ValueId>& values, int depth) {
    const auto call_of = [&](graph::ValueId value) -> const graph::Call& {
      require_pattern(builder_.graph().origin(value).has_value());
      return builder_.graph().calls()[builder_.graph().origin(value).value()];
    };
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the list of calls moves as it grows.
    const graph::Call first = call_of(values[0]);
    const auto result = std::ranges::find(first.results, values[0]) - first.results.begin();
    const bool is_view = ops::view_of(*first.node) != nullptr;
    const std::string work = is_view ? "" : work_of_node(first);
    std::vector<Rounds> operands(first.operands.size());
    for (const graph::ValueId value : values) {
      const graph::Call& call = call_of(value);
      const ops::View* const view = ops::view_of(*call.node);
      require_pattern((view != nullptr ? "" : work_of_node(call)) == work && call.results[result] == value);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        Array& operand = operands[i].emplace_back(builder_.whole_array(call.operands[i]));
        if (view != nullptr) operand.view = *view;
      }
    }
    if (is_view) return stacked(operands[0], depth + 1);

    std::vector<Array> batches;
    std::vector<bool> differs;
    for (const Rounds& rounds : operands) {
      differs.push_back(std::ranges::count(rounds, rounds[0].base, &Array::base) < std::ssize(rounds));
      require_pattern(differs.back() || loops_.can_be_computed_(rounds[0].base));
      batches.push_back(differs.back() ? stacked(rounds, depth + 1) : rounds[0]);
    }
    require_pattern(std::ranges::count(differs, true) > 0);
    if (const std::optional<Array> at_once = for_all_rounds(first, batches[0])) return *at_once;
    ops::NodePointer repeated = make_repeated(first.node, count_, differs);
    require_pattern(repeated != nullptr);
    // The name has its line already.
    builder_.line = 0;
    return builder_.call(first.name, std::move(repeated), batches)[result];
  }

  /// Of all the `calls`. Nothing if it is the same in each.
  [[nodiscard]] std::optional<Array> argument_of(const std::vector<const Call*>& calls, std::size_t number,
                                                 int depth) {
    const auto& [keyword, first] = calls[0]->arguments[number];
    bool is_constant = true;
    for (const Call* call : calls) {
      const auto& [own_keyword, own] = call->arguments[number];
      require_pattern(own_keyword == keyword && own.sort == first.sort);
      is_constant = is_constant && are_same_objects(own, first);
    }
    if (is_constant) {
      require_pattern(for_all_values(first, loops_.can_be_computed_));
      return std::nullopt;
    }
    if (first.is_number()) return numbers_of(calls, number);
    require_pattern(first.is_array());
    Rounds rounds;
    for (const Call* call : calls) rounds.push_back(call->arguments[number].second.array);
    return stacked(rounds, depth + 1);
  }

  /// An operand of an operator, such as the weight of each round. Python's numbers take the array's
  /// precision.
  [[nodiscard]] Array numbers_of(const std::vector<const Call*>& calls, std::size_t number) {
    const Call& first = *calls[0];
    require_pattern(std::ssize(calls) == count_);
    require_pattern(first.function == nullptr && first.symbol != "[]" && first.symbol != "**");
    const language::Number& model = first.arguments[number].second.number;
    std::vector<Object> numbers;
    for (const Call* call : calls) {
      const language::Number& own = numbers.emplace_back(call->arguments[number].second).number;
      require_pattern(own.sort == model.sort && own.type == model.type);
    }
    const Type type = language::common_type(builder_, {first.arguments[0].second, first.arguments[1].second});
    require_pattern(type.is_floating());
    return builder_.array_of(Object::tuple(std::move(numbers)), type);
  }

  const Loops& loops_;
  language::Builder& builder_;
  Index count_;
  int line_;
  std::map<std::vector<graph::ValueId>, std::optional<Array>> batches_;
};

void Loops::note(const std::shared_ptr<const Call>& call, const Object& result) {
  if (!has_batched_form(*call)) return;
  const auto note_item = [&](const Object& object, std::size_t item) {
    if (!object.is_array() || object.array.is_conjugated) return;
    const Array& array = object.array;
    const auto is_earlier = [&](const auto& argument) {
      return for_all_values(argument.second, [&](graph::ValueId value) { return value < array.base; });
    };
    if (std::ranges::all_of(call->arguments, is_earlier) &&
        inverse_of(array.view, array.builder->graph().value(array.base).shape))
      sources_.try_emplace(array.base, Source{call, item, array.view});
  };
  note_item(result, 0);
  for (std::size_t item = 0; item < result.items.size(); ++item) note_item(result.items[item], item);
}

std::optional<Loops::Batch> Loops::batch_among(const Rounds& rounds) const {
  constexpr Index fewest_rounds = 8;
  for (const auto& [before, after] : {std::pair(0, 0), {0, 1}, {1, 0}, {1, 1}}) {
    const Index count = std::ssize(rounds) - before - after;
    if (count < fewest_rounds) continue;
    try {
      return Batch{
          Batcher(*this, *rounds[0].builder, count).stacked({rounds.begin() + before, rounds.end() - after}),
          before};
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

Array Loops::continued(const std::vector<Object>& first, Index count) const {
  language::Builder& builder = *first.at(0).array.builder;
  Rounds rounds;
  for (const Object& round : first) rounds.push_back(round.array);
  const Array all = Batcher(*this, builder, count).stacked(rounds);
  Array result = language::stacked(builder, first, 0);
  Axes axes = builder.axes_of(result);
  axes[0] = unnamed_axes({count})[0];
  // Each window would have coordinates of its own.
  require_pattern(std::ranges::none_of(builder.axes_of(rounds[0]), [](const Axis& axis) {
    return axis.is_rearranged && (axis.type || axis.origins);
  }));
  std::tie(result.base, result.view, result.is_conjugated) = std::tie(all.base, all.view, all.is_conjugated);
  const auto has_name = [](const Axis& axis) { return axis.is_named() || axis.merged; };
  if (std::ranges::any_of(axes, has_name) || std::ranges::any_of(builder.axes_of(all), has_name)) {
    result.base =
        builder.named_call(ops::make_view(builder.graph().value(all.base), all.view), {all.base}, axes);
    result.view = ops::View::of_all(all.shape());
  }
  return result;
}

void require_even_parts(const Array& source) {
  // A view of an array with assigned parts is made of the patches that it reaches. Integers at hand may
  // become slices.
  const language::Builder& builder = *source.builder;
  const bool is_looked_at = language::is_at_hand(source) || builder.listed_integers.contains(source.base);
  require_pattern(!builder.patchwork.holds(source.base) && (source.type.is_floating() || !is_looked_at));
}

std::optional<Array> Loops::joined(const Rounds& parts, int axis) const {
  // A few views of one value are copied faster than they are gathered.
  constexpr std::size_t fewest_views = 64;
  if (parts.size() < 2 || (parts[0].base == parts[1].base && parts.size() < fewest_views))
    return std::nullopt;
  const std::optional<Batch> batch = batch_among(parts);
  if (!batch) return std::nullopt;
  const Index count = batch->all.extent(0);
  Shape shape = parts[batch->first].shape();
  shape[axis] *= count;
  std::vector<Object> pieces(parts.begin(), parts.begin() + batch->first);
  pieces.emplace_back(language::reshaped(language::moved_axes(batch->all, {0}, {axis}), shape));
  pieces.insert(pieces.end(), parts.begin() + batch->first + count, parts.end());
  for (Object& piece : pieces) piece.array.arrangement = language::Arrangement::bare;
  return language::concatenated(*parts[0].builder, pieces, axis);
}

}  // namespace crunch::session
