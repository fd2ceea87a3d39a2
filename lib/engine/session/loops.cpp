#include "engine/session/loops.hpp"

#include <algorithm>
#include <bit>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/hyperslabs.hpp"
#include "engine/session/batched_calls.hpp"

namespace crunch::session {
namespace {

using language::Array;
using language::Object;
using Rounds = std::vector<Array>;

void require_pattern(bool holds) {
  if (!holds) throw InputError("these are not the rounds of one loop");
}

Shape with_first(Index first, Shape rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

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

/// If `view` only puts the axes of a value of this `shape` in another order, and adds or drops some of length
/// 1: the view of it that is the value.
std::optional<ops::View> inverse_of(const ops::View& view, const Shape& shape) {
  if (element_count(view.shape) != element_count(shape) || view.origin != Shape(shape.size()))
    return std::nullopt;
  ops::View inverse{shape, Shape(view.shape.size()), std::vector(shape.size(), Shape(view.shape.size()))};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) continue;
    const Shape& steps = view.steps[axis];
    const std::size_t from = std::ranges::find(steps, 1) - steps.begin();
    if (from == shape.size() || std::ranges::count(steps, 0) + 1 != std::ssize(steps) ||
        shape[from] != view.shape[axis] || std::ranges::count(inverse.steps[from], 1) > 0)
      return std::nullopt;
    inverse.steps[from][axis] = 1;
  }
  return inverse;
}

/// The same `view` of each round of a `batch`.
Array seen_in_each_round(const Array& batch, const ops::View& view) {
  ops::View all{with_first(batch.extent(0), view.shape),
                with_first(0, view.origin),
                {with_first(1, Shape(view.origin.size()))}};
  for (const Shape& steps : view.steps) all.steps.push_back(with_first(0, steps));
  return language::seen_through(batch, select(whole(batch.shape())), all);
}

/// Views of one value that differ only in where they begin, by the same `distance` from one to the next.
Array evenly_spaced_views(Array first, Index count, const Shape& distance) {
  const Shape shape = first.shape();
  for (int axis = 0; axis < first.rank(); ++axis) {
    bool shares_axis = false;
    bool follows_on = true;
    for (std::size_t from = 0; from < distance.size(); ++from) {
      shares_axis |= shape[axis] > 1 && distance[from] != 0 && first.view.steps[axis][from] != 0;
      follows_on &= distance[from] == shape[axis] * first.view.steps[axis][from];
    }
    if (shares_axis && follows_on) {
      first.view.shape[axis] *= count;
      Shape blocks = shape;
      blocks.insert(blocks.begin() + axis, count);
      return language::moved_axes(language::reshaped(first, blocks), {axis}, {0});
    }
    // Slabs cut only the longer of two axes that move along the same one.
    require_pattern(!shares_axis || count > shape[axis]);
  }
  first.view.shape = with_first(count, shape);
  first.view.steps.insert(first.view.steps.begin(), distance);
  return first;
}

}  // namespace

/// Its functions throw InputError where the rounds don't fit the pattern.
class Loops::Batcher {
 public:
  Batcher(const Loops& loops, language::Builder& builder)
      : loops_(loops), builder_(builder), line_(builder.line) {}
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;
  ~Batcher() { builder_.line = line_; }

  /// The `rounds` along a new first axis.
  [[nodiscard]] Array stacked(const Rounds& rounds, int depth = 0) {
    const Array first = rounds[0].arranged_as(language::Arrangement::bare);
    const bool is_one_value = rounds[1].base == first.base;
    Shape distance(first.view.origin.size());
    for (std::size_t from = 0; from < distance.size() && is_one_value; ++from)
      distance[from] = rounds[1].view.origin[from] - first.view.origin[from];
    ops::View expected = first.view;
    std::vector<graph::ValueId> values;
    for (const Array& round : rounds) {
      require_pattern(round.view == expected && round.is_conjugated == first.is_conjugated &&
                      round.type == first.type && (!is_one_value || round.base == first.base));
      std::ranges::transform(expected.origin, distance, expected.origin.begin(), std::plus());
      values.push_back(round.base);
    }
    require_pattern(first.size() > 0);
    if (is_one_value) {
      require_pattern(loops_.can_be_computed_(first.base));
      return evenly_spaced_views(first, std::ssize(rounds), distance);
    }
    if (!batches_.contains(values)) batches_[values] = batch_of(values, depth);
    const Array seen = seen_in_each_round(batches_[values], first.view);
    Array result = first;
    std::tie(result.base, result.view) = std::tie(seen.base, seen.view);
    result.is_conjugated = first.is_conjugated != seen.is_conjugated;
    return result;
  }

 private:
  /// The same for whole values, whose calls are made once for them all.
  [[nodiscard]] Array batch_of(const std::vector<graph::ValueId>& values, int depth) {
    constexpr int deepest = 300;
    require_pattern(depth < deepest && loops_.sources_.contains(values[0]));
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
    const Shape wanted = with_first(std::ssize(values), first.view.shape);
    const Object results = batched_call(builder_, *first.call, arguments, wanted);
    const Object& result = first.item < results.items.size() ? results.items[first.item] : results;
    require_pattern(result.is_array() && result.array.type == type && result.array.shape() == wanted);
    return seen_in_each_round(result.array, inverse_of(first.view, shape).value());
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
  int line_;
  std::map<std::vector<graph::ValueId>, Array> batches_;
};

void Loops::note(Call call, const Object& result) {
  if (!has_batched_form(call)) return;
  const auto shared = std::make_shared<const Call>(std::move(call));
  const auto note_item = [&](const Object& object, std::size_t item) {
    if (!object.is_array() || object.array.is_conjugated) return;
    const Array& array = object.array;
    const auto is_earlier = [&](const auto& argument) {
      return for_all_values(argument.second, [&](graph::ValueId value) { return value < array.base; });
    };
    if (std::ranges::all_of(shared->arguments, is_earlier) &&
        inverse_of(array.view, array.builder->graph().value(array.base).shape))
      sources_.try_emplace(array.base, Source{shared, item, array.view});
  };
  note_item(result, 0);
  for (std::size_t item = 0; item < result.items.size(); ++item) note_item(result.items[item], item);
}

std::optional<Array> Loops::joined(const std::vector<Array>& parts, int axis) const try {
  constexpr std::size_t fewest_rounds = 8;
  if (parts.size() < fewest_rounds || parts[0].base == parts[1].base) return std::nullopt;
  Shape shape = parts[0].shape();
  shape[axis] *= std::ssize(parts);
  const Array batch = Batcher(*this, *parts[0].builder).stacked(parts);
  return language::reshaped(language::moved_axes(batch, {0}, {axis}), shape);
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace crunch::session
