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

using Bytes = std::vector<std::byte>;

inline const std::vector<Type> exact_types{
    {.exact = Exact::boolean}, {.exact = Exact::i8},  {.exact = Exact::u8},
    {.exact = Exact::i16},     {.exact = Exact::u16}, {.exact = Exact::i32},
    {.exact = Exact::u32},     {.exact = Exact::i64}, {.exact = Exact::u64}};

inline Type random_type(Random& random) {
  return random.coin() ? all_types[random.between(0, 3)] : exact_types[random.between(0, 8)];
}

/// Holds every value of every exact type.
using Whole = __int128_t;

inline Whole wrapped(Type type, Whole value) {
  if (type.is_boolean()) return value != 0 ? 1 : 0;
  const Whole period = Whole{1} << 8 * type.bytes();
  value &= period - 1;
  return type.is_unsigned() || value < period / 2 ? value : value - period;
}

/// Small, near a power of two, or any.
inline Whole random_whole(Random& random, Type type) {
  if (type.is_boolean()) return random.between(0, 1);
  const Index kind = random.between(0, 3);
  if (kind == 0) return wrapped(type, Whole{random.between(0, 1LL << 40)} * random.between(0, 1LL << 40));
  if (kind == 1)
    return wrapped(type, (Whole{1} << (8 * type.bytes() - random.between(0, 2))) + random.between(-2, 2));
  return wrapped(type, kind == 2 ? random.between(-3, 3) : random.between(-70, 70));
}

inline Bytes bytes_of(Type type, const std::vector<Whole>& values) {
  Bytes bytes(values.size() * type.bytes());
  for (std::size_t i = 0; i < values.size(); ++i)
    std::memcpy(&bytes[i * type.bytes()], &values[i], type.bytes());
  return bytes;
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

  static HeldArray of_bytes(Type type, const Bytes& bytes) { return {on_device(bytes), type}; }

  static HeldArray random(Random& random, Type type, Index count) {
    if (type.is_floating()) return {type, random.values<c128>(count)};
    std::vector<Whole> values(count);
    for (Whole& value : values) value = random_whole(random, type);
    return of_bytes(type, bytes_of(type, values));
  }

  static HeldArray zeros(Type type, Index count) { return of_bytes(type, Bytes(count * type.bytes())); }

  [[nodiscard]] std::byte* data() const { return buffer_.data(); }
  [[nodiscard]] Bytes bytes() const { return on_host(buffer_); }

  /// The bytes of these elements, in row-major order.
  [[nodiscard]] Bytes bytes(const Placement& placement) const {
    const Bytes all = bytes();
    Bytes some;
    for (const Index offset : placement.offsets()) {
      some.insert(some.end(), all.begin() + offset * type_.bytes(),
                  all.begin() + (offset + 1) * type_.bytes());
    }
    return some;
  }

  [[nodiscard]] std::vector<Whole> wholes() const {
    const Bytes all = bytes();
    std::vector<Whole> values(all.size() / type_.bytes());
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&values[i], &all[i * type_.bytes()], type_.bytes());
      // A boolean that isn't 0 or 1 must show.
      if (!type_.is_boolean()) values[i] = wrapped(type_, values[i]);
    }
    return values;
  }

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
  HeldArray(Buffer<std::byte> buffer, Type type) : type_(type), buffer_(std::move(buffer)) {}

  Type type_;
  Buffer<std::byte> buffer_;
};

}  // namespace crunch::test
