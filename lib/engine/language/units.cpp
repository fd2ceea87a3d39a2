#include "engine/language/units.hpp"

#include <fmt/core.h>

#include "base/axes/units.hpp"
#include "engine/language/alignment.hpp"

namespace crunch::language {
namespace {

bool have_same_units(const Array& a, const Array& b) { return are_same_units(a.units, b.units); }

void require_same_units(const Array& a, const Array& b) {
  const auto is_compared = [](const Array& one) {
    return !one.units.empty() && one.arrangement != Arrangement::bare;
  };
  if (!is_compared(a) || !is_compared(b) || have_same_units(a, b)) return;
  throw Misaligned(
      fmt::format("the operands have the units '{}' and '{}'; convert one, as by t + 273.15, or "
                  "take it as bare numbers with array()",
                  a.units, b.units));
}

/// Of two things that are measured alike. A constant is taken to be in the units of the other.
std::string shared_units(const Object& a, const Object& b) {
  if (!a.is_array() || !b.is_array()) return (a.is_array() ? a : b).array.units;
  require_same_units(a.array, b.array);
  return have_same_units(a.array, b.array) ? a.array.units : "";
}

}  // namespace

bool is_date(const std::string& units) { return units.find(" since ") != std::string::npos; }

std::string units_of_span(const std::string& units) { return units.substr(0, units.find(" since ")); }

std::string units_of(Function function, const std::vector<Object>& arguments) {
  using enum Function;
  const Object& first = arguments.front();
  const Object& last = arguments.back();
  switch (function) {
    case negative:
    case abs:
    case real:
    case imag:
      return first.array.units;
    case add:
    case subtract:
    case hypot: {
      if (!first.is_array() || !last.is_array()) return "";
      // A date and a span of time may be added.
      if (is_date(first.array.units) != is_date(last.array.units)) return "";
      const std::string units = shared_units(first, last);
      return function == subtract ? units_of_span(units) : units;
    }
    case minimum:
    case maximum:
    case fmin:
    case fmax:
      return shared_units(first, last);
    case where:
      return shared_units(arguments[1], last);
    case equal:
    case not_equal:
    case less:
    case less_equal:
      if (first.is_array() && last.is_array()) require_same_units(first.array, last.array);
      return "";
    default:
      return "";
  }
}

std::string units_of_parts(const std::vector<Array>& parts, int axis) {
  const Array& first = parts.at(0);
  const auto name_along = [&](const Array& part) { return part.builder->axes_of(part)[axis].name; };
  std::string units = first.units;
  for (const Array& part : parts) {
    if (have_same_units(first, part)) continue;
    if (!name_along(first).empty() && name_along(first) == name_along(part)) require_same_units(first, part);
    units.clear();
  }
  return units;
}

std::string units_to_write(const Array& result) { return is_date(result.units) ? "" : result.units; }

}  // namespace crunch::language
