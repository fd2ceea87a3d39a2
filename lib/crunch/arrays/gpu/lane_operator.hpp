#pragma once

// An operation on one element, as the interpreter and the compiled kernels both have it.
//
// They must agree even in a NaN, whose sign and payload a compiler takes no care of. It may exchange the
// operands of a sum, which decides which of two NaNs a sum of doubles keeps. And it may change a sign by an
// addition here and by a bit there. So a NaN that is computed is always the same one, and signs are bits.

#include "crunch/arrays/gpu/shortcuts.hpp"

namespace crunch::detail::arrays {

/// Whether each part of its result is a part of an operand, but for the sign.
[[nodiscard]] constexpr bool only_moves(const Operation& operation) {
  using enum Function;
  if (operation.function == conversion) return operation.in == operation.out;
  if (operation.function == abs) return !operation.in.is_complex;
  return operation.is_one_of(
      {negative, conj, real, imag, minimum, maximum, fmin, fmax, copysign, make_complex, where});
}

/// The short operations of single precision end in arithmetic, which gives one NaN anyway.
[[nodiscard]] constexpr bool may_give_any_nan(const Operation& operation) {
  return operation.out.is_floating() && !only_moves(operation) &&
         (operation.out.is_double || !is_quick(operation) || has_shortcut(operation));
}

template <class T>
CRUNCH_INLINE T with_one_nan(T value) {
  if constexpr (is_complex<T>) {
    return {with_one_nan(value.re), with_one_nan(value.im)};
  } else {
    return value == value ? value : Limits<T>::nan;
  }
}

/// `negative`, `conj`, or the `abs` of a real number.
template <Function F, class T>
CRUNCH_INLINE T with_other_sign(T value) {
  if constexpr (is_complex<T>) {
    return {F == Function::conj ? value.re : with_other_sign<F>(value.re), with_other_sign<F>(value.im)};
  } else {
    using Bits = Raw<sizeof(T)>;
    constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
    const auto bits = std::bit_cast<Bits>(value);
    return std::bit_cast<T>(F == Function::abs ? bits & ~sign : bits ^ sign);
  }
}

template <int Code>
inline constexpr bool sets_signs =
    operations.entries[Code].in.is_floating() && only_moves(operations.entries[Code]) &&
    operations.entries[Code].is_one_of({Function::negative, Function::conj, Function::abs});

template <int Code>
inline constexpr bool settles_nan = may_give_any_nan(operations.entries[Code]);

/// As `Operator::of`.
template <int Code>
CRUNCH_INLINE typename Operator<Code>::Out of_element(typename Operator<Code>::In a,
                                                      [[maybe_unused]] typename Operator<Code>::In b,
                                                      [[maybe_unused]] bool condition) {
  if constexpr (sets_signs<Code>) {
    return with_other_sign<Operator<Code>::function>(a);
  } else if constexpr (settles_nan<Code>) {
    return with_one_nan(Operator<Code>::of(a, b, condition));
  } else {
    return Operator<Code>::of(a, b, condition);
  }
}

template <int Code>
inline constexpr bool is_shortened = has_shortcut(operations.entries[Code]);

/// Out of line, so that a kernel holds a heavy function once. An element that a shortcut takes has the same
/// bits here, where one of its neighbours has brought it.
template <int Code>
CRUNCH_OUT_OF_LINE typename Operator<Code>::Out called(typename Operator<Code>::In a,
                                                       typename Operator<Code>::In b) {
  if constexpr (is_shortened<Code>) {
    if (Shortcut<Code>::takes(a, b)) return Shortcut<Code>::of(a, b);
  }
  return of_element<Code>(a, b, false);
}

}  // namespace crunch::detail::arrays
