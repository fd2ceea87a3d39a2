#include "engine/language/object.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/language/asking.hpp"

namespace crunch::language {
namespace {

[[noreturn]] void refuse_object(const char* wanted, const Object& object) {
  throw InputError(fmt::format("{} is needed here, not {}", wanted, object.describe()));
}

/// As Python shows it, so that it can't be taken for an integer.
std::string real_text(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

}  // namespace

Index Array::extent(Index axis) const { return shape()[axis_within(axis, rank())]; }

Array Array::in_units(std::string new_units) const {
  Array result = *this;
  result.units = std::move(new_units);
  return result;
}

Array Array::arranged_as(Arrangement least) const {
  Array result = *this;
  result.arrangement = std::max(arrangement, least);
  return result;
}

Number Number::of_value(c128 value, Type type) {
  if (type.is_floating()) return {type.is_complex ? Sort::complex : Sort::real, value, 0, type};
  return {type.is_boolean() ? Sort::boolean : Sort::integer, {value.re, 0}, graph::integer_in(value), type};
}

Object Object::named_tuple(std::vector<std::string> fields, std::vector<Object> items) {
  Object object = tuple(std::move(items));
  object.fields = std::move(fields);
  return object;
}

Object Object::of_text(std::string text) {
  Object object(Sort::text);
  object.text = std::move(text);
  return object;
}

Index Object::integer() const {
  if (is_array() && array.rank() == 0 && !array.type.is_floating())
    return Object(asked_number(*this)).integer();
  if (is_number() && number.sort == Number::Sort::real) {
    throw InputError(
        fmt::format("an integer is needed here, not {}; divide with //, or round with int()", describe()));
  }
  if (!is_number() || !number.is_whole()) refuse_object("a constant integer", *this);
  if (!is_in_range(dtype::int64, number.whole)) refuse_object("an integer of 64 bits", *this);
  return static_cast<Index>(number.whole);
}

double Object::real() const {
  if (!is_number() || number.sort == Number::Sort::complex) refuse_object("a real constant", *this);
  return number.value.re;
}

const std::string& Object::string() const {
  if (sort != Sort::text) refuse_object("a string", *this);
  return text;
}

const std::vector<Object>& Object::sequence() const {
  if (sort != Sort::tuple) refuse_object("a tuple or a list", *this);
  return items;
}

Type Object::data_type() const {
  const auto type = sort == Sort::data_type ? array.type : type_named(text);
  if (!type)
    refuse_object("one of bool, int8 to int64, uint8 to uint64, float32, float64, complex64 and complex128",
                  *this);
  return *type;
}

Shape Object::integers() const {
  if (sort != Sort::tuple) return {integer()};
  expect_use_of(*this);
  Shape all;
  for (const Object& item : items) all.push_back(item.integer());
  return all;
}

std::string Object::describe() const {
  std::string all;
  switch (sort) {
    case Sort::none:
      return "None";
    case Sort::ellipsis:
      return "...";
    case Sort::number:
      if (number.sort == Number::Sort::boolean) return number.whole != 0 ? "True" : "False";
      if (number.is_whole()) return fmt::format("{}", number.whole);
      return number.sort == Number::Sort::real ? real_text(number.value.re)
                                               : fmt::format("{}{:+}j", number.value.re, number.value.im);
    case Sort::text:
      return "'" + text + "'";
    case Sort::tuple:
      for (const Object& item : items) all += (all.empty() ? "" : ", ") + item.describe();
      return "(" + all + (items.size() == 1 ? ",)" : ")");
    case Sort::uneven_files:
      return "files of different shapes, which only concatenate takes: " + text;
    case Sort::slice:
      return "a slice";
    case Sort::data_type:
      return std::string(array.type.name());
    case Sort::array:
      return fmt::format("an array {} {}", to_string(array.shape()), array.type.name());
  }
  return all;
}

int axis_within(Index axis, Index rank) {
  if (axis < -rank || axis >= rank) throw InputError(fmt::format("there is no axis {} among {}", axis, rank));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> axes_within(const Shape& axes, Index rank) {
  std::vector<int> resolved;
  for (const Index axis : axes) {
    resolved.push_back(axis_within(axis, rank));
    if (std::ranges::count(resolved, resolved.back()) > 1)
      throw InputError(fmt::format("axis {} is repeated", axis));
  }
  return resolved;
}

Shape all_axes(Index rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace crunch::language
