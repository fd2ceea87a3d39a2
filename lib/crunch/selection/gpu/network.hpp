#pragma once

// Batcher's bitonic network on a tile in scratch. Level k makes sorted runs of 2^k keys: for each bit from k
// - 1 down to 0, it orders the pairs of keys whose places differ in that bit. Every other run must fall, so
// that two of them are bitonic together. The keys of such a run are complemented meanwhile, and all
// comparisons point one way.
//
// A lane holds the keys whose places differ in four or five neighbouring bits, and orders them in registers.
// So a level takes at most three trips through scratch.

#include "crunch/selection/detail/sort_passes.hpp"
#include "crunch/team/lanes.hpp"

namespace crunch::detail {

template <class Key>
class TeamNetwork {
 public:
  static constexpr int held_bits = sizeof(Key) == 4 ? 5 : 4;
  static constexpr int held = 1 << held_bits;
  static constexpr int lanes = sort_tile / held;
  static constexpr int scratch_bytes = (sort_tile + lanes) * sizeof(Key);

  /// A lane's keys, at places that are 2^Low apart.
  template <int Low>
  struct Hand {
    Key keys[held];

    [[nodiscard]] CRUNCH_INLINE static int place(const Worker& lane, int j) {
      return (lane.rank >> Low << (Low + held_bits)) + (lane.rank & ((1 << Low) - 1)) + (j << Low);
    }

    CRUNCH_INLINE void order(int low, int high) {
      const Key least = std::min(keys[low], keys[high]);
      keys[high] = std::max(keys[low], keys[high]);
      keys[low] = least;
    }

    /// The steps of a level for those of its bits that are below `end`, and not below `begin`.
    CRUNCH_INLINE void order_bits(int begin, int end) {
      CRUNCH_UNROLL
      for (int bit = held_bits - 1; bit >= 0; --bit) {
        if (Low + bit < begin || Low + bit >= end) continue;
        CRUNCH_UNROLL
        for (int j = 0; j < held; ++j) {
          if ((j >> bit & 1) == 0) order(j, j | 1 << bit);
        }
      }
    }

    CRUNCH_INLINE void complement_if(bool condition) {
      const Key mask = Key{0} - Key{condition};
      CRUNCH_UNROLL
      for (Key& key : keys) key ^= mask;
    }
  };

  /// Neighbouring lanes hold neighbouring keys, as global memory likes it.
  using Spread = Hand<sort_tile_bits - held_bits>;

  CRUNCH_INLINE explicit TeamNetwork(Key* scratch) : tile_(scratch) {}

  template <int Low>
  CRUNCH_INLINE void take(const Worker& lane, Hand<Low>& hand) const {
    const Key* const own = tile_ + skewed(hand.place(lane, 0));
    CRUNCH_UNROLL
    for (int j = 0; j < held; ++j) hand.keys[j] = own[skewed(j << Low)];
  }

  template <int Low>
  CRUNCH_INLINE void put(const Worker& lane, const Hand<Low>& hand) const {
    Key* const own = tile_ + skewed(hand.place(lane, 0));
    CRUNCH_UNROLL
    for (int j = 0; j < held; ++j) own[skewed(j << Low)] = hand.keys[j];
  }

  /// Sorts each run of 2^bits keys.
  CRUNCH_INLINE void sort(const Lanes& team, int bits) const {
    const auto falls = [&](const Worker& lane, int level) CRUNCH_INLINED {
      return level < bits && (lane.rank >> (level - held_bits) & 1) != 0;
    };
    trip<0>(team, [&](const Worker& lane, Hand<0>& hand) CRUNCH_INLINED {
      hand.complement_if(falls(lane, held_bits));
      sort_hand(hand, bits);
      hand.complement_if(falls(lane, held_bits) != falls(lane, held_bits + 1));
    });
    CRUNCH_ROLLED
    for (int level = held_bits + 1; level <= bits; ++level) {
      if (level > 2 * held_bits) order_bits<sort_tile_bits - held_bits>(team, 2 * held_bits, level);
      order_bits<held_bits>(team, held_bits, level);
      trip<0>(team, [&](const Worker& lane, Hand<0>& hand) CRUNCH_INLINED {
        hand.order_bits(0, held_bits);
        hand.complement_if(falls(lane, level) != falls(lane, level + 1));
      });
    }
  }

  /// Sorts a bitonic tile whose Spread hands have done their steps.
  CRUNCH_INLINE void finish_merge(const Lanes& team) const {
    order_bits<held_bits>(team, held_bits, sort_tile_bits - held_bits);
    order_bits<0>(team, 0, held_bits);
  }

 private:
  /// A gap after each run of `held` keys puts the lanes of every Hand into different banks.
  [[nodiscard]] CRUNCH_INLINE static int skewed(int place) { return place + (place >> held_bits); }

  template <int Low, class Body>
  CRUNCH_INLINE void trip(const Lanes& team, const Body& body) const {
    team.phase([&](const Worker& lane) CRUNCH_INLINED {
      Hand<Low> hand;
      take(lane, hand);
      body(lane, hand);
      put(lane, hand);
    });
  }

  template <int Low>
  CRUNCH_INLINE void order_bits(const Lanes& team, int begin, int end) const {
    trip<Low>(team,
              [&](const Worker& /*lane*/, Hand<Low>& hand) CRUNCH_INLINED { hand.order_bits(begin, end); });
  }

  /// Within a lane all runs rise, and a level begins by comparing each key with its mirror image.
  CRUNCH_INLINE static void sort_hand(Hand<0>& hand, int bits) {
    CRUNCH_UNROLL
    for (int level = 1; level <= held_bits; ++level) {
      if (level > bits) break;
      CRUNCH_UNROLL
      for (int j = 0; j < held; ++j) {
        if ((j >> (level - 1) & 1) == 0) hand.order(j, j ^ ((1 << level) - 1));
      }
      hand.order_bits(0, level - 1);
    }
  }

  Key* tile_;
};

}  // namespace crunch::detail
