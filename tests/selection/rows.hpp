#pragma once

#include <algorithm>

#include "crunch/core/shape.hpp"
#include "crunch/core/type.hpp"
#include "team/samples.hpp"

namespace crunch::test {

template <class T>
inline constexpr Type ordered_type =
    std::is_floating_point_v<T> ? Type{sizeof(T) == 8}
    : sizeof(T) == 4            ? Type{false, false, std::is_signed_v<T> ? Exact::i32 : Exact::u32}
                                : Type{false, false, std::is_signed_v<T> ? Exact::i64 : Exact::u64};

/// NumPy's order.
inline constexpr auto comes_before = [](auto a, auto b) { return a < b || (a == a && b != b); };

template <class T>
bool same_values(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](T x, T y) { return x == y || (x != x && y != y); });
}

/// By its number, a row has noise, few distinct values, neighbouring ones, extremes, or NaNs of both signs.
template <class T>
std::vector<T> varied_rows(Random& random, Index rows, Index length) {
  using Limits = std::numeric_limits<T>;
  const T extremes[] = {Limits::lowest(),
                        Limits::max(),
                        Limits::infinity(),
                        T(0 - Limits::infinity()),
                        Limits::min(),
                        Limits::denorm_min(),
                        T(0),
                        T(-0.0)};
  std::vector<T> values(rows * length);
  for (Index i = 0; i < rows * length; ++i) {
    const Index kind = i / length % 5;
    const Index whole = random.between(-(Index{1} << 61), Index{1} << 61);
    values[i] = Limits::is_integer ? T(whole) : T(2 * random.unit() - 1);
    if (kind == 1) values[i] = T(whole % 3);
    if (kind == 2)
      values[i] = Limits::is_integer ? T(whole % 300) : T(-1.5 + whole % 300 * Limits::epsilon());
    if (kind == 3) values[i] = extremes[whole & 7];
    if (kind == 4 && whole % 4 == 0)
      values[i] = random.coin() ? Limits::quiet_NaN() : T(-Limits::quiet_NaN());
  }
  return values;
}

}  // namespace crunch::test
