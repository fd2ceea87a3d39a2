#pragma once

#include "engine/language/graph_builder.hpp"

// What a mask picks. Each of these asks how many hits it has, and then streams, however many they are. A mask
// is an array of booleans with at least one axis.
namespace crunch::language {

[[nodiscard]] Index hit_count(const Array& mask);

/// `numpy.flatnonzero(mask)`
[[nodiscard]] Array flat_hits(const Array& mask);

/// `array[mask]`, where both have one shape.
[[nodiscard]] Array selected(const Array& array, const Array& mask);

/// `array` after `array[mask] = values`, where the `values` are a row with the array's type and one for each
/// hit.
[[nodiscard]] Array placed(const Array& array, const Array& mask, const Array& values);

/// The coordinates of flat `places` in an array of this `shape`, within which they all lie.
[[nodiscard]] std::vector<Array> unravelled(const Array& places, const Shape& shape);

/// `flat` with these `extents` in place of one `axis`. Unlike those of a reshape, its rows may be longer than
/// the memory.
[[nodiscard]] Array unflattened(const Array& flat, const Shape& extents, int axis = 0);

}  // namespace crunch::language
