#include "engine/language/asking.hpp"

#include "engine/language/elementwise.hpp"
#include "engine/language/graph_builder.hpp"

namespace crunch::language {
namespace {

graph::ValueId kept_value(const Array& array) {
  Builder& builder = *array.builder;
  if (builder.answerer == nullptr) throw ValuesNeeded();
  if (builder.values_in_use) {
    for (const graph::ValueId value : builder.values_in_use()) builder.answerer->expect_use(value);
  }
  const graph::ValueId value = builder.computed(array);
  builder.answerer->keep(value);
  return value;
}

/// A loop may ask the same in each round, long after the value itself was dropped. So small answers are
/// remembered.
std::vector<std::byte> asked_bytes(const Array& array) {
  constexpr std::size_t most_remembered = 256 << 10;
  constexpr std::size_t most_answers = 256;
  if (array.size() == 0) return {};
  Builder& builder = *array.builder;
  if (const auto known = builder.answers.find(builder.computed(array)); known != builder.answers.end())
    return known->second;
  const graph::ValueId value = kept_value(array);
  std::vector<std::byte> bytes(array.size() * array.type.bytes());
  builder.answerer->copy_out(value, 0, bytes);
  if (builder.answers.size() == most_answers) builder.answers.clear();
  if (bytes.size() <= most_remembered) builder.answers[value] = bytes;
  return bytes;
}

}  // namespace

bool is_at_hand(const Array& array) {
  return array.builder->answerer != nullptr && array.builder->answerer->is_at_hand(array.base);
}

std::optional<std::vector<Index>> integers_at_hand(const Array& array) {
  Builder& builder = *array.builder;
  const Shape stored = builder.graph().value(array.base).shape;
  if (!array.type.is_integer() || std::max(array.size(), element_count(stored)) > most_at_hand)
    return std::nullopt;
  graph::Values values;
  if (builder.listed_integers.contains(array.base)) {
    values = builder.listed_integers.at(array.base);
  } else if (is_at_hand(array)) {
    std::vector<std::byte> bytes(element_count(stored) * array.type.bytes());
    if (!bytes.empty()) builder.answerer->copy_out(array.base, 0, bytes);
    values = graph::load_values(bytes, element_of(array.type));
  } else {
    return std::nullopt;
  }
  const Shape strides = dense_strides(stored);
  Shape steps;
  for (const Shape& step : array.view.steps) steps.push_back(offset_of(step, strides));
  std::vector<Index> integers;
  for (Shape place(array.rank()); std::ssize(integers) < array.size(); advance(place, array.shape())) {
    const Index flat = offset_of(array.view.origin, strides) + offset_of(place, steps);
    integers.push_back(static_cast<Index>(graph::integer_in(values[flat])));
  }
  return integers;
}

void keep_now(const Array& array) {
  if (array.size() > 0) kept_value(array);
}

void expect_use_of(const Object& object) {
  for (const Object& item : object.items) expect_use_of(item);
  if (object.is_array() && object.array.builder->answerer != nullptr)
    object.array.builder->answerer->expect_use(object.array.base);
}

graph::Values asked_values(const Array& array) {
  return graph::load_values(asked_bytes(array), element_of(array.type));
}

std::vector<Index> asked_integers(const Array& array) {
  const std::vector<std::byte> bytes = asked_bytes(converted(array, dtype::int64));
  const auto* const first = reinterpret_cast<const Index*>(bytes.data());
  return {first, first + array.size()};
}

Index asked_integer(const Array& array) { return asked_integers(array).at(0); }

Number asked_number(const Object& object) {
  if (object.is_number()) return object.number;
  if (!object.is_array() || object.array.rank() > 0)
    throw InputError("a single number is needed here, not " + object.describe());
  return Number::of_value(asked_values(object.array)[0], object.array.type);
}

std::vector<Index> asked_integers(const Array& array, Index first, Index count) {
  std::vector<Index> integers(count);
  const graph::ValueId value = kept_value(converted(array, dtype::int64));
  array.builder->answerer->copy_out(value, first * Index{sizeof(Index)},
                                    std::as_writable_bytes(std::span(integers)));
  return integers;
}

}  // namespace crunch::language
