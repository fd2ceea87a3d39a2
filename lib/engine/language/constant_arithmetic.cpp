#include "engine/language/constant_arithmetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <complex>

#include "engine/references/elementwise.hpp"

namespace crunch::language {
namespace {

using StandardComplex = std::complex<double>;

Number inexact(StandardComplex value, Number::Sort sort) {
  return {sort, {value.real(), sort == Number::Sort::complex ? value.imag() : 0}};
}

Integer checked(bool overflows, const Integer& result) {
  if (overflows) throw InputError("this integer needs more than 128 bits; write it as a real");
  return result;
}

Integer whole_operation(const std::string& symbol, Integer a, Integer b) {
  Integer result = 1;
  if (symbol == "+") return checked(__builtin_add_overflow(a, b, &result), result);
  if (symbol == "-") return checked(__builtin_sub_overflow(a, b, &result), result);
  if (symbol == "*") return checked(__builtin_mul_overflow(a, b, &result), result);
  if (symbol == "**") {
    for (Integer i = std::min(b, 128 + b % 2); i > 0; --i) result = whole_operation("*", result, a);
    return result;
  }
  if (b == -1) return symbol == "%" ? 0 : whole_operation("-", 0, a);
  const bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
  return symbol == "%" ? a % b + (rounds_down ? b : 0) : a / b - (rounds_down ? 1 : 0);
}

bool is_bitwise(const std::string& symbol) {
  return symbol == "&" || symbol == "|" || symbol == "^" || symbol == "<<" || symbol == ">>";
}

Number bit_operation(const std::string& symbol, const Number& a, const Number& b) {
  if (!a.is_whole() || !b.is_whole()) throw InputError(symbol + " takes only booleans and integers");
  if (symbol.size() == 1) {
    Number bits = Number::of_integer(symbol == "&"   ? a.whole & b.whole
                                     : symbol == "|" ? a.whole | b.whole
                                                     : a.whole ^ b.whole);
    bits.sort = std::max(a.sort, b.sort);
    return bits;
  }
  if (b.whole < 0) throw InputError("the count of a shift can't be negative");
  if (symbol == ">>" || a.whole == 0) return Number::of_integer(a.whole >> std::min<Integer>(b.whole, 127));
  return Number::of_integer(whole_operation("*", a.whole, whole_operation("**", 2, b.whole)));
}

/// Nothing if one of the `digits` is none in this base.
std::optional<Integer> whole_from(std::string_view digits, int base) {
  Integer whole = 0;
  for (const char letter : digits) {
    const std::size_t digit = std::string_view("0123456789abcdef", base)
                                  .find(static_cast<char>(std::tolower(static_cast<unsigned char>(letter))));
    if (digit == std::string_view::npos) return std::nullopt;
    whole = whole_operation("+", whole_operation("*", whole, base), digit);
  }
  return digits.empty() ? std::nullopt : std::optional(whole);
}

double floor_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
T field_operation(const std::string& symbol, T a, T b) {
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  return symbol == "/" ? a / b : b == T{2} ? a * a : std::pow(a, b);
}

std::optional<bool> comparison(const std::string& symbol, const Number& a, const Number& b) {
  if (symbol == "==" || symbol == "!=")
    return (a.value == b.value && a.is_whole() * b.is_whole() * (a.whole != b.whole) == 0) ==
           (symbol == "==");
  if (symbol[0] != '<' && symbol[0] != '>') return std::nullopt;
  if (a.is_whole() && b.is_whole() && a.whole != b.whole) return (a.whole < b.whole) == (symbol[0] == '<');
  const double less = Object(symbol[0] == '<' ? a : b).real();
  const double more = Object(symbol[0] == '<' ? b : a).real();
  return symbol.size() == 2 ? less <= more : less < more;
}

}  // namespace

Number python_operation(const std::string& symbol, const Number& a, const Number& b) {
  if (is_bitwise(symbol)) return bit_operation(symbol, a, b);
  if (const auto truth = comparison(symbol, a, b)) return Object::truth(*truth).number;
  const Number::Sort sort = std::max(a.sort, b.sort);
  const bool divides = symbol == "/" || symbol == "//" || symbol == "%";
  if ((divides && b.value == c128{0, 0}) || (symbol == "**" && a.value == c128{0, 0} && b.value.re < 0)) {
    throw InputError("this divides a constant by zero");
  }
  if (sort <= Number::Sort::integer && symbol != "/" && (symbol != "**" || b.whole >= 0)) {
    return Number::of_integer(whole_operation(symbol, a.whole, b.whole));
  }
  if (symbol == "//" || symbol == "%") {
    const double rest = floor_remainder(Object(a).real(), Object(b).real());
    return Object(symbol == "%" ? rest : std::round((a.value.re - rest) / b.value.re)).number;
  }
  const bool has_root = symbol == "**" && a.value.re < 0 && b.value.re != std::floor(b.value.re);
  if (sort != Number::Sort::complex && !has_root)
    return Object(field_operation(symbol, a.value.re, b.value.re)).number;
  return inexact(field_operation<StandardComplex>(symbol, {a.value.re, a.value.im}, {b.value.re, b.value.im}),
                 Number::Sort::complex);
}

Number python_unary(const std::string& symbol, const Number& number) {
  if (number.is_whole())
    return Number::of_integer(symbol == "~" ? ~number.whole : whole_operation(symbol, 0, number.whole));
  return symbol == "+" ? number : inexact({-number.value.re, -number.value.im}, number.sort);
}

Number number_from(const std::string& text) {
  std::string digits = text;
  std::erase(digits, '_');
  const std::size_t prefix = digits.size() > 1 && digits[0] == '0'
                                 ? std::string_view("bBoOxX").find(digits[1])
                                 : std::string_view::npos;
  if (prefix != std::string_view::npos) {
    if (const auto whole = whole_from(digits.substr(2), std::array{2, 8, 16}[prefix / 2]))
      return Number::of_integer(*whole);
    throw InputError("'" + text + "' is not a number");
  }
  if (digits.find_first_not_of("0123456789") == std::string::npos)
    return Number::of_integer(whole_from(digits, 10).value());
  const bool is_imaginary = digits.ends_with('j') || digits.ends_with('J');
  char* stop = nullptr;
  const double real = std::strtod(digits.c_str(), &stop);
  if (stop != digits.data() + digits.size() - (is_imaginary ? 1 : 0))
    throw InputError("'" + text + "' is not a number");
  return is_imaginary ? inexact({0, real}, Number::Sort::complex) : Object(real).number;
}

Number as_scalar(const Number& number, Type type) {
  if (type.is_boolean()) return Number::of_value({number.value == c128{} ? 0.0 : 1.0, 0}, type);
  if (number.sort == Number::Sort::complex && !number.type && !type.is_complex)
    throw InputError(
        fmt::format("{} is complex, but {} is real", Object(number).describe(), numpy_name(type)));
  if (type.is_floating()) return Number::of_value(reference::rounded_to(type, number.value), type);
  const bool has_whole_part = number.is_whole() || std::abs(number.value.re) < 0x1p64;
  const Integer whole =
      number.is_whole() || !has_whole_part ? number.whole : static_cast<Integer>(number.value.re);
  if (!has_whole_part || (!number.type && !is_in_range(type, whole))) {
    throw InputError(fmt::format("{} is out of the range of {}; take a wider type, as with astype",
                                 Object(number).describe(), numpy_name(type)));
  }
  return Number::of_value(graph::value_of_integer(wrapped_to(type, whole)), type);
}

Number as_scalar(const Number& number) {
  if (number.type) return number;
  constexpr std::array by_sort{dtype::boolean, dtype::int64, dtype::float64, dtype::complex128};
  const bool is_large = number.whole > greatest_of(dtype::int64);
  return as_scalar(number, is_large ? dtype::uint64 : by_sort.at(static_cast<std::size_t>(number.sort)));
}

}  // namespace crunch::language
