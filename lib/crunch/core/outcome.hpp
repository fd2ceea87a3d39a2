#pragma once

#include <cstdint>

namespace crunch {

/// What became of one item of a factorisation. Of the first three, each is worse than the one before.
enum class Outcome : std::uint8_t {
  done,
  /// Its pivots are usable, but don't show that its results have a correct digit. Only team routines give
  /// this. A launcher examines such an item, and makes it `done` or `ill_conditioned`.
  doubtful,
  /// Not finite, singular or not positive. Its results are NaN.
  failed,
  /// A was factored, but some columns of B are not finite. Those of X are NaN, and the others are solved.
  failed_right_side,
  /// So nearly singular that its results would have no correct digit. They are NaN.
  ill_conditioned,
};

/// Whether any of the item's results are NaN for that reason.
[[nodiscard]] constexpr bool has_failed(Outcome outcome) { return outcome >= Outcome::failed; }

}  // namespace crunch
