#pragma once

// One step of a filter, for a double or a pack of them. Both forms are SciPy's transposed direct form II.

#include "crunch/scan/recursive_plan.hpp"

namespace crunch::detail {

/// A section of order 2. Where the poles are near 1, its two states nearly cancel, and each rounding comes
/// back amplified by the square of the time constant. So in double precision it is written in powers of
/// 1 / (z - shift), with a shift of 1 or -1, as with the delta operator.
/// The second state is then SciPy's plus `shift` times the first. Samples in single precision need none of
/// that, since double has the digits to spare.
template <bool IsShifted>
struct SectionForm {
  static constexpr int order = 2;
  static constexpr int values = RecursivePlan::section_values;

  template <class V>
  CRUNCH_INLINE static V step(const V (&c)[values], V (&state)[order], V x) {
    const auto& [b0, b1, b2, minus_a1, minus_a2, shift] = c;
    const V y = mul_add(b0, x, state[0]);
    if constexpr (IsShifted) {
      state[0] = mul_add(shift, state[0], mul_add(minus_a1, y, mul_add(b1, x, state[1])));
      state[1] = mul_add(shift, state[1], mul_add(minus_a2, y, b2 * x));
    } else {
      state[0] = mul_add(minus_a1, y, mul_add(b1, x, state[1]));
      state[1] = mul_add(minus_a2, y, b2 * x);
    }
    return y;
  }
};

template <int Order>
struct DirectForm {
  static constexpr int order = Order;
  static constexpr int values = 2 * order + 1;

  template <class V>
  CRUNCH_INLINE static V step(const V (&c)[values], V (&state)[order], V x) {
    const V y = mul_add(c[0], x, state[0]);
    CRUNCH_UNROLL
    for (int k = 1; k < order; ++k) state[k - 1] = mul_add(c[order + k], y, mul_add(c[k], x, state[k]));
    state[order - 1] = mul_add(c[2 * order], y, c[order] * x);
    return y;
  }
};

/// Calls `f(zero of the samples' real type, form)`.
template <class F>
void with_form(Type type, int order, const F& f) {
  const auto with_real = [&]<class R>(R zero) {
    if (order == 2) return f(zero, SectionForm < sizeof(R) == 8 > {});
    return order == 8 ? f(zero, DirectForm<8>{}) : f(zero, DirectForm<16>{});
  };
  type.is_double ? with_real(f64{}) : with_real(f32{});
}

}  // namespace crunch::detail
