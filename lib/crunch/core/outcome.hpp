#pragma once

#include <cstdint>

namespace crunch {

/// What became of one item of a factorisation.
enum class Outcome : std::uint8_t {
  done,
  /// It has a result, but its pivots span more than the precision can hold.
  ill_conditioned,
  /// Not finite, singular or not positive. Its results are NaN.
  failed,
  /// A was factored, but some columns of B are not finite. Those of X are NaN, and the others are solved.
  failed_right_side,
};

/// Whether any of the item's results are NaN for that reason.
[[nodiscard]] constexpr bool has_failed(Outcome outcome) {
  return outcome == Outcome::failed || outcome == Outcome::failed_right_side;
}

}  // namespace crunch
