#pragma once

// The instruction set of the kernels: which functions and conversions exist for which types. `lower` builds
// the rest from these, and so keeps the kernels small.

#include <algorithm>

#include "crunch/arrays/detail/elements.hpp"
#include "crunch/arrays/functions.hpp"

namespace crunch::detail::arrays {

/// To the kernels, a conversion is one more function of one operand. One to the same type is a copy.
inline constexpr Function conversion{function_count};

struct Operation {
  Function function{};
  /// The condition of `where` is a boolean, whatever this is.
  Type in{};
  Type out{};

  [[nodiscard]] constexpr int arity() const { return function == conversion ? 1 : arity_of(function); }
  [[nodiscard]] constexpr int widest_bytes() const {
    return static_cast<int>(std::max(in.bytes(), out.bytes()));
  }

  /// Of a part of an element.
  [[nodiscard]] constexpr int widest_part_bytes() const {
    return static_cast<int>(std::max(in.real().bytes(), out.real().bytes()));
  }
  [[nodiscard]] constexpr bool is_one_of(std::initializer_list<Function> some) const {
    return std::ranges::count(some, function) > 0;
  }

  bool operator==(const Operation&) const = default;
};

/// Whether a GPU has a shorter formula for arguments of ordinary size.
[[nodiscard]] constexpr bool has_shortcut(const Operation& operation) {
  using enum Function;
  if (operation.in == type_of<f32>) return operation.is_one_of({sin, cos});
  return operation.in == type_of<c64> && operation.is_one_of({abs, angle, sqrt, exp, divide});
}

/// Whether it is so short and common that a GPU has code for each of a lane's elements, in registers. The
/// others are loops from slot to slot.
[[nodiscard]] constexpr bool is_quick(const Operation& operation) {
  using enum Function;
  const auto& [function, in, out] = operation;
  if (function == conversion) {
    return in == out || (in.bytes() <= 2 && out != type_of<f64>) || (in.is_floating() && out.is_floating());
  }
  if (in == type_of<i64>) return operation.is_one_of({add, subtract, multiply});
  if (!in.is_floating()) return false;
  if (in == type_of<f32> && operation.is_one_of({sqrt, exp, log, tanh, divide, less_equal})) return true;
  return has_shortcut(operation) || operation.is_one_of({negative, square, add, subtract, multiply}) ||
         (in.is_complex ? operation.is_one_of({conj, real, imag, abs_squared})
                        : operation.is_one_of({abs, minimum, maximum, less, make_complex}));
}

/// Whether a GPU has its code once more, with the accumulator as the second operand. In double precision, the
/// two might keep different ones of two NaNs.
[[nodiscard]] constexpr bool is_reversible(const Operation& operation) {
  return is_quick(operation) && operation.arity() == 2 && !operation.in.is_double;
}

/// The type that stands for all of its size, where elements are only moved.
[[nodiscard]] constexpr Type moved_as(Index bytes) {
  return bytes >= 8 ? Type{bytes == 16, true} : integer_type(bytes, true);
}

/// An operation's code is its place in the list.
struct OperationList {
  std::array<Operation, 300> entries{};
  int count = 0;

  constexpr void add(const Operation& operation) { entries[count++] = operation; }

  /// -1 if it isn't there.
  [[nodiscard]] constexpr int code_of(const Operation& operation) const {
    for (int code = 0; code < count; ++code) {
      if (entries[code] == operation) return code;
    }
    return -1;
  }
};

constexpr void list_functions(OperationList& list) {
  using enum Function;
  const auto add_all = [&](Type type, std::initializer_list<Function> functions) {
    for (const Function function : functions) list.add({function, type, value_type(function, type)});
  };
  for (const Type type : all_types) {
    for (int number = 0; number < static_cast<int>(where); ++number) {
      const Function function{number};
      const bool is_needless =
          !type.is_complex && (function == conj || function == real || function == abs_squared);
      if (takes(function, type) && !is_needless) add_all(type, {function});
    }
  }
  for (const Type type : {type_of<i64>, type_of<u64>}) {
    add_all(type,
            {sign, power, remainder, floor_divide, fmod, minimum, maximum, less, less_equal, right_shift});
  }
  // u64 needs no `abs`, and the others give the same bits with and without a sign.
  add_all(type_of<i64>, {negative, abs, add, subtract, multiply, equal, not_equal, left_shift});
  for (const Type type : {type_of<i64>, type_of<u8>}) add_all(type, {bitwise_and, bitwise_or, bitwise_xor});
  for (const int bytes : {1, 2, 4, 8, 16}) add_all(moved_as(bytes), {where});
}

constexpr void list_conversions(OperationList& list) {
  for (const int bytes : {1, 2, 4, 8, 16}) list.add({conversion, moved_as(bytes), moved_as(bytes)});
  for (const int bytes : {1, 2, 4, 8}) {
    for (const Type type : {integer_type(bytes, false), integer_type(bytes, true)}) {
      list.add({conversion, type, type_of<f32>});
      list.add({conversion, type, type_of<f64>});
      if (bytes < 8) list.add({conversion, type, type_of<i64>});
    }
    if (bytes < 8) list.add({conversion, type_of<u64>, moved_as(bytes)});
    if (bytes < 4) list.add({conversion, type_of<u32>, moved_as(bytes)});
  }
  for (const Type type : all_types) {
    list.add({conversion, type, {!type.is_double, type.is_complex}});
    if (type.is_complex) continue;
    for (const Type to : {type_of<i32>, type_of<i64>, type_of<u64>}) list.add({conversion, type, to});
  }
}

inline constexpr OperationList operations = [] {
  OperationList list;
  list_functions(list);
  list_conversions(list);
  return list;
}();

}  // namespace crunch::detail::arrays
