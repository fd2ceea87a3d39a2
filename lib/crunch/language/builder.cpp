#include "crunch/language/builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/graph/axis_names.hpp"
#include "crunch/language/arrays.hpp"
#include "crunch/language/elementwise.hpp"
#include "crunch/ops/elementwise.hpp"

namespace crunch::language {
namespace {

/// Gathers the numbers of nested tuples, and returns their shape. Nothing if they hold anything else.
std::optional<Shape> flatten(const Object& object, std::vector<Object>& numbers) {
  if (object.is_number()) numbers.push_back(object);
  if (object.sort != Object::Sort::tuple) return object.is_number() ? std::optional(Shape{}) : std::nullopt;
  std::optional<Shape> shape;
  for (const Object& item : object.items) {
    const auto own = flatten(item, numbers);
    if (!own) return std::nullopt;
    if (shape && own != shape) throw InputError("the rows of an array must be equally long");
    shape = own;
  }
  Shape all = shape.value_or(Shape{});
  all.insert(all.begin(), std::ssize(object.items));
  return all;
}

}  // namespace

std::string KeywordMessages::spell(const std::string& name, const std::string& value) const {
  static const std::map<std::string, std::string> keywords{
      {"segment", "nperseg"}, {"overlap", "noverlap"}, {"length", "nfft"}};
  return Messages::spell(keywords.contains(name) ? keywords.at(name) : name, value);
}

const Shape& require_possible(const Shape& shape) {
  Shape filled = shape;
  std::erase(filled, 0);
  if (std::ranges::any_of(shape, [](Index extent) { return extent < 0; })) {
    throw InputError(fmt::format("the shape {} has a negative extent", to_string(shape)));
  }
  if (shape.size() <= 32 && saturated_product(filled) <= Index{1} << 48) return shape;
  throw InputError(
      fmt::format("the shape {} is past the limit of 32 axes and 2^48 elements", to_string(shape)));
}

Array Builder::whole_array(graph::ValueId id, Kind kind) {
  return {this, id, ops::View::of_all(graph_.value(id).shape), {kind, graph_.value(id).type}};
}

Array Builder::input(const graph::Value& value) {
  return whole_array(graph_.add_input(value), Kind::floating);
}

std::optional<Array> Builder::joined_files(const Array& array, int axis) {
  const graph::Value& value = graph_.value(array.base);
  if (!value.is_stack_of_files || array.view != ops::View::of_all(value.shape) || array.is_conjugated)
    return std::nullopt;
  const std::pair key(array.base, axis);
  // The stacks come first among the values, so each has the number of its input.
  if (!joined_.contains(key)) joined_[key] = input(join_files(array.base, axis));
  return joined_[key];
}

Array Builder::with_axes(const Array& array, Axes axes) {
  if (std::ranges::none_of(axes, &Axis::is_named)) return array;
  const graph::ValueId id = computed(array);
  graph::tell_apart(axes);
  graph_.name_axes(id, std::move(axes));
  return whole_array(id, array.data.kind);
}

graph::Value Builder::value_of(const Array& array) const {
  return {"the argument", array.shape(), array.data.type};
}

graph::ValueId Builder::computed(const Array& array) {
  Array plain = whole_array(array.base, array.data.kind);
  if (array.view != plain.view) {
    if (array.size() == 0) return constant(array.shape(), array.data, {c128{}}).base;
    require_possible(array.shape());
    plain = call("view", ops::make_view(value_of(plain), array.view), {plain})[0];
  }
  if (!array.is_conjugated) return plain.base;
  return call("conj", ops::make_elementwise(Function::conj, {value_of(plain)}, array.data.type), {plain})[0]
      .base;
}

std::vector<Array> Builder::call(const std::string& name, ops::NodePointer node,
                                 const std::vector<Array>& operands, Kind kind) {
  constexpr int most_values = 2000;
  std::vector<graph::ValueId> ids;
  for (const Array& operand : operands) ids.push_back(computed(operand));
  const graph::Binding& first = node->grid().results[0];
  for (const graph::Binding& result : node->grid().results) require_possible(result.shape);
  const std::string key = fmt::format("{} {} {} {} {}", name, to_string({ids.begin(), ids.end()}),
                                      to_string(first.shape), first.type.name(), node->settings());
  if (!made_.contains(key)) {
    if (graph_.value_count() >= most_values) throw InputError("the program has more than 2000 values");
    made_[key] = graph_.add_call(std::move(node), ids, fmt::format("{} on line {}", name, line));
  }
  std::vector<Array> results;
  for (const graph::ValueId id : made_[key]) results.push_back(whole_array(id, kind));
  return results;
}

Array Builder::constant(const Shape& shape, DataType data, graph::Values values) {
  if (values.empty()) values.emplace_back();
  return call("constant", ops::make_constant(require_possible(shape), data.type, std::move(values)), {},
              data.kind)[0];
}

Array Builder::array_of(const Object& object) {
  if (object.is_array()) return object.array;
  std::vector<Object> numbers;
  const std::optional<Shape> shape = flatten(object, numbers);
  if (!shape && object.sort != Object::Sort::tuple)
    throw InputError("an array is needed here, not " + object.describe());
  if (!shape) return stacked(*this, object.items, 0);
  graph::Values values;
  for (Object& number : numbers) {
    values.push_back(number.number.value);
    number.number.is_numpy = true;
  }
  return constant(*shape, numbers.empty() ? made_type_ : common_type(*this, numbers), values);
}

graph::Graph Builder::finish(const std::vector<std::pair<std::string, Array>>& arrays) {
  for (const auto& [suffix, array] : arrays) graph_.add_output({computed(array), suffix, array.data.kind});
  fusion.rewrite(graph_, messages);
  // No call may take what an output's call yields, and each output needs a value of its own. A copy sees to
  // both.
  const graph::Graph needed = graph_.pruned();
  graph::Graph graph;
  for (const graph::ValueId input : needed.inputs()) graph.add_input(needed.value(input));
  for (const graph::Call& call : needed.calls()) graph.copy_call(needed, call, call.operands);
  for (graph::Output output : needed.outputs()) {
    const auto origin = needed.origin(output.value);
    const bool is_repeated = std::ranges::count(needed.outputs(), output.value, &graph::Output::value) > 1;
    const bool has_siblings = origin && needed.calls()[*origin].results.size() > 1;
    if (!origin || is_repeated || has_siblings || needed.is_operand(output.value)) {
      const graph::Value& value = needed.value(output.value);
      const bool is_empty = element_count(value.shape) == 0;
      output.value =
          is_empty ? graph.add_call(ops::make_constant(value.shape, value.type, {c128{}}), {}, "constant")[0]
                   : graph.add_call(ops::make_view(value, ops::View::of_all(value.shape)), {output.value},
                                    "copy")[0];
    }
    graph.add_output(output);
  }
  return graph;
}

}  // namespace crunch::language
