#pragma once

// What the kernels that select from whole items are asked, and how they answer.

#include <cstring>

#include "crunch/selection/detail/keys.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::detail {

struct Selection {
  Type type;
  const void* x;
  Index stride;
  int terms;
  /// Without any, `out` gets the median of each item, which is floating.
  const Index* ranks;
  int queries;
  bool spreads_nan;
  void* out;
  /// The offsets of an item in `x`, `ranks` and `out`.
  Batch<3> items{};
};

template <class Key>
struct KeySelection : Selection {
  KeyOrder<Key> order{type};

  [[nodiscard]] CRUNCH_INLINE const Key* terms_of(const Offsets<3>& item) const {
    return static_cast<const Key*>(x) + item[0];
  }

  /// The rank to seek. NaNs come last, so the last rank is one of them if the item has any.
  [[nodiscard]] CRUNCH_INLINE int rank(const Offsets<3>& item, int query, bool has_nan) const {
    if (has_nan && spreads_nan) return terms - 1;
    return ranks == nullptr ? (terms - 1) / 2
                            : static_cast<int>(std::clamp<Index>(ranks[item[1] + query], 0, terms - 1));
  }

  /// Writes the answer to a query, from the keys at its rank and at the next.
  CRUNCH_INLINE void answer(const Offsets<3>& item, int query, Key lower, Key upper) const {
    const Key both[] = {order.found_bits(lower), order.found_bits(upper)};
    if (ranks != nullptr) {
      Key* const own = static_cast<Key*>(out) + item[2] + 2 * query;
      own[0] = both[0];
      own[1] = both[1];
      return;
    }
    RealOfKey<Key> middle[2];
    memcpy(middle, both, sizeof both);
    static_cast<RealOfKey<Key>*>(out)[item[2]] = terms % 2 == 1 ? middle[0] : (middle[0] + middle[1]) / 2;
  }
};

/// The least key above a `bound`, among those that it is shown. It is the bound itself if there is none.
template <class Key>
struct NextKey {
  Key bound;
  /// `key - bound - 1` of the nearest so far. For a key up to the bound that wraps around, and so is greater
  /// than for any key above it.
  Key distance = last_key<Key>;

  CRUNCH_INLINE void see(Key key) { distance = std::min<Key>(distance, key + ~bound); }
  [[nodiscard]] CRUNCH_INLINE Key key() const { return std::max<Key>(bound, bound + distance + 1); }
};

/// Queues `selection` for each of `items`.
void select_from_items(const ExecutionSpace& space, Selection selection, const BatchAxes<3>& items,
                       const Machine& machine);

void select_on_cpu(const ExecutionSpace& space, const Selection& selection);
CRUNCH_GPU_CODE void select_on_gpu(const ExecutionSpace& space, const Selection& selection,
                                   const Machine& machine);

}  // namespace crunch::detail
