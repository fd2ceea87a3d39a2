#pragma once

// Numbers are sorted and selected by their *keys*: unsigned integers of the same width, in NumPy's order. So
// one kernel for each width serves floats, signed and unsigned integers.

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "crunch/core/type.hpp"

namespace crunch::detail {

template <class Key>
inline constexpr int key_bits = 8 * sizeof(Key);

/// It fills the places beyond the end of a row, and stays behind all that the row has.
template <class Key>
inline constexpr Key last_key = ~Key{0};

template <class Key>
using RealOfKey = std::conditional_t<sizeof(Key) == 4, f32, f64>;

/// Maps the bits of numbers to their keys, one to one.
///
/// Flipping the magnitude of a negative float puts all floats in the order of signed integers, with NaNs at
/// both ends. The offset then makes minus infinity 0, so the NaNs below it wrap around to the very top.
template <class Key>
class KeyOrder {
 public:
  explicit KeyOrder(Type type) {
    constexpr Key sign = Key{1} << (key_bits<Key> - 1);
    constexpr Key nans_of_a_sign = (Key{1} << (std::numeric_limits<RealOfKey<Key>>::digits - 1)) - 1;
    if (type.is_integer()) {
      offset_ = type.is_unsigned() ? 0 : sign;
    } else {
      magnitude_ = ~sign;
      offset_ = sign - nans_of_a_sign;
      last_number_ = last_key<Key> - 2 * nans_of_a_sign;
    }
  }

  /// These two also take a SIMD vector.
  template <class Keys>
  [[nodiscard]] CRUNCH_INLINE Keys key(Keys bits) const {
    return flipped(bits) + offset_;
  }
  template <class Keys>
  [[nodiscard]] CRUNCH_INLINE Keys bits(Keys key) const {
    return flipped(key - offset_);
  }

  [[nodiscard]] CRUNCH_INLINE bool is_nan(Key key) const { return key > last_number_; }

  /// As `key`, but the same for both zeros and for all NaNs, which a stable sort must leave in their order.
  [[nodiscard]] CRUNCH_INLINE Key tied_key(Key bits) const {
    const Key own = key(bits);
    return is_nan(own) ? Key{last_key<Key>} : magnitude_ != 0 && own + 1 == offset_ ? offset_ : own;
  }

  /// As `bits`, but all NaNs become the same one, so that it doesn't matter which of them a search has met.
  [[nodiscard]] CRUNCH_INLINE Key found_bits(Key key) const {
    constexpr Key quiet_nan = ~Key{0} << (std::numeric_limits<RealOfKey<Key>>::digits - 1) >> 1;
    return is_nan(key) ? quiet_nan : bits(key);
  }

 private:
  template <class Keys>
  [[nodiscard]] CRUNCH_INLINE Keys flipped(Keys bits) const {
    return bits ^ ((Key{0} - (bits >> (key_bits<Key> - 1))) & magnitude_);
  }

  Key magnitude_ = 0;
  Key offset_ = 0;
  Key last_number_ = last_key<Key>;
};

/// Calls `f` with a zero of the key of `type`.
template <class F>
void with_key(Type type, const F& f) {
  if (type.is_complex || type.bytes() < 4)
    throw std::invalid_argument("only real numbers of 4 or 8 bytes can be put in order");
  type.bytes() == 4 ? f(std::uint32_t{}) : f(std::uint64_t{});
}

}  // namespace crunch::detail
