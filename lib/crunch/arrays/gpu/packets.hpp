#pragma once

// What a lane of the interpreter holds: a few packets of 16 bytes, each with `Size` successive elements.
// `Size` is as many as fit of the program's widest type. Narrower elements fill only the start of a packet.

#include <bit>

#include "crunch/arrays/detail/map.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/lanes.hpp"

namespace crunch::detail::arrays {

inline constexpr int lane_packets = 4;

struct LaneValues {
  Words packets[lane_packets];
};

/// The number of the first element of each packet, which is a multiple of its size. A packet beyond the
/// array's end gets some other elements, and isn't stored.
using Firsts = std::array<unsigned, lane_packets>;

template <class T>
CRUNCH_INLINE T element_of(const Words& words, int i) {
  if constexpr (std::is_same_v<T, Words>) {
    return words;
  } else if constexpr (is_complex<T>) {
    return {element_of<Real<T>>(words, 2 * i), element_of<Real<T>>(words, 2 * i + 1)};
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(u64{words.values[2 * i + 1]} << 32 | words.values[2 * i]);
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(words.values[i]);
  } else {
    return static_cast<T>(words.values[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8);
  }
}

/// The elements of a packet must be set in order.
template <class T>
CRUNCH_INLINE void set_element(Words& words, int i, const T& value) {
  if constexpr (std::is_same_v<T, Words>) {
    words = value;
  } else if constexpr (is_complex<T>) {
    set_element(words, 2 * i, value.re);
    set_element(words, 2 * i + 1, value.im);
  } else if constexpr (sizeof(T) == 8) {
    words.values[2 * i] = static_cast<u32>(std::bit_cast<u64>(value));
    words.values[2 * i + 1] = static_cast<u32>(std::bit_cast<u64>(value) >> 32);
  } else if constexpr (sizeof(T) == 4) {
    words.values[i] = std::bit_cast<u32>(value);
  } else {
    const auto shift = static_cast<int>(i * sizeof(T) % 4 * 8);
    u32& word = words.values[i * sizeof(T) / 4];
    word = (shift == 0 ? 0 : word) | u32{static_cast<Raw<sizeof(T)>>(value)} << shift;
  }
}

/// A lane's place in a slot of scratch. Its packets alternate with those of the rest of its warp.
struct LaneSlot {
  Words* first;

  CRUNCH_INLINE Words& operator[](int packet) const { return first[packet * warp_lanes]; }

  [[nodiscard]] CRUNCH_INLINE LaneValues read() const {
    LaneValues values;
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) values.packets[p] = (*this)[p];
    return values;
  }

  CRUNCH_INLINE void write(const LaneValues& values) const {
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) (*this)[p] = values.packets[p];
  }
};

/// Finds the element with the number `n`. With the extents `e` and strides `s` of its axes, innermost first,
/// it lies at `n s0 + n / e0 * (s1 - e0 s0) + n / (e0 e1) * (s2 - e1 s1) + ...`, which needs no remainders.
class Addresses {
 public:
  Addresses() = default;
  explicit Addresses(const MapArray& array) : data_(array.data), rank_(array.places.rank) {
    const Batch<1>& places = array.places;
    steps_[0] = places.strides[0][0] * array.bytes;
    for (int axis = 1, period = 1; axis < rank_; ++axis) {
      const int extent = places.extents[axis - 1].value();
      periods_[axis - 1] = Divisor(period *= extent);
      steps_[axis] = (places.strides[axis][0] - extent * places.strides[axis - 1][0]) * array.bytes;
    }
  }

  template <std::size_t Count>
  CRUNCH_INLINE std::array<std::byte*, Count> of(const std::array<unsigned, Count>& numbers) const {
    std::array<Index, Count> offsets;
    CRUNCH_UNROLL
    for (std::size_t i = 0; i < Count; ++i) offsets[i] = numbers[i] * steps_[0];
    CRUNCH_UNROLL
    for (int axis = 1; axis < Batch<1>::max_rank; ++axis) {
      if (axis >= rank_) break;
      CRUNCH_UNROLL
      for (std::size_t i = 0; i < Count; ++i) {
        offsets[i] +=
            static_cast<unsigned>(periods_[axis - 1].divide(static_cast<int>(numbers[i])).quotient) *
            steps_[axis];
      }
    }
    std::array<std::byte*, Count> addresses;
    CRUNCH_UNROLL
    for (std::size_t i = 0; i < Count; ++i) addresses[i] = data_ + offsets[i];
    return addresses;
  }

 private:
  std::byte* data_ = nullptr;
  Index steps_[Batch<1>::max_rank]{};
  int rank_ = 1;
  Divisor periods_[Batch<1>::max_rank - 1];
};

/// An array, as packets.
template <int Size>
class PacketArray {
 public:
  PacketArray() = default;
  explicit PacketArray(const MapArray& array) : addresses_(array), bytes_(array.bytes) {
    const Batch<1>& places = array.places;
    const Index step = places.strides[0][0];
    bool is_aligned =
        reinterpret_cast<std::uintptr_t>(array.data) % (Size * bytes_) == 0 && (step == 1 || Size == 1);
    bool is_broadcast = false;
    for (int axis = 1; axis < places.rank; ++axis) {
      is_aligned &= places.strides[axis][0] % Size == 0;
      is_broadcast |= places.strides[axis][0] == 0;
    }
    if (places.rank > 1 && places.extents[0].value() % Size != 0) return;
    if (step == 0) {
      access_ = Access::repeated;
    } else if (is_aligned) {
      access_ = is_broadcast || Size * bytes_ < 4 ? Access::whole : Access::streamed;
    }
  }

