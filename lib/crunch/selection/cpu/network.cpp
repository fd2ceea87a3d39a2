#include "crunch/selection/cpu/network.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>

#include "crunch/core/scalar.hpp"

namespace crunch::detail {
namespace {

/// Where the keys of a block lie in its vectors. A key's *seat* is its vector's number above its place in
/// that vector, and has the bits of its place in the block in some order.
///
/// Two keys can be compared only if their seats differ in a bit of the vector's number. So those bits are a
/// cache of three or four entries, in which a miss costs one shuffle for each vector.
template <int WidthBits, int BlockBits>
struct Seating {
  static constexpr int bits = BlockBits;

  /// For each bit of a seat, the bit of the place that it is.
  std::array<int, bits> bit_of_place{};

  constexpr Seating() { std::iota(bit_of_place.begin(), bit_of_place.end(), 0); }

  bool operator==(const Seating&) const = default;

  [[nodiscard]] constexpr int seat_of(int place) const {
    int seat = 0;
    for (int bit = 0; bit < bits; ++bit) seat |= (place >> bit_of_place[bit] & 1) << bit;
    return seat;
  }

  [[nodiscard]] constexpr int place_of(int seat) const {
    int place = 0;
    for (int bit = 0; bit < bits; ++bit) place |= (seat >> bit & 1) << bit_of_place[bit];
    return place;
  }

  /// With this `bit` of the places among those of the vector's number. It replaces the one that the network,
  /// which is at this `level`, needs last.
  [[nodiscard]] constexpr Seating ready_for(int bit, int level) const {
    Seating next = *this;
    const auto in_number = next.bit_of_place.begin() + WidthBits;
    const auto wait = [&](int other) {
      return other >= level ? 2 * bits + other : other < bit ? bit - other : 2 * level - other;
    };
    const auto own = std::ranges::find(next.bit_of_place, bit);
    if (own < in_number)
      std::iter_swap(own, std::ranges::max_element(in_number, next.bit_of_place.end(), {}, wait));
    return next;
  }

  /// One shuffle nearer to the order of memory.
  [[nodiscard]] constexpr Seating tidier() const {
    Seating next = *this;
    const auto in_number = next.bit_of_place.begin() + WidthBits;
    if (std::count_if(in_number, next.bit_of_place.end(), [](int bit) { return bit < WidthBits; }) <= 1)
      return {};
    std::iter_swap(std::max_element(next.bit_of_place.begin(), in_number),
                   std::min_element(in_number, next.bit_of_place.end()));
    return next;
  }
};

template <class Key>
struct VectorNetwork {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type.
  typedef Key Vector __attribute__((vector_size(pack_bytes), may_alias));
  static constexpr int width = pack_bytes / sizeof(Key);
  static constexpr int width_bits = std::countr_zero(unsigned{width});
  static constexpr int block = network_block<Key>;
  static constexpr int block_bits = std::countr_zero(unsigned{block});
  static constexpr int vectors = block / width;
  static constexpr auto places = std::make_integer_sequence<int, width>{};

  CRUNCH_INLINE static void order(Vector& low, Vector& high) {
    const Vector a = low;
    const Vector b = high;
    low = a < b ? a : b;
    high = a > b ? a : b;
  }

  /// Orders the vectors whose numbers differ in one bit, for each from `end` - 1 down to `begin`.
  template <int Count>
  CRUNCH_INLINE static void order_vectors(Vector (&held)[Count], int begin, int end) {
    CRUNCH_UNROLL
    for (int bit = end - 1; bit >= begin; --bit) {
      CRUNCH_UNROLL
      for (int j = 0; j < Count; ++j) {
        if ((j >> bit & 1) == 0) order(held[j], held[j | 1 << bit]);
      }
    }
  }

  using Seats = Seating<width_bits, block_bits>;

  /// Vector number `J` of the seating `To`. Its keys lie in no more than two of those `held`.
  template <Seats From, Seats To, int J, int... I>
  CRUNCH_INLINE static Vector reseated(const Vector (&held)[vectors],
                                       std::integer_sequence<int, I...> /*unused*/) {
    constexpr std::array<int, width> seats{From.seat_of(To.place_of(J * width + I))...};
    constexpr int first = seats.front() / width;
    return __builtin_shufflevector(held[first], held[seats.back() / width],
                                   (seats[I] % width + (seats[I] / width == first ? 0 : width))...);
  }

  template <Seats From, Seats To, int... J>
  CRUNCH_INLINE static void reseat(Vector (&held)[vectors], std::integer_sequence<int, J...> /*unused*/) {
    const Vector moved[] = {reseated<From, To, J>(held, places)...};
    ((held[J] = moved[J]), ...);
  }

  template <Seats At>
  CRUNCH_INLINE static void tidy(Vector (&held)[vectors]) {
    if constexpr (At != Seats{}) {
      reseat<At, At.tidier()>(held, std::make_integer_sequence<int, vectors>{});
      tidy<At.tidier()>(held);
    }
  }

