#include "base/axes/calendar.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <map>
#include <tuple>

#include "base/sys/parse.hpp"

namespace crunch {
namespace {

/// The Julian day number in the calendars of the real world. The others count from their year 0.
Index day_number(const Date& date) {
  constexpr std::array before_month{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  const auto [calendar, year, month, day, nanoseconds] = date;
  const Index in_year = before_month.at(month - 1) + day;
  if (calendar == Calendar::days_360) return Index{360} * year + Index{30} * (month - 1) + day;
  if (calendar == Calendar::days_365) return Index{365} * year + in_year;
  if (calendar == Calendar::days_366) return Index{366} * year + in_year + (month > 2 ? 1 : 0);
  // The years whose leap days have passed, counted from a multiple of 400 that lies before all dates.
  const Index years = Index{year} + 4800 - (month > 2 ? 0 : 1);
  const Index julian = 365 * (Index{year} + 4800) + years / 4 + in_year - 32142;
  const bool is_julian =
      calendar == Calendar::julian ||
      (calendar == Calendar::standard && std::tuple(year, month, day) < std::tuple(1582, 10, 15));
  return is_julian ? julian : julian - years / 100 + years / 400 + 38;
}

/// Reads up to three numbers with a `separator` between them, and moves `at` past them.
std::array<long double, 3> take_fields(const char*& at, char separator, std::array<long double, 3> fields) {
  for (long double& field : fields) {
    if (std::isdigit(static_cast<unsigned char>(*at)) == 0) break;
    char* rest = nullptr;
    field = std::strtold(at, &rest);
    at = rest;
    if (*at != separator || &field == &fields.back()) break;
    ++at;
  }
  return fields;
}

}  // namespace

long double Date::nanoseconds_since(const Date& other) const {
  return static_cast<long double>(day_number(*this) - day_number(other)) * 86400e9L + nanoseconds -
         other.nanoseconds;
}

std::optional<Date> parse_date(const std::string& text, const std::string& calendar) {
  using enum Calendar;
  static const std::map<std::string, Calendar> calendars{
      {"", standard},          {"standard", standard},
      {"gregorian", standard}, {"proleptic_gregorian", proleptic_gregorian},
      {"julian", julian},      {"noleap", days_365},
      {"365_day", days_365},   {"all_leap", days_366},
      {"366_day", days_366},   {"360_day", days_360}};
  const auto known = calendars.find(lower_case(calendar));
  const char* at = text.c_str();
  const auto skip = [&](std::string_view letters) {
    while (*at != 0 && letters.find(*at) != letters.npos) ++at;
  };
  skip(" ");
  const auto [year, month, day] = take_fields(at, '-', {-1, 1, 1});
  skip(" T");
  const auto [hour, minute, second] = take_fields(at, ':', {});
  skip(" ZUTCGM");
  const long double east = *at == '-' ? -1 : 1;
  skip("+-");
  auto zone = take_fields(at, ':', {});
  if (zone[0] >= 100) zone = {std::floor(zone[0] / 100), std::fmod(zone[0], 100.0L)};
  skip(" ");
  if (known == calendars.end() || *at != 0 || year < 0 || year > 1e6 || month < 1 || month > 12 || day > 31)
    return std::nullopt;
  const long double seconds = 3600 * (hour - east * zone[0]) + 60 * (minute - east * zone[1]) + second;
  return Date{known->second, static_cast<int>(year), static_cast<int>(month), static_cast<int>(day),
              std::round(seconds * 1e9L)};
}

}  // namespace crunch
