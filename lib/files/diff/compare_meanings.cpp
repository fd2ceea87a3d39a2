#include "files/diff/compare_meanings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace crunch::diff {
namespace {

std::string text_of(const Units& units) {
  return "'" + units.text + "'" + (units.calendar.empty() ? "" : " in the " + units.calendar + " calendar");
}

std::string name_of_axis(const Axes& axes, std::size_t axis) {
  return axes[axis].is_named() ? axes[axis].name : std::to_string(axis);
}

std::string names_of(const Axes& axes) {
  std::string names;
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    names += (axis == 0 ? "" : ", ") + name_of_axis(axes, axis);
  return "(" + names + ")";
}

}  // namespace

std::string compare_units(const Units& actual, const Units& expected) {
  const std::optional<UnitConversion> conversion = conversion_between(actual, expected);
  if (conversion && conversion->multiplier == conversion->divisor && conversion->offset == 0) return "";
  return fmt::format("the units are {}, but {} are expected", text_of(actual), text_of(expected));
}

std::string compare_axis_order(const Axes& actual, const Axes& expected) {
  const std::size_t rank = std::min(actual.size(), expected.size());
  const auto is_displaced = [&](std::size_t axis) { return actual[axis].name != expected[axis].name; };
  for (std::size_t here = 0; here < rank; ++here) {
    for (std::size_t there = 0; there < rank; ++there) {
      if (actual[here].is_named() && actual[here].name == expected[there].name && is_displaced(here) &&
          is_displaced(there))
        return fmt::format("the axes are {}, but {} are expected", names_of(actual), names_of(expected));
    }
  }
  return "";
}

std::string compare_coordinates(const Axes& actual, const Axes& expected, bool only_if_renamed) {
  for (std::size_t axis = 0; axis < std::min(actual.size(), expected.size()); ++axis) {
    if (only_if_renamed && actual[axis].name == expected[axis].name) continue;
    if (!actual[axis].has_coordinates_of(expected[axis]))
      return fmt::format("the coordinates of its axis {} differ", name_of_axis(actual, axis));
  }
  return "";
}

}  // namespace crunch::diff
