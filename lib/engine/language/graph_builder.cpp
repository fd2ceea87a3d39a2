#include "engine/language/graph_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/axis_names.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/syntax.hpp"
#include "engine/ops/arrays/elementwise.hpp"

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

Array Builder::whole_array(graph::ValueId id) {
  return {this, id, ops::View::of_all(graph_.value(id).shape), graph_.value(id).type};
}

Array Builder::input(const graph::Value& value) {
  Array array = whole_array(graph_.add_input(value)).in_units(value.units);
  array.is_from_matlab = value.is_from_matlab && layout == Layout::unsaid;
  return is_by_position ? array.arranged_as(Arrangement::bare) : array;
}

Array Builder::as_seen(Array input, int kept) const {
  if (layout != Layout::column_major) return input;
  Shape order = all_axes(input.rank());
  std::reverse(order.begin() + kept, order.end());
  return transposed(input, order);
}

std::optional<Array> Builder::joined_files(const Array& array, int axis) {
  if (!graph_.value(array.base).is_stack_of_files || array.is_conjugated ||
      array.view != as_seen(whole_array(array.base), 1).view)
    return std::nullopt;
  const std::pair key(array.base, layout == Layout::column_major ? array.rank() - 2 - axis : axis);
  // The stacks come first among the values, so each has the number of its input.
  if (!joined_.contains(key)) joined_[key] = as_seen(input(join_files(key.first, key.second)), 0);
  return joined_[key].arranged_as(array.arrangement);
}

Array Builder::with_axes(const Array& array, Axes axes) {
  if (std::ranges::none_of(axes, [](const Axis& axis) { return axis.is_named() || axis.merged; }))
    return array;
  Array result = array;
  result.base = computed(array);
  result.view = ops::View::of_all(array.shape());
  result.is_conjugated = false;
  graph::tell_apart(axes);
  graph_.name_axes(result.base, std::move(axes));
  return result;
}

Array Builder::in_place_of(Array plain, const Array& streamed) {
  const graph::ValueId result = computed(with_axes(streamed, axes_of(plain)));
  if (result > plain.base) plain_forms[result] = plain.base;
  plain.base = result;
  return plain;
}

Array Builder::with_axes_of(const Array& array, const Array& model) {
  Array result = patchwork.resolved(array);
  const auto has_names = [&](const Array& one) {
    return std::ranges::any_of(axes_of(one), [](const Axis& axis) { return axis.is_named() || axis.merged; });
  };
  if (result.size() == 0 || (!has_names(result) && !has_names(model))) return result;
  const auto view_of = [&](const Array& one) { return ops::make_view(graph_.value(one.base), one.view); };
  std::vector<graph::ValueId>& ids =
      made_[fmt::format("named {} {} {} {} {}", result.base, to_string(result.shape()),
                        view_of(result)->settings(), model.base, view_of(model)->settings())];
  if (ids.empty()) ids = {named_call(view_of(result), {result.base}, axes_of(model))};
  result.base = ids[0];
  result.view = ops::View::of_all(result.shape());
  return result;
}

graph::ValueId Builder::named_call(ops::NodePointer node, std::vector<graph::ValueId> operands, Axes axes) {
  if (graph_.value_count() >= most_values) throw InputError("the program has more than a million values");
  const graph::ValueId id = graph_.add_call(std::move(node), std::move(operands), "view")[0];
  graph::tell_apart(axes);
  graph_.name_axes(id, std::move(axes));
  return id;
}

graph::Value Builder::value_of(const Array& array) const {
  return {"the argument", array.shape(), array.type};
}

graph::ValueId Builder::computed(const Array& array) {
  if (patchwork.holds(array.base) && array.size() > 0) return computed(with_axes_of(array, array));
  Array plain = whole_array(array.base);
  if (array.view != plain.view) {
    if (array.size() == 0) return constant(array.shape(), array.type, {c128{}}).base;
    require_possible(array.shape());
    plain = call("view", ops::make_view(value_of(plain), array.view), {plain})[0];
  }
  if (!array.is_conjugated) return plain.base;
  return call("conj", ops::make_elementwise(Function::conj, {value_of(plain)}, array.type), {plain})[0].base;
}

