#pragma once

#include <algorithm>
#include <numeric>

#include "crunch/arrays/any_array.hpp"
#include "crunch/core/indexing.hpp"
#include "team/samples.hpp"

namespace crunch::test {

/// Where the elements of an array lie in a buffer of `size`.
struct Placement {
  Shape shape;
  Shape strides = dense_strides(shape);
  Index origin = 0;
  Index size = element_count(shape);

  /// In row-major order.
  [[nodiscard]] Shape offsets() const {
    Shape all;
    for (Shape at(shape.size(), 0); std::ssize(all) < element_count(shape); advance(at, shape)) {
      all.push_back(origin + offset_of(at, strides));
    }
    return all;
  }
};

/// Dense, or with its axes in any order, with gaps, in reverse, misaligned and perhaps broadcast.
inline Placement random_placement(Random& random, const Shape& shape, bool may_broadcast) {
  if (random.between(0, 3) == 0) return {shape};
  const auto rarely = [&] { return random.between(0, 5) == 0; };
  Shape order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (random.coin()) {
    for (Index i = 1; i < std::ssize(order); ++i) std::swap(order[i], order[random.between(0, i)]);
  }
  Placement placement{.shape = shape, .origin = rarely() ? 1 : 0};
  Index pitch = rarely() ? 2 : 1;
  for (const Index axis : order) {
    placement.strides[axis] = 0;
    if (may_broadcast && rarely()) continue;
    const Index extent = std::max<Index>(shape[axis], 1);
    const bool is_reversed = rarely();
    placement.strides[axis] = is_reversed ? -pitch : pitch;
    if (is_reversed) placement.origin += (extent - 1) * pitch;
    pitch = pitch * extent + (rarely() ? random.between(1, 4) : 0);
  }
  placement.size = pitch + 1;
  return placement;
}

/// Of any rank up to 6, with about `elements`.
inline Shape random_shape(Random& random, Index elements) {
  Shape shape(random.between(0, 6));
  for (Index i = 0; i < std::ssize(shape); ++i) {
    const double root =
        std::pow(static_cast<double>(elements), 1.5 / static_cast<double>(std::ssize(shape) - i));
    shape[i] = std::min(random.log_between(1, root), elements);
    if (random.between(0, 3) == 0) shape[i] = round_up(shape[i], 4);
    elements = ceil_div(elements, shape[i]);
    std::swap(shape[i], shape[random.between(0, i)]);
  }
  return shape;
}

/// A buffer on the device, of a type that is chosen at run time.
class HeldArray {
 public:
  HeldArray(Type type, const std::vector<c128>& values) : type_(type) {
    std::vector<std::byte> bytes(values.size() * type.bytes());
    with_type(type, [&]<class T>(T) {
      std::ranges::transform(values, reinterpret_cast<T*>(bytes.data()),
                             [](c128 z) { return scalar_cast<T>(z); });
    });
    buffer_ = on_device(bytes);
  }

  [[nodiscard]] std::byte* data() const { return buffer_.data(); }

  [[nodiscard]] AnyArray view(const Placement& placement) const {
    return {data() + placement.origin * type_.bytes(), type_, placement.shape, placement.strides};
  }

  [[nodiscard]] std::vector<c128> values() const {
    const std::vector<std::byte> bytes = on_host(buffer_);
    std::vector<c128> values(bytes.size() / type_.bytes());
    with_type(type_, [&]<class T>(T) {
      const auto* const first = reinterpret_cast<const T*>(bytes.data());
      std::transform(first, first + values.size(), values.begin(), [](T x) { return scalar_cast<c128>(x); });
    });
    return values;
  }

 private:
  Type type_;
  Buffer<std::byte> buffer_;
};

}  // namespace crunch::test
