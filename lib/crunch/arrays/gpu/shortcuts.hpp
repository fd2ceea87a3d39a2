#pragma once

// The common functions of single precision, for arguments of ordinary size. CUDA's roots, quotients and sines
// each hide a branch for the others, which costs as much as the arithmetic, and keeps a lane's elements from
// overlapping. These have none, so a lane tests all its elements once.
//
// The polynomials are minimax fits of the relative error, which is below 0.3 units in the last place.

#include <bit>

#include "crunch/arrays/detail/operator.hpp"
#include "crunch/team/detail/instructions/inverse_root.hpp"
#include "crunch/team/detail/instructions/reciprocal.hpp"

namespace crunch::detail::arrays {
namespace shortcuts {

inline constexpr f32 least_size = 0x1p-40F;
inline constexpr f32 greatest_size = 0x1p40F;
inline constexpr f32 greatest_angle = 0x1p16F;

CRUNCH_INLINE bool is_moderate(c64 z) {
  const f32 size = std::abs(z.re) + std::abs(z.im);
  return (size < greatest_size) & (size > least_size);
}

CRUNCH_INLINE bool is_moderate_or_zero(c64 z) {
  const f32 size = std::abs(z.re) + std::abs(z.im);
  return (size < greatest_size) & ((size > least_size) | (size == 0));
}

/// Horner's rule, from the highest coefficient.
template <class... Lower>
CRUNCH_INLINE f32 polynomial(f32 x, f32 highest, Lower... lower) {
  ((highest = std::fma(highest, x, lower)), ...);
  return highest;
}

/// A step of Newton's method from the hardware's estimate, which rounds it correctly. `a` may be zero.
CRUNCH_INLINE f32 root(f32 a) {
  const f32 inverse = inverse_root(std::fmax(a, 0x1p-100F));
  const f32 estimate = a * inverse;
  return std::fma(std::fma(-estimate, estimate, a), inverse / 2, estimate);
}

/// Divides in the same way.
class Denominator {
 public:
  CRUNCH_INLINE explicit Denominator(f32 value) : value_(value), inverse_(reciprocal(value)) {
    inverse_ = std::fma(inverse_, std::fma(-value, inverse_, 1.0F), inverse_);
  }

  [[nodiscard]] CRUNCH_INLINE f32 under(f32 numerator) const {
    const f32 estimate = numerator * inverse_;
    // The correction may lose the sign of a zero.
    return std::copysign(std::fma(std::fma(-value_, estimate, numerator), inverse_, estimate), estimate);
  }

 private:
  f32 value_;
  f32 inverse_;
};

/// As `unscaled_quotient`.
CRUNCH_INLINE c64 quotient(c64 a, c64 b) {
  const bool turns = std::abs(b.im) > std::abs(b.re);
  const c64 above = turns ? c64{a.im, -a.re} : a;
  const c64 below = turns ? c64{b.im, -b.re} : b;
  const f32 ratio = Denominator(below.re).under(below.im);
  const Denominator divisor(std::fma(below.im, ratio, below.re));
  return {divisor.under(std::fma(above.im, ratio, above.re)),
          divisor.under(std::fma(-above.re, ratio, above.im))};
}

/// As `complex_sqrt`.
CRUNCH_INLINE c64 root(c64 z) {
  const f32 larger = root((std::abs(z.re) + root(norm(z))) / 2);
  const f32 smaller = Denominator(std::fmax(2 * larger, 0x1p-100F)).under(z.im);
  return z.re >= 0 ? c64{larger, smaller} : c64{std::abs(smaller), std::copysign(larger, z.im)};
}

/// The sine of `angle` and so many right angles more. Two calls with one angle share nearly all their work.
CRUNCH_INLINE f32 sine(f32 angle, u32 more) {
  // Beside this, a number is rounded to a whole one, which then stands in the lowest bits.
  constexpr f32 shifter = 0x1.8p23F;
  const f32 shifted = std::fma(angle, static_cast<f32>(2 / std::numbers::pi), shifter);
  const f32 turns = shifted - shifter;
  // Cody and Waite's reduction, by a right angle in three parts.
  const f32 x = std::fma(turns, -0x1.846988p-48F,
                         std::fma(turns, -0x1.4442dp-24F, std::fma(turns, -0x1.921fb4p0F, angle)));
  const f32 sin = x * polynomial(x * x, -0.000195082335F, 0.00833210815F, -0.166666538F, 1.0F);
  const f32 cos = polynomial(x * x, 2.44300882e-05F, -0.00138872978F, 0.0416666456F, -0.5F, 1.0F);
  const u32 quadrant = std::bit_cast<u32>(shifted) + more;
  return std::bit_cast<f32>(std::bit_cast<u32>(quadrant % 2 == 0 ? sin : cos) ^
                            (quadrant << 30 & 0x80000000));
}

CRUNCH_INLINE f32 angle(c64 z) {
  constexpr auto pi = static_cast<f32>(std::numbers::pi);
  const f32 x = std::abs(z.re);
  const f32 y = std::abs(z.im);
  const f32 ratio = std::fmin(x, y) * reciprocal(std::fmax(std::fmax(x, y), 0x1p-100F));
  const f32 square = ratio * ratio;
  const f32 octant =
      std::fma(ratio * square,
               polynomial(square, 0.00292035984F, -0.0163665209F, 0.0432094261F, -0.0755199343F, 0.106658928F,
                          -0.142110243F, 0.199937686F, -0.333331525F),
               ratio);
  const f32 quadrant = y > x ? pi / 2 - octant : octant;
  return std::copysign(std::bit_cast<i32>(z.re) < 0 ? pi - quadrant : quadrant, z.im);
}

}  // namespace shortcuts

/// For an operation that `has_shortcut`.
template <int Code>
struct Shortcut {
  static constexpr Function function = Operator<Code>::function;
  using In = typename Operator<Code>::In;

  CRUNCH_INLINE static bool takes(In a, [[maybe_unused]] In b) {
    using namespace shortcuts;
    if constexpr (!is_complex<In>) {
      return std::abs(a) < greatest_angle;
    } else if constexpr (function == Function::exp) {
      return (a.re < Limits<f32>::exponent) & (std::abs(a.im) < greatest_angle);
    } else {
      return is_moderate_or_zero(a) & (function != Function::divide || is_moderate(b));
    }
  }

  CRUNCH_INLINE static auto of(In a, [[maybe_unused]] In b) {
    if constexpr (function == Function::sin) return shortcuts::sine(a, 0);
    if constexpr (function == Function::cos) return shortcuts::sine(a, 1);
    if constexpr (function == Function::exp)
      return c64{shortcuts::sine(a.im, 1), shortcuts::sine(a.im, 0)} * std::exp(a.re);
    if constexpr (function == Function::abs) return shortcuts::root(norm(a));
    if constexpr (function == Function::sqrt) return shortcuts::root(a);
    if constexpr (function == Function::angle) return shortcuts::angle(a);
    if constexpr (function == Function::divide) return shortcuts::quotient(a, b);
  }
};

}  // namespace crunch::detail::arrays
