#pragma once

// What a lane of the interpreter holds: a few packets of 16 bytes, each with `Size` successive elements.
// `Size` is as many as fit of the program's widest type. Narrower elements fill only the start of a packet.

#include <bit>

#include "crunch/arrays/detail/map.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::detail::arrays {

inline constexpr int lane_packets = 4;

struct LaneValues {
  Words packets[lane_packets];
};

/// The number of the first element of each packet, which is a multiple of its size. One beyond the array's
/// end means that the packet isn't wanted.
struct Firsts {
  int of[lane_packets];
};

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
};

/// An array, as packets.
template <int Size>
class PacketArray {
 public:
  PacketArray() = default;
  explicit PacketArray(const MapArray& array)
      : data_(array.data), places_(array.places), bytes_(array.bytes) {
    bool is_aligned =
        reinterpret_cast<std::uintptr_t>(data_) % (Size * bytes_) == 0 && (step() == 1 || Size == 1);
    bool is_broadcast = step() == 0;
    for (int axis = 1; axis < places_.rank; ++axis) {
      is_aligned &= places_.strides[axis][0] % Size == 0;
      is_broadcast |= places_.strides[axis][0] == 0;
    }
    if (places_.rank > 1 && places_.extents[0].value() % Size != 0) return;
    if (step() == 0) {
      access_ = Access::repeated;
    } else if (is_aligned) {
      access_ = is_broadcast || Size * bytes_ < 4 ? Access::whole : Access::streamed;
    }
  }

  /// Whether `load` doesn't wait, but leaves that to `await_copies`.
  [[nodiscard]] bool is_streamed() const { return access_ == Access::streamed; }

  /// `is_ragged` says that the array ends within one of the packets.
  CRUNCH_INLINE void load(const Firsts& firsts, bool is_ragged, LaneSlot slot) const {
    LaneValues values{};
    if (access_ == Access::by_element || is_ragged) {
      each_element(firsts, [&](int p, int i, bool exists, auto* element) CRUNCH_INLINED {
        set_element(values.packets[p], i, exists ? *element : std::remove_pointer_t<decltype(element)>{});
      });
    } else if (access_ == Access::streamed) {
      return each_packet(firsts, [&](int p, auto* /*element*/, auto* packet) CRUNCH_INLINED {
        if constexpr (sizeof(*packet) >= 4) copy_async(reinterpret_cast<decltype(packet)>(&slot[p]), packet);
      });
    } else if (access_ == Access::whole) {
      each_packet(firsts, [&](int p, auto* /*element*/, auto* packet)
                              CRUNCH_INLINED { set_element(values.packets[p], 0, *packet); });
    } else {
      each_packet(firsts, [&](int p, auto* element, auto* /*packet*/) CRUNCH_INLINED {
        const auto repeated = *element;
        CRUNCH_UNROLL
        for (int i = 0; i < Size; ++i) set_element(values.packets[p], i, repeated);
      });
    }
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) slot[p] = values.packets[p];
  }

  CRUNCH_INLINE void store(const Firsts& firsts, bool is_ragged, const LaneValues& values) const {
    if (access_ == Access::by_element || access_ == Access::repeated || is_ragged) {
      each_element(firsts, [&](int p, int i, bool exists, auto* element) CRUNCH_INLINED {
        if (exists) *element = element_of<std::remove_pointer_t<decltype(element)>>(values.packets[p], i);
      });
    } else {
      each_packet(firsts, [&](int p, auto* /*element*/, auto* packet) CRUNCH_INLINED {
        *packet = element_of<std::remove_pointer_t<decltype(packet)>>(values.packets[p], 0);
      });
    }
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

  [[nodiscard]] CRUNCH_INLINE Index step() const { return places_.strides[0][0]; }

  /// The offset of each packet. It is `places_`, with the axes in the outer loop.
  CRUNCH_INLINE void locate(Firsts rest, Index (&offsets)[lane_packets]) const {
    CRUNCH_UNROLL
    for (Index& offset : offsets) offset = 0;
    int axis = 0;
    CRUNCH_ROLLED
    for (; axis < places_.rank - 1; ++axis) {
      CRUNCH_UNROLL
      for (int p = 0; p < lane_packets; ++p) {
        const Division split = places_.extents[axis].divide(rest.of[p]);
        offsets[p] += static_cast<unsigned>(split.remainder) * places_.strides[axis][0];
        rest.of[p] = split.quotient;
      }
    }
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p)
      offsets[p] += static_cast<unsigned>(rest.of[p]) * places_.strides[axis][0];
  }

  /// Calls `body(p, element, packet)` with two pointers to the start of each packet that is wanted.
  template <class Body>
  CRUNCH_INLINE void each_packet(const Firsts& firsts, const Body& body) const {
    Index offsets[lane_packets];
    locate(firsts, offsets);
    with_bytes<16 / Size>(bytes_, [&](auto bytes) CRUNCH_INLINED {
      constexpr int size = decltype(bytes)::value;
      CRUNCH_UNROLL
      for (int p = 0; p < lane_packets; ++p) {
        if (firsts.of[p] >= places_.count) continue;
        auto* const element = reinterpret_cast<Raw<size>*>(data_) + offsets[p];
        body(p, element, reinterpret_cast<Raw<Size * size>*>(element));
      }
    });
  }

  /// Calls `body(p, i, exists, element)`. A row, which is a run of the innermost axis, has two elements or
  /// more. So a packet lies in at most two.
  template <class Body>
  CRUNCH_INLINE void each_element(const Firsts& firsts, const Body& body) const {
    static_assert(Size <= 4);
    Index in_row[lane_packets];
    Index in_next_row[lane_packets]{};
    int left[lane_packets];
    Firsts next_rows;
    bool crosses = false;
    locate(firsts, in_row);
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) {
      left[p] = places_.extents[0].value() - places_.extents[0].divide(firsts.of[p]).remainder;
      next_rows.of[p] = firsts.of[p] + left[p];
      crosses |= left[p] < Size;
    }
    if (Size > 1 && crosses) locate(next_rows, in_next_row);
    with_bytes<16 / Size>(bytes_, [&](auto bytes) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int p = 0; p < lane_packets; ++p) {
        const Index before_next_row = in_next_row[p] - left[p] * step();
        CRUNCH_UNROLL
        for (int i = 0; i < Size; ++i) {
          const Index offset = (i == 0 || i < left[p] ? in_row[p] : before_next_row) + i * step();
          body(p, i, firsts.of[p] + i < places_.count,
               reinterpret_cast<Raw<decltype(bytes)::value>*>(data_) + offset);
        }
      }
    });
  }

  std::byte* data_ = nullptr;
  Batch<1> places_;
  int bytes_ = 0;
  Access access_ = Access::by_element;
};

}  // namespace crunch::detail::arrays
