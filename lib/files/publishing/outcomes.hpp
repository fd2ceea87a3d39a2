#pragma once

#include "base/sys/file_array.hpp"
#include "crunch/core/outcome.hpp"

namespace crunch::output {

/// The items of one call that are not simply done.
struct Troubles {
  /// The flat indices of the failed ones, rising.
  Shape failed{};
  /// How many of those failed only for their right-hand sides.
  Index bad_right_sides = 0;
  /// How many failed because they would have had no correct digit.
  Index ill_conditioned = 0;
};

/// Goes through an array of Outcomes with this `shape`, as it lies in the annex of a partial file.
[[nodiscard]] Troubles troubles_in(const sys::FileArray& outcomes, const Shape& shape);

}  // namespace crunch::output
