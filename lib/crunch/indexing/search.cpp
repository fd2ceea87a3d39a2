// A bisection waits for each of its loads. So a lane bisects for several keys in step, without a branch, and
// their loads overlap.

#include "crunch/indexing/search.hpp"

#include "crunch/team/launch.hpp"

namespace crunch {
namespace {

template <class T>
struct SearchKernel {
  static constexpr int max_lanes = on_gpu ? 256 : 1;
  static constexpr int registers = 64;
  static constexpr int in_step = on_gpu ? 4 : 16;
  static constexpr Index team_keys = 1024;

  Search search;
  const T* sorted;
  const T* keys;
  Index* places;

  /// Whether `key` goes after `element`.
  template <bool IsRight>
  [[nodiscard]] static CRUNCH_INLINE bool goes_after(T key, T element) {
    const bool is_nan = key != key;
    return IsRight ? (element <= key) | is_nan : (element < key) | (is_nan & (element == element));
  }

  /// Moves each of `found` on by up to `span` elements, to the place of its key.
  template <bool IsRight, int Count>
  CRUNCH_INLINE void bisect(Index span, const T (&own)[Count], Index (&found)[Count]) const {
    while (span > 0) {
      const Index half = (span + 1) / 2;
      CRUNCH_UNROLL
      for (int k = 0; k < Count; ++k)
        found[k] += half * goes_after<IsRight>(own[k], sorted[found[k] + half - 1]);
      span -= half;
    }
  }

  template <bool IsRight>
  CRUNCH_INLINE void search_keys(const Worker& lane, Index begin, Index end) const {
    Index ends[2] = {0, search.length};
    if constexpr (!on_gpu) {
      // Keys often rise too, and then those of a team all lie in a short stretch of the row.
      if (search.rows == 1 &&
          std::is_sorted(keys + begin, keys + end, [](T a, T b) { return goes_after<false>(b, a); })) {
        ends[1] = 0;
        bisect<IsRight>(search.length, {keys[begin], keys[end - 1]}, ends);
        ends[1] = std::max(ends[0], ends[1]);
      }
    }
    for (Index first = begin + lane.rank; first < end; first += in_step * max_lanes) {
      T own[in_step];
      Index row_starts[in_step];
      Index found[in_step];
      CRUNCH_UNROLL
      for (int k = 0; k < in_step; ++k) {
        const Index number = std::min<Index>(first + k * max_lanes, end - 1);
        own[k] = keys[number];
        row_starts[k] = search.rows == 1 ? 0 : number / search.keys * search.length;
        found[k] = row_starts[k] + ends[0];
      }
      bisect<IsRight>(ends[1] - ends[0], own, found);
      CRUNCH_UNROLL
      for (int k = 0; k < in_step; ++k) {
        if (first + k * max_lanes < end) places[first + k * max_lanes] = found[k] - row_starts[k];
      }
    }
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index begin = lanes.team().rank * team_keys;
    const Index end = std::min(begin + team_keys, search.rows * search.keys);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      search.is_right ? search_keys<true>(lane, begin, end) : search_keys<false>(lane, begin, end);
    });
  }
};

template <class T>
void launch_search(const ExecutionSpace& space, const Search& search, const void* sorted, const void* keys,
                   Index* places) {
  using Kernel = SearchKernel<T>;
  launch_teams("crunch::search_sorted", space,
               {ceil_div(search.rows * search.keys, Kernel::team_keys), Kernel::max_lanes},
               Kernel{search, static_cast<const T*>(sorted), static_cast<const T*>(keys), places});
}

}  // namespace

void search_sorted(const ExecutionSpace& space, const Search& search, const void* sorted, const void* keys,
                   Index* places) {
  const Type type = search.type;
  if (type.exact == Exact::i64) return launch_search<std::int64_t>(space, search, sorted, keys, places);
  if (type.exact == Exact::u64) return launch_search<std::uint64_t>(space, search, sorted, keys, places);
  if (!type.is_floating() || type.is_complex)
    throw std::invalid_argument("a search takes f32, f64, i64 or u64");
  (type.is_double ? launch_search<f64> : launch_search<f32>)(space, search, sorted, keys, places);
}

}  // namespace crunch
