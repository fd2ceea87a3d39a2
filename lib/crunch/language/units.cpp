#include "crunch/language/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "crunch/language/graph_builder.hpp"

namespace crunch::language {
namespace {

std::string usual_symbol(const std::string& word) {
  static const std::vector<std::pair<std::string, std::vector<std::string>>> spellings{
      {"K", {"kelvin", "degk", "deg_k", "degree_k", "degrees_k"}},
      {"degC",
       {"c", "°c", "celsius", "degc", "deg_c", "degree_c", "degrees_c", "degree_celsius", "degrees_celsius"}},
      {"degree", {"°", "deg", "degrees"}},
      {"m", {"meter", "meters", "metre", "metres"}},
      {"s", {"sec", "second", "seconds"}},
      {"d", {"day", "days"}},
      {"Pa", {"pa", "pascal", "pascals"}},
      {"hPa", {"hpa", "mb", "mbar", "millibar", "millibars"}},
      {"V", {"volt", "volts"}},
      {"%", {"percent"}}};
  std::string lower = word;
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const auto& [symbol, others] : spellings) {
    if (std::ranges::count(others, lower) > 0) return symbol;
  }
  return word;
}

/// The power of each symbol, so that "m/s", "m s-1" and "meters s**-1" come out alike. Any other text stands
/// for itself.
std::map<std::string, int> powers_in(const std::string& units) {
  std::map<std::string, int> powers;
  for (std::size_t at = 0; at < units.size();) {
    const std::size_t start = units.find_first_not_of(" .*/", at);
    if (start == std::string::npos) break;
    const std::size_t end = std::min(units.find_first_of(" .*/^-0123456789", start), units.size());
    if (end == start) return {{units, 1}};
    const int sign = units.find('/', at) < start ? -1 : 1;
    const std::size_t digits = end + (units.compare(end, 2, "**") == 0  ? 2
                                      : units.compare(end, 1, "^") == 0 ? 1
                                                                        : 0);
    int power = 1;
    at = std::from_chars(units.data() + digits, units.data() + units.size(), power).ptr - units.data();
    powers[usual_symbol(units.substr(start, end - start))] += sign * std::clamp(power, -1000, 1000);
  }
  return powers;
}

bool have_same_units(const Array& a, const Array& b) { return powers_in(a.units) == powers_in(b.units); }

void require_same_units(const Array& a, const Array& b) {
  const auto is_compared = [](const Array& one) {
    return !one.units.empty() && one.arrangement != Arrangement::bare;
  };
  if (!is_compared(a) || !is_compared(b) || have_same_units(a, b)) return;
  throw InputError(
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
