#pragma once

#include <type_traits>
#include <utility>

#include "crunch/core/macros.hpp"

namespace crunch {

template <int Value>
using Constant = std::integral_constant<int, Value>;

/// Calls `body(Constant<i>{})` for i = Begin, ..., End - 1.
template <int Begin, int End, class Body>
CRUNCH_INLINE void for_each_constant(const Body& body) {
  if constexpr (Begin < End) {
    body(Constant<Begin>{});
    for_each_constant<Begin + 1, End>(body);
  }
}

/// Calls `body(Constant<value>{})`, for a run-time value in [Begin, End), found by bisection.
template <int Begin, int End, class Body>
CRUNCH_INLINE void with_constant(int value, const Body& body) {
  constexpr int middle = (Begin + End) / 2;
  if constexpr (End - Begin == 1) {
    body(Constant<Begin>{});
  } else if (value < middle) {
    with_constant<Begin, middle>(value, body);
  } else {
    with_constant<middle, End>(value, body);
  }
}

}  // namespace crunch
