#include "base/axes/units.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <map>

#include "base/axes/calendar.hpp"
#include "base/sys/parse.hpp"

namespace crunch {
namespace {

/// One spelling for all that a unit has. A symbol keeps its letter case, since "ms" is not "Ms".
std::string usual_symbol(std::string_view word) {
  static constexpr std::array spellings{
      "|K|kelvin|degk|deg_k|degree_k|degrees_k|degreesk|",
      "|degC|c|degc|deg_c|degree_c|degrees_c|degreesc|celsius|degree_celsius|degrees_celsius|°c|",
      "|degree|deg|°|degree_north|degrees_north|degree_n|degrees_n|degreen|degreesn|degree_east|degrees_east|"
      "degree_e|degrees_e|degreee|degreese|",
      "|m|meter|metre|",
      "|km|kilometer|kilometre|",
      "|Pa|pa|pascal|",
      "|hPa|hpa|hectopascal|mbar|millibar|mb|",
      "|V|volt|",
      "|Hz|hertz|",
      "|%|percent|",
      "|count|",
      "|ns|nanosecond|nsec|",
      "|us|µs|μs|microsecond|usec|",
      "|ms|millisecond|msec|",
      "|s|sec|second|",
      "|min|minute|",
      "|h|hr|hour|",
      "|d|day|",
      "|month|",
      "|year|yr|"};
  const std::string name = lower_case(word);
  const std::string singular = name.substr(0, name.size() - (name.size() > 2 && name.back() == 's' ? 1 : 0));
  for (const std::string_view all : spellings) {
    const std::string_view symbol = all.substr(1, all.find('|', 1) - 1);
    const auto has = [&](const std::string& one) { return all.find("|" + one + "|", 1) != all.npos; };
    if (has(name) || has(singular) || (singular.size() > 2 && singular == symbol)) return std::string(symbol);
  }
  return std::string(word);
}

/// "kg/m^2" and "kg m**-2" both give {kg: 1, m: -2}.
std::map<std::string, long> powers_of(std::string_view units) {
  std::map<std::string, long> powers;
  const std::string text(units);
  long sign = 1;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" .*/^+-0123456789", at + 1), text.size());
    if (std::string_view(" .*/").find(text[at]) != std::string_view::npos) {
      if (text[at++] == '/') sign = -1;
    } else if (std::isdigit(static_cast<unsigned char>(text[at])) != 0) {
      char* rest = nullptr;
      const double factor = std::strtod(&text[at], &rest);
      if (factor != 1) powers[std::to_string(std::log10(factor))] += sign;
      at = rest - text.data();
      sign = 1;
    } else {
      const std::size_t digits = std::min(text.find_first_not_of("*^", end), text.size());
      char* rest = nullptr;
      const long power = text[digits] == ' ' ? 0 : std::strtol(&text[digits], &rest, 10);
      powers[usual_symbol(text.substr(at, end - at))] += sign * (power == 0 ? 1 : power);
      at = power == 0 ? end : rest - text.data();
      sign = 1;
    }
  }
  return powers;
}

/// "days since 2000-01-01" has the epoch "2000-01-01".
std::string epoch_of(const Units& units) {
  const std::size_t since = units.text.find(" since ");
  return since == std::string::npos ? "" : units.text.substr(since + 7);
}

/// From months or years since one date to the same since another.
std::optional<UnitConversion> by_months(const std::string& unit, const Date& from, const Date& to) {
  if ((unit != "month" && unit != "year") || from.day != to.day || from.nanoseconds != to.nanoseconds)
    return std::nullopt;
  const long double months = unit == "year" ? 12 : 1;
  return UnitConversion{months, months, 12.0L * (from.year - to.year) + from.month - to.month};
}

}  // namespace

bool are_same_units(std::string_view a, std::string_view b) { return a == b || powers_of(a) == powers_of(b); }

std::optional<long double> seconds_in(std::string_view unit) {
  static const std::map<std::string, long double> seconds{
      {"ns", 1e-9L}, {"us", 1e-6L}, {"ms", 1e-3L}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const auto found = seconds.find(usual_symbol(unit));
  return found == seconds.end() ? std::nullopt : std::optional(found->second);
}

std::string frequency_unit(const std::string& unit) {
  if (unit.empty()) return "";
  if (seconds_in(unit) == 1) return "Hz";
  if (unit == "samples") return "cycles per sample";
  return unit.find_first_of(" /*") == std::string::npos ? "1/" + unit : "1/(" + unit + ")";
}

bool UnitConversion::keeps_integers() const {
  return std::fmod(multiplier, divisor) == 0 && std::fmod(offset, divisor) == 0;
}

std::optional<UnitConversion> conversion_between(const Units& from, const Units& to) {
  if (from == to || from.text.empty() || to.text.empty()) return UnitConversion{};
  const auto own = seconds_in(from.step());
  const auto other = seconds_in(to.step());
  if (!(own && other) && !are_same_units(from.step(), to.step())) return std::nullopt;
  UnitConversion conversion;
  if (own && other) conversion = {std::round(*own * 1e9L), std::round(*other * 1e9L)};
  if (epoch_of(from).empty() && epoch_of(to).empty()) return conversion;

  const auto start = parse_date(epoch_of(from), from.calendar);
  const auto target = parse_date(epoch_of(to), to.calendar);
  if (!start || !target || !start->shares_calendar_with(*target)) return std::nullopt;
  if (!own) return by_months(usual_symbol(from.step()), *start, *target);
  conversion.offset = start->nanoseconds_since(*target);
  return conversion;
}

}  // namespace crunch
