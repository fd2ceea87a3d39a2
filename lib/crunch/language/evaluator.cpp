#include "crunch/language/evaluator.hpp"

#include <fmt/core.h>

#include <limits>
#include <numbers>

#include "crunch/language/arrays.hpp"
#include "crunch/language/constants.hpp"
#include "crunch/language/elementwise.hpp"
#include "crunch/language/functions.hpp"
#include "crunch/language/product.hpp"

namespace crunch::language {
namespace {

const std::set<std::string> modules{"np", "numpy", "scipy", "signal"};
const std::set<std::string> inner_modules{"fft", "linalg", "signal", "lib", "stride_tricks"};

const std::set<std::string> methods{
    "all", "any",   "argmax",  "argmin",  "astype", "clip", "conj",     "diagonal", "max",       "mean",
    "min", "ravel", "reshape", "squeeze", "std",    "sum",  "swapaxes", "trace",    "transpose", "var"};

const std::map<std::string, Object> known_constants{{"None", {}},
                                                    {"newaxis", {}},
                                                    {"True", Object::truth(true)},
                                                    {"False", Object::truth(false)},
                                                    {"pi", std::numbers::pi},
                                                    {"nan", std::numeric_limits<double>::quiet_NaN()},
                                                    {"inf", std::numeric_limits<double>::infinity()}};

/// Runs `step`, and gives its error this `place` unless it has one.
Object at_place(std::size_t place, const std::function<Object()>& step) try {
  return step();
} catch (const PlacedError&) {
  throw;
} catch (const InputError& error) {
  throw PlacedError(place, error.what());
}

template <class Map>
void add_names(const Map& map, std::vector<std::string>& names) {
  for (const auto& [name, value] : map) names.push_back(name);
}

Object known_object(const std::string& name, std::vector<std::string> others = {}) {
  if (known_constants.contains(name)) return known_constants.at(name);
  if (const auto data = data_type_named(name)) return *data;
  if (definitions().contains(name)) throw InputError(name + " is a function, and needs its arguments");
  add_names(known_constants, others);
  throw InputError(fmt::format("{} is not defined{}", name, suggestion(name, others)));
}

Object item_of(const Object& tuple, const Object& key) {
  const auto count = std::ssize(tuple.sequence());
  if (key.sort != Object::Sort::slice) {
    if (key.integer() < -count || key.integer() >= count)
      throw InputError(fmt::format("the index {} is outside a tuple of {}", key.integer(), count));
    return tuple.items[(key.integer() + count) % count];
  }
  const Picked picked = picked_by(key, count);
  Object part = Object::tuple({});
  part.is_list = tuple.is_list;
  for (Index i = 0; i < picked.count; ++i) part.items.push_back(tuple.items[picked.start + i * picked.step]);
  return part;
}

/// Tuples that hold one another could double with each statement.
Object bounded(Object object) {
  Index count = 0;
  const std::function<void(const Object&, int)> visit = [&](const Object& one, int depth) {
    if (++count > 40'000 || depth > 100) throw InputError("this tuple is too large, or nested too deeply");
    for (const Object& item : one.items) visit(item, depth + 1);
  };
  visit(object, 0);
  return object;
}

}  // namespace

Object Evaluator::value_of(const Expression& expression) {
  return at_place(expression.place, [&] { return bounded(unplaced_value_of(expression)); });
}

Object Evaluator::unplaced_value_of(const Expression& expression) {
  using enum Expression::Form;
  if (expression.form == number) return number_from(expression.text);
  if (expression.form == string) return Object::of_text(expression.text);
  if (expression.form == name) return named(expression.text);
  if (expression.form == unary) return signed_value(expression.text, value_of(expression.parts[0]));
  if (expression.form == chain) {
    Parts parts = expression.parts;
    Object object = at_place(parts[0].place, [&] { return head_of(parts); });
    while (!parts.empty())
      object = at_place(parts[0].place, [&] { return bounded(continued(object, parts)); });
    return object;
  }
  if (expression.form == nothing) return {};
  Object object(expression.form == ellipsis ? Object::Sort::ellipsis
                : expression.form == slice  ? Object::Sort::slice
                                            : Object::Sort::tuple);
  object.is_list = expression.form == list;
  for (const Expression& part : expression.parts) object.items.push_back(value_of(part));
  return object;
}

Object Evaluator::named(const std::string& name) {
  unread.erase(name);
  if (variables.contains(name)) return variables.at(name);
  std::vector<std::string> names;
  add_names(variables, names);
  return known_object(name, names);
}

Object Evaluator::signed_value(const std::string& symbol, const Object& operand) {
  if (!operand.is_number() && !operand.is_array())
    throw InputError(fmt::format("{} doesn't take {}", symbol, operand.describe()));
  if (symbol == "+") return operand;
  if (symbol == "~") {
    if (!operand.is_array() || operand.array.data.kind != Kind::boolean)
      throw InputError("~ takes only an array of booleans");
    return logical_not(operand.array);
  }
  if (operand.is_array()) return apply(Function::negative, {operand});
  if (operand.number.is_whole()) return python_operation("-", {}, operand.number);
  Number negated = operand.number;
  negated.value = {-negated.value.re, negated.sort == Number::Sort::complex ? -negated.value.im : 0};
  return negated;
}

Object Evaluator::head_of(Parts& parts) {
  using enum Expression::Form;
  const auto is_next = [&](Expression::Form form) { return parts.size() > 1 && parts[1].form == form; };
  const bool is_free_name = parts[0].form == name && !variables.contains(parts[0].text);
  std::string module;
  if (is_free_name && modules.contains(parts[0].text)) {
    while (is_next(attribute) && (module.empty() || inner_modules.contains(parts[0].text))) {
      module = parts[0].text;
      parts = parts.subspan(1);
    }
  }
  const Expression& head = parts[0];
  if (is_free_name && is_next(call)) {
    const Expression& arguments = parts[1];
    parts = parts.subspan(2);
    return called(head, module, arguments, nullptr);
  }
  parts = parts.subspan(1);
  return module.empty() ? value_of(head) : at_place(head.place, [&] { return known_object(head.text); });
}

Object Evaluator::continued(const Object& object, Parts& parts) {
  using enum Expression::Form;
  const Expression& step = parts[0];
  parts = parts.subspan(1);
  if (step.form == call) throw InputError(object.describe() + " is not a function");
  if (step.form == attribute) {
    if (parts.empty() || parts[0].form != call) return attribute_of(object, step.text);
    const Expression& arguments = parts[0];
    parts = parts.subspan(1);
    if (!methods.contains(step.text)) {
      throw InputError(fmt::format("the method {} is not supported{}", step.text,
                                   suggestion(step.text, {methods.begin(), methods.end()})));
    }
    return called(step, "", arguments, &object);
  }
  const Object other = value_of(step.parts[0]);
  if (step.form == subscript)
    return object.is_array() ? subscripted(object.array, other) : item_of(object, other);
  if (step.text == "@") return product(builder_.array_of(object), builder_.array_of(other));
  return operate(builder_, step.text, object, other);
}

Object Evaluator::attribute_of(const Object& object, const std::string& name) {
  const Array array = builder_.array_of(object);
  const Shape axes = all_axes(array.rank());
  if (name == "T") return transposed(array, {axes.rbegin(), axes.rend()});
  if (name == "mT") return swapped_axes(array, -1, -2);
  if (name == "real" || name == "imag") {
    if (object.is_number()) return name == "real" ? object.number.value.re : object.number.value.im;
    return apply(name == "real" ? Function::real : Function::imag, {array});
  }
  if (name == "shape") return Object::of_shape(array.shape());
  if (name == "ndim") return array.rank();
  if (name == "size") return array.size();
  if (name == "dtype") return array.data;
  throw InputError(
      fmt::format("the attribute {} is not supported{}", name,
                  suggestion(name, {"T", "mT", "real", "imag", "shape", "ndim", "size", "dtype"})));
}

Object Evaluator::called(const Expression& name, const std::string& module, const Expression& call,
                         const Object* self) {
  auto function = definitions().find(module + "." + name.text);
  if (function == definitions().end()) function = definitions().find(name.text);
  if (function == definitions().end()) {
    std::vector<std::string> names;
    add_names(definitions(), names);
    throw PlacedError(name.place,
                      fmt::format("there is no function {}{}", name.text, suggestion(name.text, names)));
  }
  std::vector<std::pair<std::string, Object>> arguments;
  for (const Expression& part : call.parts) {
    const bool has_keyword = part.form == Expression::Form::keyword;
    if (!has_keyword && !arguments.empty() && !arguments.back().first.empty())
      throw PlacedError(part.place, "this argument needs a keyword, like the one before it");
    arguments.emplace_back(has_keyword ? part.text : "", value_of(has_keyword ? part.parts[0] : part));
  }
  // These two methods take their integers one by one too.
  if (self != nullptr && (name.text == "reshape" || name.text == "transpose") && arguments.size() > 1 &&
      arguments.back().first.empty()) {
    Object all = Object::tuple({});
    for (const auto& [keyword, value] : arguments) all.items.push_back(value);
    arguments = {{"", all}};
  }
  if (self != nullptr) arguments.emplace(arguments.begin(), "", *self);
  return at_place(name.place, [&] { return call_function(builder_, function->second, arguments); });
}

}  // namespace crunch::language