std::vector<Array> Builder::call(const std::string& name, ops::NodePointer node,
                                 const std::vector<Array>& operands) {
  std::vector<graph::ValueId> ids;
  for (const Array& operand : operands) ids.push_back(computed(operand));
  const graph::Binding& first = node->grid().results[0];
  for (const graph::Binding& result : node->grid().results) require_possible(result.shape);
  const std::string key = fmt::format("{} {} {} {} {}", name, to_string({ids.begin(), ids.end()}),
                                      to_string(first.shape), first.type.name(), node->settings());
  if (!made_.contains(key)) {
    if (graph_.value_count() >= most_values) throw InputError("the program has more than a million values");
    made_[key] =
        graph_.add_call(std::move(node), ids, line > 0 ? fmt::format("{} on line {}", name, line) : name);
  }
  std::vector<Array> results;
  for (const graph::ValueId id : made_[key]) {
    Array& result = results.emplace_back(whole_array(id));
    result.arrangement = arrangement_from(operands);
    result.is_from_matlab = std::ranges::any_of(operands, &Array::is_from_matlab);
    result.is_narrow_sum = result.type == dtype::uint64 && !operands.empty() &&
                           std::ranges::all_of(operands, &Array::is_narrow_sum);
  }
  return results;
}

Arrangement Builder::arrangement_from(const std::vector<Array>& operands) const {
  Arrangement arrangement = Arrangement::stored;
  bool has_bare = false;
  bool has_compared = false;
  for (const Array& operand : operands) {
    if (operand.arrangement == Arrangement::bare) {
      has_bare = true;
    } else if (std::ranges::any_of(graph_.value(operand.base).axes,
                                   [](const Axis& axis) { return axis.is_named() || axis.merged; })) {
      has_compared = true;
      arrangement = std::max(arrangement, operand.arrangement);
    }
  }
  return has_bare && !has_compared ? Arrangement::bare : arrangement;
}

Array Builder::constant(const Shape& shape, Type type, graph::Values values) {
  if (values.empty()) values.emplace_back();
  const Array array = call("constant", ops::make_constant(require_possible(shape), type, values), {})[0];
  if (type.is_integer() && array.size() == std::ssize(values) && array.size() <= most_at_hand)
    listed_integers.emplace(array.base, values);
  if (shape == Shape{std::ssize(values)} && type.is_floating() && !type.is_complex &&
      !known_rows.contains(array.base)) {
    std::vector<double> row(values.size());
    std::ranges::transform(values, row.begin(), &c128::re);
    known_rows[array.base] = lazy_window_of(std::move(row));
  }
  return array;
}

Array Builder::filled(const Shape& shape, Type type, const Number& number) {
  return constant(shape, type, {as_scalar(number, type).as_value()});
}

Array Builder::array_of(const Object& object, std::optional<Type> type) {
  const auto as_wanted = [&](const Array& array) { return type ? converted(array, *type) : array; };
  if (object.is_array()) return as_wanted(object.array);
  std::vector<Object> numbers;
  const std::optional<Shape> shape = flatten(object, numbers);
  if (!shape && object.sort != Object::Sort::tuple)
    throw InputError("an array is needed here, not " + object.describe());
  if (!shape) return as_wanted(stacked(*this, object.items, 0));
  if (!type) {
    std::vector<Object> scalars;
    for (const Object& number : numbers) scalars.emplace_back(as_scalar(number.number));
    type = numbers.empty() ? made_type_ : common_type(*this, scalars);
    type->is_double &= made_type_.is_double;
  }
  graph::Values values;
  for (const Object& number : numbers) values.push_back(as_scalar(number.number, *type).as_value());
  return constant(*shape, *type, values);
}

graph::Graph Builder::finish(const std::vector<std::pair<std::string, Array>>& arrays) {
  for (const auto& [suffix, array] : arrays) graph_.add_output({computed(as_seen(array, 0)), suffix});
  fusion.rewrite(graph_, messages);
  return graph_.pruned();
}

}  // namespace crunch::language
