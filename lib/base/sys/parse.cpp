#include "base/sys/parse.hpp"

#include <cctype>
#include <charconv>
#include <optional>

#include "crunch/core/error.hpp"

namespace crunch {
namespace {

constexpr std::string_view units = "KMGTP";

[[noreturn]] void refuse(std::string_view text, const char* wanted) {
  throw InputError("'" + std::string(text) + "' is not " + wanted);
}

/// Removes a number from the front of `text`.
template <class T>
std::optional<T> take(std::string_view& text) {
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  T value{};
  const auto [end, error] = std::from_chars(text.data() + (plus ? 1 : 0), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(static_cast<double>(value))) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

template <class T>
T parse_whole(std::string_view text, const char* wanted) {
  std::string_view rest = text;
  const auto value = take<T>(rest);
  if (!value || !rest.empty()) refuse(text, wanted);
  return *value;
}

std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    fields.push_back(trim(text.substr(0, end)));
    text.remove_prefix(end + 1);
  }
  fields.push_back(trim(text));
  return fields;
}

Index parse_integer(std::string_view text) { return parse_whole<Index>(text, "an integer"); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

double parse_real(std::string_view text) { return parse_whole<double>(text, "a finite number"); }

double parse_positive(std::string_view text) {
  const double value = parse_real(text);
  if (value <= 0) refuse(text, "a positive number");
  return value;
}

double parse_non_negative(std::string_view text) {
  const double value = parse_real(text);
  if (value < 0) refuse(text, "a non-negative number");
  return value;
}

Shape parse_integers(std::string_view text) {
  Shape values;
  for (const auto field : split(text, ',')) values.push_back(parse_integer(field));
  return values;
}

c128 parse_scalar(std::string_view text) {
  std::string_view rest =
      text.starts_with('(') && text.ends_with(')') ? text.substr(1, text.size() - 2) : text;
  const auto at_unit = [&] { return rest == "j" || rest == "J"; };
  if (const auto first = take<double>(rest)) {
    if (rest.empty()) return {*first, 0};
    if (at_unit()) return {0, *first};
    if (rest.starts_with('+') || rest.starts_with('-')) {
      if (const auto second = take<double>(rest); second && at_unit()) return {*first, *second};
    }
  }
  refuse(text, "a finite number such as 2, 1e-3 or 1-2j");
}

Index parse_size(std::string_view text) {
  std::string_view rest = text;
  double bytes = take<double>(rest).value_or(0);
  std::string unit(trim(rest));
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (const auto power = unit.empty() ? std::string_view::npos : units.find(unit[0]);
      power != std::string_view::npos) {
    bytes = std::ldexp(bytes, 10 * (static_cast<int>(power) + 1));
    unit.erase(0, unit.substr(1) == "IB" ? 2 : 1);
  }
  if ((!unit.empty() && unit != "B") || bytes < 1 || bytes > 0x1p60) {
    refuse(text, "a size such as 512M or 8G");
  }
  return static_cast<Index>(bytes);
}

std::string size_text(Index bytes) {
  std::string unit;
  for (const char larger : units) {
    if (bytes < 10240) break;
    bytes = ceil_div(bytes, 1024);
    unit = larger;
  }
  return std::to_string(bytes) + unit;
}

}  // namespace crunch
