#pragma once

#include <optional>
#include <string>

#include "crunch/core/scalar.hpp"

// Dates in the calendars of the CF conventions (section 4.4.1).
namespace crunch {

/// `standard` is Julian until 4 October 1582, and Gregorian from the next day on.
enum class Calendar { standard, proleptic_gregorian, julian, days_365, days_366, days_360 };

struct Date {
  Calendar calendar = Calendar::standard;
  int year = 0;
  int month = 1;
  int day = 1;
  /// Since that day's midnight in UTC, so it may be negative.
  long double nanoseconds = 0;

  /// The first three calendars all count the days of the real world.
  [[nodiscard]] bool shares_calendar_with(const Date& other) const {
    return calendar == other.calendar || (calendar <= Calendar::julian && other.calendar <= Calendar::julian);
  }
  [[nodiscard]] long double nanoseconds_since(const Date& other) const;
};

/// Such as "1850-1-1", "2000-01-01T06:00:00Z" or "1992-10-8 15:15:42.5 -6:00". No calendar is the standard
/// one.
[[nodiscard]] std::optional<Date> parse_date(const std::string& text, const std::string& calendar);

}  // namespace crunch
