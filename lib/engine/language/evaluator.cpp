#include "engine/language/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/python_builtins.hpp"
#include "engine/language/python_names.hpp"
#include "engine/language/subscripts.hpp"

namespace crunch::language {
namespace {

const std::set<std::string> methods{
    "all",       "any",   "argmax",   "argmin",  "argsort",      "astype",    "clip", "conj",
    "conjugate", "copy",  "diagonal", "dot",     "flatten",      "max",       "mean", "min",
    "prod",      "ravel", "repeat",   "reshape", "round",        "squeeze",   "std",  "sum",
    "swapaxes",  "trace", "take",     "nonzero", "searchsorted", "transpose", "var"};

Object in_memory_of(const Object& owner, Object view) {
  view.memory = owner.is_array() ? owner.memory : 0;
  return view;
}

Object result_of(Builder& builder, const Definition& function, const CallArguments& arguments) {
  Object result = call_function(builder, function, arguments);
  const auto place = [&](Object& view, const Object& owner) {
    const bool is_view =
        function.sharing == Sharing::always ||
        (function.sharing == Sharing::as_views && view.is_array() && view.array.base == owner.array.base);
    view.memory = is_view && owner.is_array() ? owner.memory : 0;
  };
  const auto found = std::ranges::find_if(arguments, [](const auto& one) { return one.second.is_array(); });
  const Object subject = found == arguments.end() ? Object() : found->second;
  // A function such as `broadcast_arrays` gives a view of each of its arguments.
  const bool gives_one_each =
      function.signature.find("(*") != std::string::npos && result.items.size() == arguments.size();
  for (std::size_t i = 0; i < result.items.size(); ++i)
    place(result.items[i], gives_one_each ? arguments[i].second : subject);
  place(result, subject);
  return result;
}

[[noreturn]] void refuse_member(const char* sort, const std::string& name,
                                const std::vector<std::string>& known) {
  throw InputError(fmt::format("the {} {} is not supported{}", sort, name,
                               is_python_name(name) ? "" : suggestion(name, known)));
}

Object field_of(const Object& tuple, const std::string& name) {
  const auto field = std::ranges::find(tuple.fields, name);
  if (field != tuple.fields.end()) return tuple.items[field - tuple.fields.begin()];
  std::string all;
  for (const std::string& other : tuple.fields) all += (all.empty() ? "" : ", ") + other;
  throw InputError(fmt::format("this result has no {}; its fields are {}", name, all));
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
  if (expression.form == name) {
    return variables.has(expression.text) ? variables.read(expression.text)
                                          : constant_at(imports.path_of(expression.text), variables.names());
  }
  if (expression.form == unary)
    return language::unary(builder_, expression.text, value_of(expression.parts[0]));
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

Object Evaluator::head_of(Parts& parts) {
  using enum Expression::Form;
  const Expression* head = parts.data();
  parts = parts.subspan(1);
  if (head->form != name || variables.has(head->text)) return value_of(*head);
  const auto takes = [&](Expression::Form form) -> const Expression* {
    if (parts.empty() || parts[0].form != form) return nullptr;
    return std::exchange(parts, parts.subspan(1)).data();
  };
  std::string path = imports.path_of(head->text);
  while (const Expression* const member = is_module(path) ? takes(attribute) : nullptr) {
    head = member;
    path += "." + member->text;
  }
  const Expression* const arguments = takes(call);
  return at_place(head->place, [&] {
    return arguments != nullptr ? function_result(path, *arguments) : constant_at(path, variables.names());
  });
}

Object Evaluator::continued(const Object& object, Parts& parts) {
  using enum Expression::Form;
  const Expression& step = parts[0];
  parts = parts.subspan(1);
  if (step.form == call && object.sort == Object::Sort::data_type)
    return call_function(builder_, definitions().at(numpy_name(object.data_type())), arguments_of(step));
  if (step.form == call) throw InputError(object.describe() + " is not a function");
  if (step.form == attribute) {
    if (!object.fields.empty()) return field_of(object, step.text);
    if (parts.empty() || parts[0].form != call) return in_memory_of(object, attribute_of(object, step.text));
    const Expression& arguments = parts[0];
    parts = parts.subspan(1);
    return method_result(object, step.text, arguments);
  }
  const Object other = value_of(step.parts[0]);
  if (step.form == subscript)
    return !object.is_array()  ? item_of(object, other)
           : has_arrays(other) ? subscripted(object.array, other)
                               : in_memory_of(object, subscripted(object.array, other));
  if (step.text == "@") return matrix_product(builder_.array_of(object), builder_.array_of(other));
  return operate(builder_, step.text, object, other);
}

Object Evaluator::attribute_of(const Object& object, const std::string& name) {
  if (object.sort == Object::Sort::data_type && name == "itemsize") return object.data_type().bytes();
  const Array array = builder_.array_of(object);
  const Shape axes = all_axes(array.rank());
  if (name == "T")
    return transposed(array, {axes.rbegin(), axes.rend()}).arranged_as(Arrangement::transposed);
  if (name == "mT") return swapped_axes(array, -1, -2).arranged_as(Arrangement::transposed);
  if (name == "real" || name == "imag") {
    Object part = apply(builder_, name == "real" ? Function::real : Function::imag, {object});
    if (object.is_python_number()) part.number.type.reset();
    return part;
  }
  if (name == "shape") return Object::of_shape(array.shape());
  if (name == "ndim") return array.rank();
  if (name == "size") return array.size();
  if (name == "dtype") return array.type;
  refuse_member("attribute", name, {"T", "mT", "real", "imag", "shape", "ndim", "size", "dtype"});
}

CallArguments Evaluator::arguments_of(const Expression& call) {
  CallArguments arguments;
  for (const Expression& part : call.parts) {
    const bool has_keyword = part.form == Expression::Form::keyword;
    if (!has_keyword && !arguments.empty() && !arguments.back().first.empty())
      throw PlacedError(part.place, "this argument needs a keyword, like the one before it");
    arguments.emplace_back(has_keyword ? part.text : "", value_of(has_keyword ? part.parts[0] : part));
  }
  return arguments;
}

Object Evaluator::function_result(const std::string& path, const Expression& call) {
  const Definition& function = function_at(path);
  const CallArguments arguments = arguments_of(call);
  if (const auto result = builtin_result(builder_, path, arguments)) return *result;
  return result_of(builder_, function, arguments);
}

Object Evaluator::method_result(const Object& self, const std::string& name, const Expression& call) {
  if (!methods.contains(name)) refuse_member("method", name, {methods.begin(), methods.end()});
  CallArguments arguments = arguments_of(call);
  const auto keywords = std::ranges::find_if(arguments, [](const auto& one) { return !one.first.empty(); });
  // These two methods take their integers one by one too.
  if ((name == "reshape" || name == "transpose") && keywords - arguments.begin() > 1) {
    Object all = Object::tuple({});
    for (auto one = arguments.begin(); one != keywords; ++one) all.items.push_back(one->second);
    arguments.erase(arguments.begin() + 1, keywords);
    arguments[0].second = all;
  }
  arguments.emplace(arguments.begin(), "", self);
  const Object result = result_of(builder_, definitions().at(name), arguments);
  // Of a real array, this method returns the array itself.
  return name.starts_with("conj") && !self.array.is_complex() ? in_memory_of(self, result) : result;
}

}  // namespace crunch::language
