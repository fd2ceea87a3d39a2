#pragma once

#include <optional>

#include "base/layout/unpacking.hpp"
#include "files/hdf5/handle.hpp"

namespace crunch::h5 {

/// The least and the greatest stored number that is no gap. An end is missing if it excludes nothing.
struct ValidRange {
  std::optional<long double> least{};
  std::optional<long double> greatest{};
};

/// From `valid_range`, or else `valid_min` and `valid_max`. The `unpacking` has its element, scale and offset
/// already, and `stored` is that element before `_Unsigned`. For integers, the ends are whole numbers.
[[nodiscard]] ValidRange valid_range_of(Id dataset, const Unpacking& unpacking, const Element& stored);

/// Whether an element of these integers can be `value`.
[[nodiscard]] bool holds(const Element& integers, long double value);

}  // namespace crunch::h5
