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
};

}  // namespace crunch