  /// Complements the keys whose seats have an odd number of these bits.
  template <int Bits, int... I>
  CRUNCH_INLINE static void complement(Vector (&held)[vectors], std::integer_sequence<int, I...> /*unused*/) {
    constexpr Vector within{(Key{0} - std::popcount(unsigned{I & Bits}) % 2)...};
    CRUNCH_UNROLL
    for (unsigned j = 0; j < vectors; ++j)
      held[j] ^= std::popcount(j * width & Bits) % 2 == 1 ? ~within : within;
  }

  /// The steps of a `Level` from `Bit` down, and then the levels up to `bits`, as far as they lie within a
  /// block.
  template <Seats At, int Level, int Bit>
  CRUNCH_INLINE static void order_block(Vector (&held)[vectors], int bits) {
    if constexpr (Bit >= 0) {
      constexpr Seats next = At.ready_for(Bit, Level);
      constexpr int apart = std::countr_zero(static_cast<unsigned>(next.seat_of(1 << Bit) / width));
      reseat<At, next>(held, std::make_integer_sequence<int, vectors>{});
      order_vectors(held, apart, apart + 1);
      order_block<next, Level, Bit - 1>(held, bits);
    } else if (Level == block_bits || Level == bits) {
      tidy<At>(held);
    } else if constexpr (Level < block_bits) {
      // The runs of the last level all rise.
      constexpr int fell = Level == 0 ? 0 : 1 << Level;
      Level + 1 == bits ? complement<At.seat_of(fell)>(held, places)
                        : complement<At.seat_of(fell | 2 << Level)>(held, places);
      order_block<At, Level + 1, Level>(held, bits);
    }
  }

  /// Calls `body(held)` for each block below `count`. One whose place has the bit `falling` is complemented
  /// meanwhile.
  template <class Body>
  CRUNCH_INLINE static void for_each_block(Key* keys, int count, int falling, const Body& body) {
    for (int first = 0; first < count; first += block) {
      Vector* const stored = reinterpret_cast<Vector*>(keys + first);
      const Key mask = (first & falling) != 0 ? ~Key{0} : 0;
      Vector held[vectors];
      CRUNCH_UNROLL
      for (int j = 0; j < vectors; ++j) held[j] = stored[j] ^ mask;
      body(held);
      CRUNCH_UNROLL
      for (int j = 0; j < vectors; ++j) stored[j] = held[j] ^ mask;
    }
  }

  /// The steps for so many `Bits` from `low` on. A run that must fall has its vectors taken from the far end.
  template <int Bits>
  static void order_far_apart(Key* keys, int count, int falling, int low) {
    const int apart = (1 << low) / width;
    for (int first = 0; first < count; first += 1 << (low + Bits)) {
      const bool falls = (first & falling) != 0;
      const Index step = falls ? -apart : apart;
      Vector* stored = reinterpret_cast<Vector*>(keys + first) + (falls ? (apart << Bits) - apart : 0);
      for (int i = 0; i < apart; ++i, ++stored) {
        Vector held[1 << Bits];
        CRUNCH_UNROLL
        for (int j = 0; j < 1 << Bits; ++j) held[j] = stored[j * step];
        order_vectors(held, 0, Bits);
        CRUNCH_UNROLL
        for (int j = 0; j < 1 << Bits; ++j) stored[j * step] = held[j];
      }
    }
  }

  /// A level whose runs have at least a block.
  static void merge(Key* keys, int count, int falling, int level) {
    int end = level;
    for (; end >= block_bits + 3; end -= 3) order_far_apart<3>(keys, count, falling, end - 3);
    if (end == block_bits + 2) order_far_apart<2>(keys, count, falling, block_bits);
    if (end == block_bits + 1) order_far_apart<1>(keys, count, falling, block_bits);
    for_each_block(keys, count, falling, [](Vector(&held)[vectors]) CRUNCH_INLINED {
      order_block<Seats{}, block_bits, block_bits - 1>(held, block_bits);
    });
  }

  static void sort_blocks(Key* keys, int count, int bits) {
    for_each_block(keys, count, bits > block_bits ? block : 0,
                   [&](Vector(&held)[vectors]) CRUNCH_INLINED { order_block<Seats{}, 0, -1>(held, bits); });
  }
};

}  // namespace

template <class Key>
void sort_by_network(Key* keys, int rows, int bits, int length) {
  using Network = VectorNetwork<Key>;
  if (bits == 0) return;
  if (bits <= Network::block_bits) return Network::sort_blocks(keys, rows << bits, bits);
  for (int row = 0; row < rows; ++row, keys += 1 << bits) {
    // A run that begins beyond `length` is all padding, and so is in order.
    Network::sort_blocks(keys, length, bits);
    for (int level = Network::block_bits + 1; level <= bits; ++level)
      Network::merge(keys, round_up(length, 1 << level), 1 << level, level);
  }
}

template <class Key>
void merge_by_network(Key* keys, int bits) {
  VectorNetwork<Key>::merge(keys, 1 << bits, 0, bits);
}

template void sort_by_network(std::uint32_t*, int, int, int);
template void sort_by_network(std::uint64_t*, int, int, int);
template void merge_by_network(std::uint32_t*, int);
template void merge_by_network(std::uint64_t*, int);

}  // namespace crunch::detail
