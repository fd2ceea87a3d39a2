#pragma once

#include <optional>
#include <string>

#include "crunch/core/type.hpp"

// The types of arrays by NumPy's names, and its rules for them.
namespace crunch {

namespace dtype {

inline constexpr Type boolean{.exact = Exact::boolean};
inline constexpr Type int8{.exact = Exact::i8};
inline constexpr Type uint8{.exact = Exact::u8};
inline constexpr Type int16{.exact = Exact::i16};
inline constexpr Type uint16{.exact = Exact::u16};
inline constexpr Type int32{.exact = Exact::i32};
inline constexpr Type uint32{.exact = Exact::u32};
inline constexpr Type int64{.exact = Exact::i64};
inline constexpr Type uint64{.exact = Exact::u64};
inline constexpr Type float32{};
inline constexpr Type float64{.is_double = true};
inline constexpr Type complex64{.is_complex = true};
inline constexpr Type complex128{.is_double = true, .is_complex = true};

/// Each comes before all the others that hold its values.
inline constexpr std::array all{boolean, int8,   uint8,   int16,   uint16,    int32,     uint32,
                                int64,   uint64, float32, float64, complex64, complex128};

}  // namespace dtype

/// It holds the values of every integer type, signed or not.
__extension__ using Integer = __int128;

/// The range of an integer or boolean type.
[[nodiscard]] constexpr Integer least_of(Type type) {
  return type.is_unsigned() || type.is_boolean() ? 0 : -(Integer{1} << (8 * type.bytes() - 1));
}

[[nodiscard]] constexpr Integer greatest_of(Type type) {
  return type.is_boolean() ? 1 : least_of(type) + (Integer{1} << 8 * type.bytes()) - 1;
}

[[nodiscard]] constexpr bool is_in_range(Type type, Integer value) {
  return value >= least_of(type) && value <= greatest_of(type);
}

/// What `value` becomes in an integer or boolean type: 300 is 44 in uint8, and true as a boolean.
[[nodiscard]] constexpr Integer wrapped_to(Type type, Integer value) {
  if (type.is_boolean()) return value != 0 ? 1 : 0;
  const Integer low_bits = value & ((Integer{1} << 8 * type.bytes()) - 1);
  return low_bits > greatest_of(type) ? low_bits + 2 * least_of(type) : low_bits;
}

/// NumPy's `can_cast` with "safe". It lets double precision pass for the integers of 64 bits too.
[[nodiscard]] constexpr bool casts_safely(Type from, Type to) {
  if (!to.is_floating())
    return !from.is_floating() && is_in_range(to, least_of(from)) && is_in_range(to, greatest_of(from));
  const bool needs_double = from.is_floating() ? from.is_double : from.bytes() > 2;
  return (to.is_double || !needs_double) && (to.is_complex || !from.is_complex);
}

/// The same with "same_kind": also to a narrower type, but never from signed to unsigned integers.
[[nodiscard]] constexpr bool casts_within_kind(Type from, Type to) {
  const auto kind_of = [](Type type) {
    if (type.is_floating()) return type.is_complex ? 4 : 3;
    return type.is_boolean() ? 0 : type.is_unsigned() ? 1 : 2;
  };
  return kind_of(from) <= kind_of(to);
}

/// NumPy's `promote_types`: the least type that holds the values of both.
[[nodiscard]] constexpr Type promoted(Type a, Type b) {
  for (const Type type : dtype::all) {
    if (casts_safely(a, type) && casts_safely(b, type)) return type;
  }
  return dtype::complex128;
}

/// Such as "int16" and "complex64".
[[nodiscard]] std::string numpy_name(Type type);

/// By that name, by another that NumPy has for it such as "double" or "int", or by a code such as "<u2".
[[nodiscard]] std::optional<Type> type_named(const std::string& name);

}  // namespace crunch
