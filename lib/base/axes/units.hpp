#pragma once

#include <optional>
#include <string>
#include <string_view>

// Units as the CF conventions spell them (sections 3.1 and 4.4), as far as is needed to tell whether two
// files mean the same.
namespace crunch {

/// Whether two texts are spellings of one unit, such as "m/s" and "m s-1", or "K" and "kelvin".
[[nodiscard]] bool are_same_units(std::string_view a, std::string_view b);

/// The length of a unit of time, such as "ms" or "days". Months and years have none.
[[nodiscard]] std::optional<long double> seconds_in(std::string_view unit);

/// "Hz" for seconds, "1/days" for days, and "cycles per sample" for samples. Empty for no unit.
[[nodiscard]] std::string frequency_unit(const std::string& unit);

/// What a coordinate is measured in.
struct Units {
  /// Such as "degrees_north" or "days since 2000-01-01". It may be empty.
  std::string text{};
  std::string calendar{};

  /// The unit of a difference: "days" for "days since 2000-01-01".
  [[nodiscard]] std::string step() const { return text.substr(0, text.find(" since ")); }

  bool operator==(const Units&) const = default;
};

/// Takes a number from one unit to another. A long double holds every 64-bit integer.
struct UnitConversion {
  long double multiplier = 1;
  long double divisor = 1;
  /// It is added before the division, so that whole numbers stay whole where they can.
  long double offset = 0;

  [[nodiscard]] long double operator()(long double number) const {
    return (number * multiplier + offset) / divisor;
  }
  [[nodiscard]] bool keeps_integers() const;
};

/// Times convert between their units and epochs, within one calendar. Other units must be the same, or
/// missing on one side.
[[nodiscard]] std::optional<UnitConversion> conversion_between(const Units& from, const Units& to);

}  // namespace crunch
