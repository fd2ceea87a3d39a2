#pragma once

// Packs of neighbouring elements, which may run backwards through memory.

#include "crunch/team/cpu/pack.hpp"

namespace crunch::detail {

template <class R, int... I>
CRUNCH_INLINE Pack<R> backwards(Pack<R> pack, std::integer_sequence<int, I...> /*unused*/) {
  return Pack<R>::of(__builtin_shufflevector(pack.values, pack.values, (Pack<R>::width - 1 - I)...));
}

template <class R>
CRUNCH_INLINE Pack<R> backwards(Pack<R> pack) {
  return backwards(pack, std::make_integer_sequence<int, Pack<R>::width>{});
}

template <class R>
CRUNCH_INLINE Complex<Pack<R>> backwards(const Complex<Pack<R>>& points) {
  return {backwards(points.re), backwards(points.im)};
}

/// The elements from `first` on, in the direction 1 or -1.
template <class R>
CRUNCH_INLINE Pack<R> load_run(const R* first, int direction) {
  return direction > 0 ? Pack<R>::load(first) : backwards(Pack<R>::load(first + 1 - Pack<R>::width));
}

template <class R>
CRUNCH_INLINE void store_run(Pack<R> pack, R* first, int direction) {
  direction > 0 ? pack.store(first) : backwards(pack).store(first + 1 - Pack<R>::width);
}

template <class R>
CRUNCH_INLINE void store_zipped(const Complex<Pack<R>>& parts, R* reals) {
  zip<0>(parts).store(reals);
  zip<1>(parts).store(reals + Pack<R>::width);
}

}  // namespace crunch::detail
