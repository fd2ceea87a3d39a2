#include "engine/language/constant_arithmetic.hpp"

#include <algorithm>
#include <charconv>
#include <complex>

namespace crunch::language {
namespace {

using StandardComplex = std::complex<double>;

Number inexact(StandardComplex value, Number::Sort sort) {
  return {sort, {value.real(), sort == Number::Sort::complex ? value.imag() : 0}};
}

Index checked(bool overflows, const Index& result) {
  if (overflows) throw InputError("this integer needs more than 64 bits; write it as a real");
  return result;
}

Index whole_operation(const std::string& symbol, Index a, Index b) {
  Index result = 1;
  if (symbol == "+") return checked(__builtin_add_overflow(a, b, &result), result);
  if (symbol == "-") return checked(__builtin_sub_overflow(a, b, &result), result);
  if (symbol == "*") return checked(__builtin_mul_overflow(a, b, &result), result);
  if (symbol == "**") {
    for (Index i = std::min(b, 64 + b % 2); i > 0; --i) result = whole_operation("*", result, a);
    return result;
  }
  if (b == -1) return symbol == "%" ? 0 : whole_operation("-", 0, a);
  const bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
  return symbol == "%" ? a % b + (rounds_down ? b : 0) : a / b - (rounds_down ? 1 : 0);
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
  const double less = Object(symbol[0] == '<' ? a : b).real();
  const double more = Object(symbol[0] == '<' ? b : a).real();
  return symbol.size() == 2 ? less <= more : less < more;
}

Number python_result(const std::string& symbol, const Number& a, const Number& b) {
  if (const auto truth = comparison(symbol, a, b)) return Object::truth(*truth).number;
  const Number::Sort sort = std::max(a.sort, b.sort);
  if (symbol == "&" || symbol == "|" || symbol == "^") {
    const Index x = Object(a).integer();
    const Index y = Object(b).integer();
    const Index bits = symbol == "&" ? x & y : symbol == "|" ? x | y : x ^ y;
    return {sort, {static_cast<double>(bits), 0}, bits};
  }
  const bool divides = symbol == "/" || symbol == "//" || symbol == "%";
  if ((divides && b.value == c128{0, 0}) || (symbol == "**" && a.value == c128{0, 0} && b.value.re < 0)) {
    throw InputError("this divides a constant by zero");
  }
  if (sort <= Number::Sort::integer && symbol != "/" && (symbol != "**" || b.whole >= 0)) {
    return Object(whole_operation(symbol, a.whole, b.whole)).number;
  }
  if (symbol == "//" || symbol == "%") {
    const double rest = floor_remainder(Object(a).real(), Object(b).real());
    return Object(symbol == "%" ? rest : std::round((a.value.re - rest) / b.value.re)).number;
  }
  const bool has_root =
      symbol == "**" && a.value.re < 0 && b.value.re != std::floor(b.value.re) && !a.is_numpy && !b.is_numpy;
  if (sort != Number::Sort::complex && !has_root)
    return Object(field_operation(symbol, a.value.re, b.value.re)).number;
  return inexact(field_operation<StandardComplex>(symbol, {a.value.re, a.value.im}, {b.value.re, b.value.im}),
                 Number::Sort::complex);
}

}  // namespace

Number number_from(const std::string& text) {
  std::string digits = text;
  std::erase(digits, '_');
  const bool is_imaginary = digits.ends_with('j') || digits.ends_with('J');
  const char* const end = digits.data() + digits.size() - (is_imaginary ? 1 : 0);
  if (digits.find_first_not_of("0123456789") == std::string::npos) {
    Index whole = 0;
    return Object(checked(std::from_chars(digits.data(), end, whole).ec != std::errc{}, whole)).number;
  }
  char* stop = nullptr;
  const double real = std::strtod(digits.c_str(), &stop);
  if (stop != end || digits.find_first_of("xX") != std::string::npos)
    throw InputError("'" + text + "' is not a number");
  return is_imaginary ? inexact({0, real}, Number::Sort::complex) : Object(real).number;
}

Number python_operation(const std::string& symbol, const Number& a, const Number& b) {
  Number result = python_result(symbol, a, b);
  result.is_numpy = a.is_numpy || b.is_numpy;
  return result;
}

std::optional<Number> constant_function(Function function, const std::vector<Object>& arguments) {
  const auto is_real = [](const Object& object) {
    return object.is_number() && object.number.sort != Number::Sort::complex;
  };
  if (!std::ranges::all_of(arguments, is_real)) return std::nullopt;
  const double x = arguments[0].real();
  const double y = arguments.back().real();
  const auto numpy = [&](double value, bool keeps_integers = false) {
    const bool is_whole =
        keeps_integers && arguments[0].number.is_whole() && arguments.back().number.is_whole();
    Number number =
        (is_whole && std::abs(value) < 0x1p53 ? Object(static_cast<Index>(value)) : Object(value)).number;
    number.is_numpy = true;
    return number;
  };
  switch (function) {
    case Function::abs:
      return numpy(std::abs(x), true);
    case Function::minimum:
      return numpy(x < y || x != x ? x : y, true);
    case Function::maximum:
      return numpy(x > y || x != x ? x : y, true);
    case Function::floor:
      return numpy(std::floor(x), true);
    case Function::ceil:
      return numpy(std::ceil(x), true);
    case Function::sqrt:
      return numpy(std::sqrt(x));
    case Function::exp:
      return numpy(std::exp(x));
    case Function::log:
      return numpy(std::log(x));
    case Function::log2:
      return numpy(std::log2(x));
    case Function::log10:
      return numpy(std::log10(x));
    case Function::sin:
      return numpy(std::sin(x));
    case Function::cos:
      return numpy(std::cos(x));
    default:
      return std::nullopt;
  }
}

}  // namespace crunch::language
