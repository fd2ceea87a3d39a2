// Items that fit a tile are sorted. For a longer one, a histogram of the range in which the wanted key lies
// narrows that range, until the keys in it are few enough to list, and then to sort.

#include "crunch/selection/cpu/network.hpp"
#include "crunch/selection/detail/selection.hpp"
#include "crunch/selection/detail/sort_passes.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// Calls `body(i, key)` for each term of an item.
template <class Key, class Body>
CRUNCH_INLINE void for_each_key(const KeySelection<Key>& selection, const Offsets<3>& item,
                                const Body& body) {
  const Key* const x = selection.terms_of(item);
  const KeyOrder<Key> order = selection.order;
  const Index terms = selection.terms;
  const Index stride = selection.stride;
  if (stride == 1) {
    for (Index i = 0; i < terms; ++i) body(i, order.key(x[i]));
  } else {
    for (Index i = 0; i < terms; ++i) body(i, order.key(x[i * stride]));
  }
}

template <class Key>
struct SelectBySorting {
  KeySelection<Key> selection;
  int bits = padded_bits(selection.terms);
  int per_team = sort_tile >> bits;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    Key* const keys = scratch[Slot<Key>{}];
    const int first = lanes.team().rank * per_team;
    const int rows = std::min(per_team, selection.items.count - first);
    const int last = selection.terms - 1;
    std::fill_n(keys, round_up(rows << bits, network_block<Key>), last_key<Key>);
    for (int row = 0; row < rows; ++row)
      for_each_key(selection, selection.items(first + row),
                   [own = keys + (row << bits)](Index i, Key key) { own[i] = key; });
    sort_by_network(keys, rows, bits, selection.terms);
    for (int row = 0; row < rows; ++row) {
      const Offsets<3> item = selection.items(first + row);
      const Key* const own = keys + (row << bits);
      for (int query = 0; query < selection.queries; ++query) {
        const int rank = selection.rank(item, query, selection.order.is_nan(own[last]));
        selection.answer(item, query, own[rank], own[std::min(rank + 1, last)]);
      }
    }
  }
};

template <class Key>
struct SelectByNarrowing {
  static constexpr int digit_bits = 11;
  static constexpr int digits = 1 << digit_bits;
  static constexpr int most_listed = 1 << 17;
  static constexpr int scratch_bytes = (most_listed + digits) * sizeof(Key) + (digits + 1) * sizeof(int);

  /// So many keys lie from `low` to `low + span`, and the wanted one has this `rank` among them.
  struct Candidates {
    Key low;
    Key span;
    int count;
    int rank;
  };

  KeySelection<Key> selection;

  template <class ForEach>
  static Candidates narrowed(const Candidates& now, int* counts, const ForEach& for_each) {
    const int shift = std::max(static_cast<int>(std::bit_width(now.span)) - digit_bits, 0);
    std::fill_n(counts, digits + 1, 0);
    for_each([=](Index /*i*/, Key key) {
      ++counts[key - now.low <= now.span ? (key - now.low) >> shift : digits];
    });
    int rank = now.rank;
    Key digit = 0;
    for (; rank >= counts[digit]; ++digit) rank -= counts[digit];
    return {now.low + (digit << shift), std::min<Key>(now.span - (digit << shift), (Key{1} << shift) - 1),
            counts[digit], rank};
  }

  void find(const Offsets<3>& item, int query, Candidates now, Key* list, int* counts) const {
    int listed = 0;
    const auto for_each = [&](const auto& body) CRUNCH_INLINED {
      if (listed == 0) return for_each_key(selection, item, body);
      for (Index i = 0, count = listed; i < count; ++i) body(i, list[i]);
    };
    while (now.span > 0 && now.count > sort_tile) {
      now = narrowed(now, counts, for_each);
      if (now.span == 0 || now.count > most_listed) continue;
      Key* end = list;
      for_each([&end, now](Index /*i*/, Key key) {
        *end = key;
        end += key - now.low <= now.span ? 1 : 0;
      });
      listed = now.count;
    }
    if (now.span > 0) {
      const int bits = padded_bits(listed);
      std::fill(list + listed, list + std::max(1 << bits, network_block<Key>), last_key<Key>);
      sort_by_network(list, 1, bits, listed);
    }
    const auto at = [&](int rank) { return now.span > 0 ? list[rank] : now.low; };
    if (now.rank + 1 < now.count) return selection.answer(item, query, at(now.rank), at(now.rank + 1));
    NextKey<Key> next{at(now.rank)};
    for_each_key(selection, item, [&](Index /*i*/, Key key) { next.see(key); });
    selection.answer(item, query, next.bound, next.key());
  }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    Key* const list = scratch[Slot<Key>{}];
    int* const counts = reinterpret_cast<int*>(list + most_listed + digits);
    const Offsets<3> item = selection.items(lanes.team().rank);
    Key least = last_key<Key>;
    Key greatest = 0;
    for_each_key(selection, item, [&](Index /*i*/, Key key) {
      least = std::min(least, key);
      greatest = std::max(greatest, key);
    });
    for (int query = 0; query < selection.queries; ++query) {
      const int rank = selection.rank(item, query, selection.order.is_nan(greatest));
      find(item, query, {least, greatest - least, selection.terms, rank}, list, counts);
    }
  }
};

}  // namespace

void select_on_cpu(const ExecutionSpace& space, const Selection& selection) {
  with_key(selection.type, [&]<class Key>(Key /*zero*/) {
    if (selection.terms > sort_tile) {
      return launch_teams("crunch::select::narrowing", space,
                          {selection.items.count, 1, SelectByNarrowing<Key>::scratch_bytes},
                          SelectByNarrowing<Key>{{selection}});
    }
    const SelectBySorting<Key> kernel{{selection}};
    launch_teams("crunch::select::sorting", space,
                 {ceil_div(selection.items.count, kernel.per_team), 1, sort_tile * int{sizeof(Key)}}, kernel);
  });
}

}  // namespace crunch::detail
