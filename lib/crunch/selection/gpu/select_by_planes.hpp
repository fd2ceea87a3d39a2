#pragma once

// Selection from up to 1024 terms, by a crew within one warp. A lane holds 32 keys, and transposes them into
// *planes*: words that have the same bit of each key. From the highest plane down, the crew counts the
// candidates whose bit is 0, which gives that bit of the wanted key. So a bit costs a lane a few instructions
// for all its keys.

#include <bit>

#include "crunch/selection/detail/selection.hpp"
#include "crunch/team/detail/instructions/count_bits.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/detail/instructions/warp.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {

/// Bit j of word i changes places with bit i of word j.
CRUNCH_INLINE void transpose_bits(std::uint32_t (&words)[32]) {
  CRUNCH_UNROLL
  for (int round = 0; round < 5; ++round) {
    const int shift = 1 << round;
    const std::uint32_t lower = ~0U / ((1U << shift) + 1);
    CRUNCH_UNROLL
    for (int i = 0; i < 32; ++i) {
      if ((i & shift) != 0) continue;
      const std::uint32_t a = words[i];
      const std::uint32_t b = words[i + shift];
      words[i] = (a & lower) | (b << shift & ~lower);
      words[i + shift] = (a >> shift & lower) | (b & ~lower);
    }
  }
}

template <class Key>
struct SelectByPlanes {
  static constexpr int max_lanes = 128;
  static constexpr int registers = sizeof(Key) == 4 ? 96 : 160;
  static constexpr int held = 32;
  static constexpr int most_terms = held * warp_lanes;

  struct Own {
    Key keys[held];
    std::uint32_t planes[32];
    /// A bit for each of its keys that is a term, and for each that begins as the wanted key does.
    std::uint32_t terms;
    std::uint32_t candidates;
    /// Of the wanted key, among the crew's candidates.
    int rank;
    Key found;
    Key greatest;
    int count;
    Key distance;
  };
  using All = Private<Own, max_lanes>;

  KeySelection<Key> selection;
  /// A crew has 2^crew_bits lanes.
  int crew_bits = static_cast<int>(std::bit_width(static_cast<unsigned>((selection.terms - 1) / held)));

  [[nodiscard]] Launch launch(const Machine& machine) const {
    return {ceil_div(selection.items.count, max_lanes >> crew_bits), max_lanes, 0, machine.lane_order};
  }

  /// Gives each lane the combination of that member of all lanes in its crew.
  template <class T, class Combine>
  CRUNCH_INLINE void share(const Lanes& lanes, All& all, T Own::* member, const Combine& combine) const {
    CRUNCH_UNROLL
    for (int bit = 0; bit < 5; ++bit) {
      if (bit >= crew_bits) break;
      shuffle(
          lanes, [&](const Worker& lane) CRUNCH_INLINED { return all[lane].*member; },
          [&](const Worker& lane) CRUNCH_INLINED { return (lane.rank ^ 1 << bit) & (warp_lanes - 1); },
          [&](const Worker& lane, T other)
              CRUNCH_INLINED { all[lane].*member = combine(all[lane].*member, other); });
    }
  }

  CRUNCH_INLINE void share_count(const Lanes& lanes, All& all) const {
    share(lanes, all, &Own::count, [](int a, int b) CRUNCH_INLINED { return a + b; });
  }

  /// The places beyond a lane's terms repeat one of the item's, and are never candidates.
  CRUNCH_INLINE void load(const Offsets<3>& item, int member, Own& own) const {
    const int count = (selection.terms - member + (1 << crew_bits) - 1) >> crew_bits;
    const Key* at = selection.terms_of(item) + member * selection.stride;
    const Index step = selection.stride * (1 << crew_bits);
    own.terms = ~0U >> (held - count);
    CRUNCH_UNROLL
    for (int j = 0; j < held; ++j) {
      own.keys[j] = read_only(at);
      if (j + 1 < count) at += step;
    }
    own.greatest = 0;
    CRUNCH_UNROLL
    for (Key& key : own.keys) own.greatest = std::max(own.greatest, key = selection.order.key(key));
  }

  /// Finds the 32 bits of the wanted key from `shift` on.
  CRUNCH_INLINE void find_word(const Lanes& lanes, All& all, int shift) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      Own& own = all[lane];
      CRUNCH_UNROLL
      for (int j = 0; j < held; ++j) own.planes[j] = static_cast<std::uint32_t>(own.keys[j] >> shift);
      transpose_bits(own.planes);
    });
    CRUNCH_UNROLL
    for (int bit = 31; bit >= 0; --bit) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        all[lane].count = count_bits(all[lane].candidates & ~all[lane].planes[bit]);
      });
      share_count(lanes, all);
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        Own& own = all[lane];
        const bool is_set = own.rank >= own.count;
        own.candidates &= is_set ? own.planes[bit] : ~own.planes[bit];
        own.rank -= is_set ? own.count : 0;
        own.found |= is_set ? Key{1} << (shift + bit) : 0;
      });
    }
  }

  /// Counts the keys that equal the one found, and finds the next above it.
  CRUNCH_INLINE void find_next(const Lanes& lanes, All& all) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      Own& own = all[lane];
      NextKey<Key> next{own.found};
      CRUNCH_UNROLL
      for (const Key key : own.keys) next.see(key);
      own.distance = next.distance;
      own.count = count_bits(own.candidates);
    });
    share_count(lanes, all);
    share(lanes, all, &Own::distance, [](Key a, Key b) CRUNCH_INLINED { return std::min(a, b); });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const auto number = [&](const Worker& lane) CRUNCH_INLINED {
      return lanes.team().rank * (max_lanes >> crew_bits) + (lane.rank >> crew_bits);
    };
    // Spare crews repeat the last item, since all lanes of a warp must shuffle.
    const auto item = [&](const Worker& lane) CRUNCH_INLINED {
      return selection.items(std::min(number(lane), selection.items.count - 1));
    };
    const auto member = [&](const Worker& lane) CRUNCH_INLINED { return lane.rank & ((1 << crew_bits) - 1); };
    All all;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { load(item(lane), member(lane), all[lane]); });
    share(lanes, all, &Own::greatest, [](Key a, Key b) CRUNCH_INLINED { return std::max(a, b); });
    CRUNCH_ROLLED
    for (int query = 0; query < selection.queries; ++query) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        Own& own = all[lane];
        own.rank = selection.rank(item(lane), query, selection.order.is_nan(own.greatest));
        own.candidates = own.terms;
        own.found = 0;
      });
      CRUNCH_ROLLED
      for (int shift = key_bits<Key> - 32; shift >= 0; shift -= 32) find_word(lanes, all, shift);
      find_next(lanes, all);
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        const Own& own = all[lane];
        if (member(lane) > 0 || number(lane) >= selection.items.count) return;
        selection.answer(item(lane), query, own.found,
                         own.rank + 1 < own.count ? own.found : NextKey<Key>{own.found, own.distance}.key());
      });
    }
  }
};

}  // namespace crunch::detail
