#pragma once

#include "engine/language/graph_builder.hpp"

// What moves an array's elements. Each has NumPy's meaning, and throws InputError where NumPy raises.
namespace crunch::language {

/// `array[key]`
[[nodiscard]] Array subscripted(const Array& array, const Object& key);

struct Picked {
  Index start = 0;
  Index count = 0;
  Index step = 1;
};

/// The places that a slice picks among `extent`.
[[nodiscard]] Picked picked_by(const Object& slice, Index extent);

[[nodiscard]] Array sliced(Array array, int axis, Picked picked);
[[nodiscard]] Array transposed(const Array& array, const Shape& axes);
[[nodiscard]] Array moved_axes(const Array& array, const Shape& from, const Shape& to);
[[nodiscard]] Array swapped_axes(const Array& array, Index first, Index second);

/// With a new axis of length 1 as its `axis`, or without that one.
[[nodiscard]] Array expanded(Array array, Index axis);
[[nodiscard]] Array dropped(Array array, Index axis);

/// `row` along `axis` of an array of this rank, to broadcast against it.
[[nodiscard]] Array along_axis(Array row, int axis, int rank);

[[nodiscard]] Array broadcast_to(Array array, const Shape& shape);

/// The diagonal becomes the last axis.
[[nodiscard]] Array diagonal(const Array& array, Index offset, Index first, Index second);

/// One extent may be -1.
[[nodiscard]] Array reshaped(const Array& array, Shape shape);

[[nodiscard]] Array concatenated(Builder& builder, const std::vector<Object>& objects, Index axis);
[[nodiscard]] Array stacked(Builder& builder, const std::vector<Object>& objects, Index axis);
[[nodiscard]] Array padded(const Array& array, int axis, Index before, Index after, c128 value = {});

/// By one shift for each axis.
[[nodiscard]] Array rolled(const Array& array, Shape shifts);

/// The integers from 0 to `length` - 1.
[[nodiscard]] Array ramp(Builder& builder, Index length);

/// The same in double precision, which the steps that follow keep also where the builder makes single.
[[nodiscard]] Array real_ramp(Builder& builder, Index length);

}  // namespace crunch::language
