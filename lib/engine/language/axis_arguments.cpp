#include "engine/language/axis_arguments.hpp"

#include <algorithm>

namespace crunch::language {
namespace {

Axes axes_of_subject(const Given& given, const std::string& first) {
  const Object& subject = given[given.arguments.contains("x") && first != "y" ? "x" : first];
  const auto some = std::ranges::find_if(subject.items, &Object::is_array);
  if (some != subject.items.end()) return given.builder.axes_of(some->array);
  if (!subject.is_array() && subject.sort != Object::Sort::uneven_files) return {};
  Axes axes = given.builder.axes_of(subject.array);
  // One array in place of several stands for its layers.
  if (first == "arrays" && !axes.empty()) axes.erase(axes.begin());
  return axes;
}

void number_names_in(Object& axes, const Given& given, const std::string& first) {
  for (Object& item : axes.items) number_names_in(item, given, first);
  if (axes.sort == Object::Sort::text)
    axes = axis_named(axes_of_subject(given, first), axes.text, "the array");
}

}  // namespace

Object numbered_axes(const Array& array, Object axes) {
  for (Object& item : axes.items) item = numbered_axes(array, item);
  return axes.sort == Object::Sort::text ? axis_named(array.builder->axes_of(array), axes.text, "the array")
                                         : axes;
}

void number_named_axes(Given& given, const std::string& first) {
  if ((first == "a" && given.arguments.contains("b")) || given.arguments.contains("x2")) return;
  for (auto& [name, argument] : given.arguments) {
    const bool takes_axes =
        name.find("axis") != std::string::npos || name == "axes" || name == "source" || name == "destination";
    if (takes_axes) number_names_in(argument, given, first);
  }
}

}  // namespace crunch::language