  /// Whether `load` doesn't wait, but leaves that to `await_copies`.
  [[nodiscard]] bool is_streamed() const { return access_ == Access::streamed; }

  /// The array has `count` elements. `is_ragged` says that it may end within one of the packets.
  CRUNCH_INLINE void load(Firsts firsts, unsigned count, bool is_ragged, LaneSlot slot) const {
    CRUNCH_UNROLL
    for (unsigned& first : firsts) first = opaque(static_cast<int>(first));
    if (access_ == Access::by_element || is_ragged) return load_elements(firsts, count, slot);
    CRUNCH_UNROLL
    for (unsigned& first : firsts) first = std::min(first, (count - Size) / Size * Size);
    const auto addresses = addresses_.of(firsts);
    with_bytes<16 / Size>(bytes_, [&](auto bytes) CRUNCH_INLINED {
      using Single = Raw<decltype(bytes)::value>;
      using Whole = Raw<Size* decltype(bytes)::value>;
      if constexpr (sizeof(Whole) >= 4) {
        if (access_ == Access::streamed) {
          CRUNCH_UNROLL
          for (int p = 0; p < lane_packets; ++p)
            copy_async(reinterpret_cast<Whole*>(&slot[p]), reinterpret_cast<const Whole*>(addresses[p]));
          return;
        }
      }
      if (access_ == Access::whole)
        return fill<Whole, 1>(slot, [&](int p, int /*i*/) CRUNCH_INLINED { return addresses[p]; });
      fill<Single, Size>(slot, [&](int p, int /*i*/) CRUNCH_INLINED { return addresses[p]; });
    });
  }

  CRUNCH_INLINE void store(const Firsts& firsts, unsigned count, bool is_ragged,
                           const LaneValues& values) const {
    if (access_ < Access::whole || is_ragged) return store_elements(firsts, count, values);
    const auto addresses = addresses_.of(within(firsts, count));
    with_bytes<16 / Size>(bytes_, [&](auto bytes) CRUNCH_INLINED {
      using Whole = Raw<Size* decltype(bytes)::value>;
      CRUNCH_UNROLL
      for (int p = 0; p < lane_packets; ++p) {
        if (firsts[p] < count)
          *reinterpret_cast<Whole*>(addresses[p]) = element_of<Whole>(values.packets[p], 0);
      }
    });
  }

 private:
  enum class Access {
    by_element,
    /// All elements of a packet are the same one.
    repeated,
    /// One instruction moves a packet, through the first cache, where a broadcast array stays.
    whole,
    /// One instruction moves it to scratch, past that cache and the registers.
    streamed,
  };

  template <std::size_t Count>
  CRUNCH_INLINE static std::array<unsigned, Count> within(std::array<unsigned, Count> numbers,
                                                          unsigned count) {
    CRUNCH_UNROLL
    for (unsigned& number : numbers) number = std::min(number, count - 1);
    return numbers;
  }

  /// Loads `Count` of `T` into each packet, and all before it waits for the first.
  template <class T, int Count, class Address>
  CRUNCH_INLINE static void fill(LaneSlot slot, const Address& address) {
    LaneValues values{};
    CRUNCH_UNROLL
    for (int i = 0; i < lane_packets * Count; ++i) {
      set_element(values.packets[i / Count], i % Count,
                  *reinterpret_cast<const T*>(address(i / Count, i % Count)));
    }
    slot.write(values);
  }

  CRUNCH_INLINE void load_elements(const Firsts& firsts, unsigned count, LaneSlot slot) const {
    std::array<unsigned, lane_packets * Size> numbers;
    CRUNCH_UNROLL
    for (int i = 0; i < lane_packets * Size; ++i) numbers[i] = firsts[i / Size] + i % Size;
    const auto addresses = addresses_.of(within(numbers, count));
    with_bytes<16 / Size>(bytes_, [&](auto bytes) CRUNCH_INLINED {
      fill<Raw<decltype(bytes)::value>, Size>(
          slot, [&](int p, int i) CRUNCH_INLINED { return addresses[p * Size + i]; });
    });
  }

  CRUNCH_INLINE void store_elements(const Firsts& firsts, unsigned count, const LaneValues& values) const {
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) {
      std::array<unsigned, Size> numbers;
      CRUNCH_UNROLL
      for (int i = 0; i < Size; ++i) numbers[i] = firsts[p] + i;
      const auto addresses = addresses_.of(within(numbers, count));
      with_bytes<16 / Size>(bytes_, [&](auto bytes) CRUNCH_INLINED {
        using Single = Raw<decltype(bytes)::value>;
        CRUNCH_UNROLL
        for (int i = 0; i < Size; ++i) {
          if (numbers[i] < count)
            *reinterpret_cast<Single*>(addresses[i]) = element_of<Single>(values.packets[p], i);
        }
      });
    }
  }

  Addresses addresses_;
  int bytes_ = 0;
  Access access_ = Access::by_element;
};

}  // namespace crunch::detail::arrays
