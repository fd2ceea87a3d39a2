#pragma once

#include "engine/language/array_manipulation.hpp"

// Picking by arrays of integers. An index out of range is an ops::BadIndex, here or when the job meets it.
namespace crunch::language {

/// `numpy.take`. With several `axes`, the indices count the flat elements of so many neighbouring ones.
[[nodiscard]] Array taken(const Array& array, const Array& indices, int axis, int axes = 1);

/// `numpy.take_along_axis`
[[nodiscard]] Array taken_along_axis(const Array& array, const Array& indices, int axis);

/// Throws InputError unless they are integers, or none at all.
[[nodiscard]] Array as_indices(const Array& array);

/// The places that `indices` name along an axis of this `length`. They are never negative.
[[nodiscard]] Array checked_places(const Array& indices, Index length, bool takes_negative = true);

/// The slices that a row of `indices` amounts to, if its values are known without any pass, and form at most
/// so many slices.
[[nodiscard]] std::optional<std::vector<Picked>> as_slices(const Array& indices, Index length,
                                                           std::size_t most);

/// The coordinates that a short mask or a row of known indices `picks` along an axis, if those are few
/// slices.
[[nodiscard]] std::optional<Axis> picked_axis(const Array& array, int axis, const Array& picks);

/// `array` with that in place of one of its axes.
[[nodiscard]] Array with_axis(const Array& array, int axis, const std::optional<Axis>& picked);

}  // namespace crunch::language
