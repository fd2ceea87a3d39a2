#pragma once

#include "base/axes/axis.hpp"

// Equal numbers still differ if they are in other units, or belong to other places. What only one side says,
// such as units that the other lacks, is no difference. Each function returns how the two sides differ, or an
// empty text.
namespace crunch::diff {

[[nodiscard]] std::string compare_units(const Units& actual, const Units& expected);

/// Whether the same names stand in another order, as in (lat, lon) and (lon, lat).
[[nodiscard]] std::string compare_axis_order(const Axes& actual, const Axes& expected);

/// With `only_if_renamed`, it leaves out the axes that have the same name on both sides.
[[nodiscard]] std::string compare_coordinates(const Axes& actual, const Axes& expected, bool only_if_renamed);

}  // namespace crunch::diff
