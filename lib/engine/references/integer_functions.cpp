#include "engine/references/integer_functions.hpp"

#include <algorithm>
#include <stdexcept>

namespace crunch::reference {
namespace {

/// Its low 64 bits.
Integer low_product(Integer a, Integer b) {
  const std::uint64_t product = static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
  return product;
}

Integer low_power(Integer base, Integer exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? low_power(base, -exponent) : 0;
  Integer power = 1;
  for (; exponent > 0; exponent /= 2, base = low_product(base, base)) {
    if (exponent % 2 == 1) power = low_product(power, base);
  }
  return power;
}

Integer quotient_rounded_down(Integer a, Integer b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// A negative count moves all bits out, as a large one does.
int shift_count(Integer count) { return count < 0 || count > 64 ? 64 : static_cast<int>(count); }

}  // namespace

Integer integer_function(Function function, Type type, Integer a, Integer b, Integer c) {
  using enum Function;
  switch (function) {
    case conj:
    case real:
    case floor:
    case ceil:
    case rint:
    case trunc:
      return a;
    case imag:
    case isnan:
    case isinf:
      return 0;
    case isfinite:
      return 1;
    case negative:
      return -a;
    case abs:
      return a < 0 ? -a : a;
    case abs_squared:
    case square:
      return low_product(a, a);
    case sign:
      return std::clamp<Integer>(a, -1, 1);
    case invert:
      return type.is_boolean() ? 1 - a : -1 - a;
    case add:
      return a + b;
    case subtract:
      return a - b;
    case multiply:
      return low_product(a, b);
    case power:
      return low_power(a, b);
    case floor_divide:
      return b == 0 ? 0 : quotient_rounded_down(a, b);
    case remainder:
      return b == 0 ? 0 : a - quotient_rounded_down(a, b) * b;
    case fmod:
      return b == 0 ? 0 : a % b;
    case minimum:
    case fmin:
      return std::min(a, b);
    case maximum:
    case fmax:
      return std::max(a, b);
    case equal:
      return a == b ? 1 : 0;
    case not_equal:
      return a != b ? 1 : 0;
    case less:
      return a < b ? 1 : 0;
    case less_equal:
      return a <= b ? 1 : 0;
    case bitwise_and:
      return a & b;
    case bitwise_or:
      return a | b;
    case bitwise_xor:
      return a ^ b;
    case left_shift:
      return low_product(a, Integer{1} << shift_count(b));
    case right_shift:
      return a >> shift_count(b);
    case where:
      return a != 0 ? b : c;
    default:
      throw std::invalid_argument(std::string(name_of(function)) + " takes no integers");
  }
}

}  // namespace crunch::reference
