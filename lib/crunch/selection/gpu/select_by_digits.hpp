#pragma once

// Radix selection by one team. A pass counts the keys by their next digit, among those that begin with the
// digits found so far, and so finds one more digit of the wanted key. Nothing is moved, and counts are
// integers, so the result is exact in whatever order the lanes run.

#include "crunch/selection/detail/counting.hpp"
#include "crunch/selection/detail/selection.hpp"
#include "crunch/team/detail/instructions/atomic_min.hpp"

namespace crunch::detail {

/// A team takes 2^column_bits neighbouring items, and a crew of its lanes each of them.
template <class Key>
struct SelectByDigits {
  static constexpr int max_lanes = 512;
  static constexpr int registers = 64;
  /// Counts are searched in so many groups, and then within one group.
  static constexpr int groups = 32;

  struct Search {
    Key found;
    /// The least key above it.
    Key next;
    /// Among the keys that begin as `found` does: how many there are, and which of them is wanted.
    int candidates;
    int rank;
    int has_nan;
    /// The wanted rank among all terms.
    int wanted;
    int group_counts[groups];
  };

  /// What a lane knows of its crew's item.
  struct Seat {
    Worker member;
    Offsets<3> item;
    Search& search;
    int* counts;
  };

  KeySelection<Key> selection;
  int column_bits;
  int digit_bits;

  [[nodiscard]] int scratch_bytes() const {
    return static_cast<int>(sizeof(Search) + (sizeof(int) << digit_bits)) << column_bits;
  }

  template <class Body>
  CRUNCH_INLINE void for_each_key(const Seat& seat, const Body& body) const {
    for_each_loaded(seat.member, selection.terms_of(seat.item), selection.stride, selection.terms,
                    [&](Key bits) CRUNCH_INLINED { body(selection.order.key(bits)); });
  }

  CRUNCH_INLINE void count_first_digits(const Seat& seat, int shift) const {
    Key greatest = 0;
    for_each_key(seat, [&](Key key) CRUNCH_INLINED {
      greatest = std::max(greatest, key);
      count_in_team(seat.counts + (key >> shift));
    });
    if (selection.order.is_nan(greatest)) atomic_add(&seat.search.has_nan, 1);
  }

  /// The keys from `found` to `found + span` are candidates. The last pass also finds the least above them.
  CRUNCH_INLINE void count_digits(const Seat& seat, Key span, int shift) const {
    const Key found = seat.search.found;
    NextKey<Key> next{found + span};
    for_each_key(seat, [&](Key key) CRUNCH_INLINED {
      next.see(key);
      if (key - found <= span) count_in_team(seat.counts + ((key - found) >> shift));
    });
    if (shift == 0 && next.key() > next.bound) atomic_min(&seat.search.next, next.key());
  }

  CRUNCH_INLINE void sum_groups(const Seat& seat, int query, bool is_first) const {
    const int size = (1 << digit_bits) / groups;
    for (int group = seat.member.rank; group < groups; group += seat.member.count) {
      int sum = 0;
      // Each lane begins elsewhere in its group, and so in another bank.
      CRUNCH_UNROLL_BY(8)
      for (int i = 0; i < size; ++i) sum += seat.counts[group * size + ((i + group) & (size - 1))];
      seat.search.group_counts[group] = sum;
    }
    if (is_first && seat.member.rank == 0)
      seat.search.rank = seat.search.wanted = selection.rank(seat.item, query, seat.search.has_nan > 0);
  }

  /// The number of the `counts` within which `rank` lies. Those before it are taken from the rank.
  CRUNCH_INLINE static int place_of(const int* counts, int size, int& rank) {
    int total = 0;
    int below = 0;
    int passed = 0;
    CRUNCH_UNROLL_BY(8)
    for (int i = 0; i < size; ++i) {
      total += counts[i];
      passed += total <= rank ? 1 : 0;
      below = total <= rank ? total : below;
    }
    rank -= below;
    return passed;
  }

  CRUNCH_INLINE void choose_digit(const Seat& seat, int shift) const {
    Search& search = seat.search;
    const int size = (1 << digit_bits) / groups;
    int rank = search.rank;
    int digit = place_of(search.group_counts, groups, rank) * size;
    digit += place_of(seat.counts + digit, size, rank);
    search.found += static_cast<Key>(digit) << shift;
    search.candidates = seat.counts[digit];
    search.rank = rank;
  }

  /// The next key may differ from the one found in the last digit alone, whose bits are `span`.
  CRUNCH_INLINE static void seek_next_digit(const Seat& seat, Key span) {
    const Key found = seat.search.found;
    for (Key digit = (found & span) + 1 + seat.member.rank; digit <= span; digit += seat.member.count) {
      if (seat.counts[digit] > 0) return atomic_min(&seat.search.next, (found & ~span) + digit);
    }
  }

  /// `phase(body)` calls `body(seat)` for each lane that has an item.
  template <class Phase>
  CRUNCH_INLINE void find(const Phase& phase, int query) const {
    Key span = last_key<Key>;
    CRUNCH_ROLLED
    for (int shift = key_bits<Key> - digit_bits;; shift = std::max(shift - digit_bits, 0)) {
      const bool is_first = span == last_key<Key>;
      phase([&](const Seat& seat) CRUNCH_INLINED {
        for (int digit = seat.member.rank; digit < 1 << digit_bits; digit += seat.member.count)
          seat.counts[digit] = 0;
        if (!is_first || seat.member.rank > 0) return;
        seat.search.found = 0;
        seat.search.next = last_key<Key>;
        seat.search.has_nan = 0;
      });
      phase([&](const Seat& seat) CRUNCH_INLINED {
        is_first ? count_first_digits(seat, shift) : count_digits(seat, span, shift);
      });
      phase([&](const Seat& seat) CRUNCH_INLINED { sum_groups(seat, query, is_first); });
      phase([&](const Seat& seat) CRUNCH_INLINED {
        if (seat.member.rank == 0) choose_digit(seat, shift);
      });
      if (shift == 0) break;
      span = (Key{1} << shift) - 1;
    }
    phase([&](const Seat& seat) CRUNCH_INLINED { seek_next_digit(seat, span); });
    phase([&](const Seat& seat) CRUNCH_INLINED {
      if (seat.member.rank > 0) return;
      const Search& search = seat.search;
      const bool is_repeated = search.rank + 1 < search.candidates || search.wanted + 1 == selection.terms;
      selection.answer(seat.item, query, search.found, is_repeated ? search.found : search.next);
    });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank << column_bits;
    Search* const searches = scratch[Slot<Search>{}];
    int* const counts = reinterpret_cast<int*>(searches + (1 << column_bits));
    const auto column_of = [&](const Worker& lane)
                               CRUNCH_INLINED { return lane.rank & ((1 << column_bits) - 1); };
    Private<Offsets<3>> items;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      items[lane] = selection.items(std::min(first + column_of(lane), selection.items.count - 1));
    });
    const auto phase = [&](const auto& body) CRUNCH_INLINED {
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        const int column = column_of(lane);
        if (first + column >= selection.items.count) return;
        body(Seat{{lane.rank >> column_bits, lane.count >> column_bits},
                  items[lane],
                  searches[column],
                  counts + (column << digit_bits)});
      });
    };
    CRUNCH_ROLLED
    for (int query = 0; query < selection.queries; ++query) find(phase, query);
  }
};

}  // namespace crunch::detail
