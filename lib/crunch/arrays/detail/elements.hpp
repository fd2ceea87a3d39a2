#pragma once

// The C++ types of elements, and the conversions between them. To the kernels, a boolean is a u8.

#include <limits>
#include <tuple>

#include "crunch/core/constant.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/core/type.hpp"

namespace crunch::detail::arrays {

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;

inline constexpr Type boolean{.exact = Exact::boolean};

/// The integers in the order of Exact, and then `all_types`.
using Elements = std::tuple<i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, c64, c128>;
inline constexpr int integer_count = 8;
inline constexpr int element_types = std::tuple_size_v<Elements>;

template <int Number>
using Element = std::tuple_element_t<Number, Elements>;

[[nodiscard]] constexpr int number_of(Type type) {
  if (type.is_floating()) return integer_count + (type.is_complex ? 2 : 0) + (type.is_double ? 1 : 0);
  return static_cast<int>(type.is_boolean() ? Exact::u8 : type.exact) - static_cast<int>(Exact::i8);
}

[[nodiscard]] constexpr Type integer_type(Index bytes, bool is_unsigned) {
  const int pair = bytes == 8 ? 3 : static_cast<int>(bytes) / 2;
  return {.exact = static_cast<Exact>(static_cast<int>(Exact::i8) + 2 * pair + (is_unsigned ? 1 : 0))};
}

template <class T>
inline constexpr Type type_of = std::is_integral_v<T> ? integer_type(sizeof(T), std::is_unsigned_v<T>)
                                                      : Type{sizeof(Real<T>) == 8, is_complex<T>};

/// Calls `body` with a zero of the C++ type that `type` names.
template <int Number = 0, class Body>
void with_element(Type type, const Body& body) {
  if constexpr (Number + 1 < element_types) {
    if (number_of(type) > Number) return with_element<Number + 1>(type, body);
  }
  body(Element<Number>{});
}

/// Sixteen bytes of elements of any one type.
using Words = Packet<u32, 4>;

/// What a copy moves for an element of so many bytes.
template <int Bytes>
using Raw = std::tuple_element_t<Bytes == 16  ? 4
                                 : Bytes == 8 ? 3
                                              : Bytes / 2,
                                 std::tuple<u8, u16, u32, u64, Words>>;

/// Calls `body(Raw<bytes>{})` on the host.
template <int Most = 16, class Body>
void with_raw(Index bytes, const Body& body) {
  if constexpr (Most > 1) {
    if (bytes < Most) return with_raw<Most / 2>(bytes, body);
  }
  body(Raw<Most>{});
}

/// Calls `body(Constant<bytes>{})` in a kernel, for a power of two that is at most `Most`.
template <int Most = 16, class Body>
CRUNCH_INLINE void with_bytes(int bytes, const Body& body) {
  if constexpr (Most > 1) {
    if (bytes < Most) return with_bytes<Most / 2>(bytes, body);
  }
  body(Constant<Most>{});
}

/// C++ leaves open what happens beyond the range of `To`. This is what NumPy gives on x86, where a conversion
/// to i32 or i64 then gives the least value, and the other integers are made from those.
template <std::integral To, std::floating_point R>
CRUNCH_INLINE To whole_part(R a) {
  if constexpr (std::is_same_v<To, u64>) {
    if (a >= R{0x1p63}) return a < R{0x1p64} ? static_cast<u64>(a) : 0;
    return static_cast<u64>(whole_part<i64>(a));
  } else if constexpr (std::is_same_v<To, i32> || std::is_same_v<To, i64>) {
    constexpr To least = std::numeric_limits<To>::min();
    return std::abs(a) < -static_cast<R>(least) ? static_cast<To>(a) : least;
  } else {
    return static_cast<To>(whole_part<std::conditional_t<sizeof(To) == 4, i64, i32>>(a));
  }
}

template <class To, class From>
CRUNCH_INLINE To converted(const From& a) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    return whole_part<To>(scalar_cast<Real<From>>(a));
  } else {
    return scalar_cast<To>(a);
  }
}

}  // namespace crunch::detail::arrays
