#include "base/axes/coordinate_type.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace crunch {
namespace {

using Holds = CoordinateType::Holds;

template <class Stored>
std::string cell_of(Stored number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

template <class Stored>
long double number_in(const std::string& cell) {
  Stored number = 0;
  std::memcpy(&number, cell.data(), sizeof number);
  return number;
}

/// A text of a fixed length is filled up with zeros or blanks.
std::string_view without_padding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(std::string_view(" \0", 2)) + 1);
}

}  // namespace

std::vector<long double> CoordinateType::numbers(const Cells& cells) const {
  std::vector<long double> all(cells.size());
  std::ranges::transform(cells, all.begin(), holds == Holds::integers ? number_in<Index> : number_in<double>);
  return all;
}

CoordinateTypePointer CoordinateType::widened(Holds kind) const {
  const auto wide = std::make_shared<CoordinateType>(*this);
  wide->holds = kind;
  wide->storage = kind == Holds::integers ? "i64" : "f64";
  return wide;
}

long double CoordinateType::rounding_of(long double number) const {
  return std::abs(number) * relative_step + absolute_step;
}

Cells CoordinateType::converted(Cells cells, const CoordinateType& other) const {
  if (is_like(other)) return cells;
  if (holds == Holds::texts) {
    for (std::string& cell : cells) cell.resize(without_padding(cell).size());
    return cells;
  }
  const UnitConversion conversion = conversion_between(other.units, units).value();
  std::ranges::transform(other.numbers(cells), cells.begin(), [&](long double number) {
    return holds == Holds::integers ? cell_of(static_cast<Index>(std::llround(conversion(number))))
                                    : cell_of(static_cast<double>(conversion(number)));
  });
  return cells;
}

CoordinateTypePointer type_for_both(const CoordinateTypePointer& first, const CoordinateTypePointer& second) {
  if (!first || !second || (first->holds == Holds::texts) != (second->holds == Holds::texts)) return nullptr;
  if (first->is_like(*second)) return first;
  if (first->holds == Holds::texts) return first->widened(Holds::texts);
  const auto conversion = conversion_between(second->units, first->units);
  if (!conversion) return nullptr;
  const bool are_whole =
      first->holds == Holds::integers && second->holds == Holds::integers && conversion->keeps_integers();
  const auto both =
      std::const_pointer_cast<CoordinateType>(first->widened(are_whole ? Holds::integers : Holds::reals));
  both->relative_step = std::max(first->relative_step, second->relative_step);
  return both;
}

bool are_same_places(const Cells& cells, const CoordinateType& type, const Cells& others,
                     const CoordinateType& other_type, long double tolerance) {
  if (type.is_like(other_type) && cells == others) return true;
  if (type.holds == Holds::texts || other_type.holds == Holds::texts) {
    return type.holds == other_type.holds &&
           std::ranges::equal(cells, others, {}, without_padding, without_padding);
  }
  const auto conversion = conversion_between(other_type.units, type.units);
  return conversion &&
         std::ranges::equal(type.numbers(cells), other_type.numbers(others), [&](auto a, auto b) {
           const long double rounding =
               std::abs(a) * type.relative_step +
               std::abs(b) * other_type.relative_step * conversion->multiplier / conversion->divisor;
           return std::abs(a - (*conversion)(b)) <= tolerance + rounding / 2 ||
                  (std::isnan(a) && std::isnan(b));
         });
}

}  // namespace crunch
