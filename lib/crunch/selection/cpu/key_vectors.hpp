#pragma once

#include <bit>

#include "crunch/selection/detail/keys.hpp"
#include "crunch/team/cpu/pack.hpp"

namespace crunch::detail {

/// A SIMD register of keys, at any address.
template <class Key>
struct KeyVectors {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type.
  typedef Key Vector __attribute__((vector_size(pack_bytes)));
  using Reals = Pack<RealOfKey<Key>>;
  static constexpr int width = Reals::width;

  CRUNCH_INLINE static Vector load(const Key* from) {
    Vector keys;
    std::memcpy(&keys, from, pack_bytes);
    return keys;
  }

  CRUNCH_INLINE static void store(Vector keys, Key* to) { std::memcpy(to, &keys, pack_bytes); }

  /// Writes the keys of `count` numbers, and then `last_key` up to `end`. It may write a vector beyond that.
  CRUNCH_INLINE static void load_padded(KeyOrder<Key> order, const Key* from, int count, Key* keys, int end) {
    constexpr Vector places = counting(std::make_integer_sequence<int, width>{});
    int i = 0;
    for (; i + width <= count; i += width) store(order.key(load(from + i)), keys + i);
    if (i < count) {
      const auto rest =
          std::bit_cast<Vector>(Reals::load(reinterpret_cast<const RealOfKey<Key>*>(from + i), count - i));
      store(places < static_cast<Key>(count - i) ? order.key(rest) : ~Vector{}, keys + i);
      i += width;
    }
    for (; i < end; i += width) store(~Vector{}, keys + i);
  }

  /// Writes the numbers of `count` keys. It may read a vector beyond them.
  CRUNCH_INLINE static void store_numbers(KeyOrder<Key> order, const Key* keys, int count, Key* to) {
    int i = 0;
    for (; i + width <= count; i += width) store(order.bits(load(keys + i)), to + i);
    if (i < count)
      std::bit_cast<Reals>(order.bits(load(keys + i)))
          .store(reinterpret_cast<RealOfKey<Key>*>(to + i), count - i);
  }

  /// Appends the keys below `pivot` to `low`, and puts the others in front of `high`. Between the two there
  /// must be room for exactly one vector, or for two or more, and it leaves any bits there.
  CRUNCH_INLINE static void split(Vector keys, Key pivot, Key*& low, Key*& high) {
#if defined(__AVX512F__)
    const auto all = std::bit_cast<__m512i>(keys);
    const auto pivots = std::bit_cast<__m512i>(pivot + Vector{});
    const unsigned below =
        sizeof(Key) == 4 ? _mm512_cmplt_epu32_mask(all, pivots) : _mm512_cmplt_epu64_mask(all, pivots);
    const auto gathered = [&](unsigned mask) CRUNCH_INLINED {
      return std::bit_cast<Reals>(sizeof(Key) == 4 ? _mm512_mask_compress_epi32(all, mask, all)
                                                   : _mm512_mask_compress_epi64(all, mask, all));
    };
    const int count = std::popcount(below);
    store(std::bit_cast<Vector>(gathered(below)), low);
    low += count;
    high -= width - count;
    gathered(~below).store(reinterpret_cast<RealOfKey<Key>*>(high), width - count);
#elif defined(__AVX2__)
    const unsigned below = _mm256_movemask_ps(std::bit_cast<__m256>(keys < pivot));
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(marked_words_first[below].data()));
    const auto both = std::bit_cast<Vector>(_mm256_permutevar8x32_epi32(std::bit_cast<__m256i>(keys), order));
    const int count = std::popcount(below) * width / 8;
    store(both, low);
    store(both, high - width);
    low += count;
    high -= width - count;
#else
    for (int i = 0; i < width; ++i) split_one(keys[i], pivot, low, high);
#endif
  }

  /// The same for one key.
  CRUNCH_INLINE static void split_one(Key key, Key pivot, Key*& low, Key*& high) {
    *low = high[-1] = key;
    low += key < pivot ? 1 : 0;
    high -= key < pivot ? 0 : 1;
  }

 private:
  template <int... I>
  static constexpr Vector counting(std::integer_sequence<int, I...> /*unused*/) {
    return Vector{I...};
  }

  /// For each mask of eight words: the numbers of those that it marks, and then of the others.
  static constexpr auto marked_words_first = [] {
    std::array<std::array<std::uint8_t, 8>, 256> orders{};
    for (int mask = 0; mask < 256; ++mask) {
      auto next = orders[mask].begin();
      for (const int marked : {1, 0}) {
        for (std::uint8_t word = 0; word < 8; ++word) {
          if ((mask >> word & 1) == marked) *next++ = word;
        }
      }
    }
    return orders;
  }();
};

}  // namespace crunch::detail
