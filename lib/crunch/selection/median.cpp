// Radix selection. Each value has an integer key in the same order. A pass counts the keys by their next
// digit, among those that begin with the digits found so far, and so finds one more digit of the middle key.
// Nothing is moved, and counts are integers, so the result is exact in whatever order the lanes run.

#include "crunch/selection/median.hpp"

#include <cstring>
#include <limits>

#include "crunch/core/operand_check.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

template <class R>
struct Keys {
  using Key = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int bits = 8 * sizeof(R);
  static constexpr Key sign = Key{1} << (bits - 1);
  static constexpr Key largest = ~Key{0};

  /// Negative numbers have all bits flipped, and the others their sign.
  CRUNCH_INLINE static Key of(R value) {
    Key key;
    memcpy(&key, &value, sizeof(R));
    return key ^ ((Key{0} - (key >> (bits - 1))) | sign);
  }

  CRUNCH_INLINE static R value(Key key) {
    key ^= (key & sign) != 0 ? sign : largest;
    R value;
    memcpy(&value, &key, sizeof(R));
    return value;
  }
};

template <class R>
CRUNCH_INLINE R middle_of(R lower, R upper, int terms, bool has_nan) {
  if (has_nan) return std::numeric_limits<R>::quiet_NaN();
  return terms % 2 == 1 ? lower : (lower + upper) / 2;
}

/// A few terms are ranked by comparing each with all.
template <class R>
struct MedianByRanks {
  static constexpr int most_terms = 24;

  const R* x;
  Index stride;
  int terms;
  R* out;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    R lower = -std::numeric_limits<R>::infinity();
    R upper = lower;
    bool has_nan = false;
    for (int i = 0; i < terms; ++i) {
      const R value = read_only(x + at[0] + i * stride);
      int smaller = 0;
      for (int j = 0; j < terms; ++j) smaller += read_only(x + at[0] + j * stride) < value ? 1 : 0;
      if (smaller <= (terms - 1) / 2) lower = std::max(lower, value);
      if (smaller <= terms / 2) upper = std::max(upper, value);
      has_nan |= std::isnan(value);
    }
    out[at[1]] = middle_of(lower, upper, terms, has_nan);
  }
};

/// A team takes `columns` neighbouring items, and a crew of its lanes each of them.
template <class R>
struct MedianByDigits {
  using Key = typename Keys<R>::Key;
  static constexpr int max_lanes = 512;
  static constexpr int registers = 40;
  static constexpr int digit_bits = 8;
  static constexpr int digits = 1 << digit_bits;
  /// Counts are searched in groups of this many, and then within one group.
  static constexpr int group = 16;

  struct Search {
    Key found;
    /// Among the keys that begin as `found` does: how many there are, and which of them is wanted.
    int candidates;
    int rank;
    int has_nan;
    int group_counts[digits / group];
    int counts[digits];
  };

  const R* x;
  Index stride;
  int terms;
  R* out;
  Batch<2> batch;
  int columns;

  /// Calls `body(column, member)` for the lane's item. A lone lane takes them all in turn.
  template <class Body>
  CRUNCH_INLINE void for_each_column(const Worker& lane, int count, const Body& body) const {
    const int crew = std::max(lane.count / columns, 1);
    for (int column = lane.rank % columns; column < count; column += lane.count)
      body(column, Worker{lane.rank / columns, crew});
  }

  template <class Body>
  CRUNCH_INLINE void for_each_term(const Worker& member, int item, const Body& body) const {
    const R* const values = x + batch(item)[0];
    CRUNCH_UNROLL_BY(8)
    for (Index i = member.rank; i < terms; i += member.count) body(read_only(values + i * stride));
  }

  CRUNCH_INLINE void count_digits(const Worker& member, int item, int shift, Search& search) const {
    const Key known = shift + digit_bits == Keys<R>::bits ? 0 : Keys<R>::largest << (shift + digit_bits);
    const Key found = search.found;
    int nans = 0;
    for_each_term(member, item, [&](R value) CRUNCH_INLINED {
      const Key key = Keys<R>::of(value);
      nans |= std::isnan(value) ? 1 : 0;
      if ((key & known) != found) return;
      int* const count = search.counts + (key >> shift) % digits;
      if constexpr (on_gpu) {
        atomic_add(count, 1);
      } else {
        ++*count;
      }
    });
    if (nans != 0 && known == 0) atomic_add(&search.has_nan, 1);
  }

  CRUNCH_INLINE static void choose_digit(int shift, Search& search) {
    int rank = search.rank;
    int digit = 0;
    for (; rank >= search.group_counts[digit / group]; digit += group)
      rank -= search.group_counts[digit / group];
    for (; rank >= search.counts[digit]; ++digit) rank -= search.counts[digit];
    search.found |= static_cast<Key>(digit) << shift;
    search.candidates = search.counts[digit];
    search.rank = rank;
  }

  /// Of an even number of terms, the upper middle one is the least above the lower, unless that is repeated.
  [[nodiscard]] CRUNCH_INLINE bool needs_next(const Search& search) const {
    return terms % 2 == 0 && search.rank + 1 == search.candidates;
  }

  [[nodiscard]] CRUNCH_INLINE Key least_above(const Worker& member, int item, Key lower) const {
    Key least = Keys<R>::largest;
    for_each_term(member, item, [&](R value) CRUNCH_INLINED {
      const Key key = Keys<R>::of(value);
      least = std::min(least, key > lower ? key : Key{Keys<R>::largest});
    });
    return least;
  }

  [[nodiscard]] int scratch_bytes(int lanes) const {
    return static_cast<int>(columns * sizeof(Search) + std::max(lanes, columns) * sizeof(Key));
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank * columns;
    const int count = std::min(columns, batch.count - first);
    Search* const searches = scratch[Slot<Search>{}];
    Key* const nexts = reinterpret_cast<Key*>(searches + columns);
    const auto phase = [&](const auto& body) CRUNCH_INLINED {
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_column(lane, count, [&](int column, const Worker& member) CRUNCH_INLINED {
          body(member, column, searches[column]);
        });
      });
    };
    CRUNCH_ROLLED
    for (int shift = Keys<R>::bits - digit_bits; shift >= 0; shift -= digit_bits) {
      phase([&](const Worker& member, int /*column*/, Search& search) CRUNCH_INLINED {
        for (int digit = member.rank; digit < digits; digit += member.count) search.counts[digit] = 0;
        if (member.rank > 0 || shift + digit_bits < Keys<R>::bits) return;
        search.found = 0;
        search.rank = (terms - 1) / 2;
        search.has_nan = 0;
      });
      phase([&](const Worker& member, int column, Search& search)
                CRUNCH_INLINED { count_digits(member, first + column, shift, search); });
      phase([&](const Worker& member, int /*column*/, Search& search) CRUNCH_INLINED {
        for (int g = member.rank; g < digits / group; g += member.count) {
          int sum = 0;
          for (int i = 0; i < group; ++i) sum += search.counts[g * group + i];
          search.group_counts[g] = sum;
        }
      });
      phase([&](const Worker& member, int /*column*/, Search& search) CRUNCH_INLINED {
        if (member.rank == 0) choose_digit(shift, search);
      });
    }
    phase([&](const Worker& member, int column, Search& search) CRUNCH_INLINED {
      nexts[member.rank * columns + column] =
          needs_next(search) ? least_above(member, first + column, search.found) : search.found;
    });
    phase([&](const Worker& member, int column, Search& search) CRUNCH_INLINED {
      if (member.rank > 0) return;
      Key next = nexts[column];
      for (int other = 1; other < member.count; ++other)
        next = std::min(next, nexts[other * columns + column]);
      out[batch(first + column)[1]] =
          middle_of(Keys<R>::value(search.found), Keys<R>::value(next), terms, search.has_nan > 0);
    });
  }
};

}  // namespace

template <class R>
void median(const ExecutionSpace& space, const Strided<const R>& x, const Strided<R>& out,
            const Machine& machine) {
  const ProfilingRegion region("crunch::median");
  const OperandCheck check("crunch::median", out.shape, 0);
  check("x", x, {std::max<Index>(check.extent(x.shape, 1, max_median_terms), 1)});
  const auto terms = static_cast<int>(x.shape.back());
  const Index stride = x.strides.back();
  const BatchAxes<2> items = BatchAxes<2>(out.shape, {x.strides, out.strides}).follow(x.strides);
  if (terms <= MedianByRanks<R>::most_terms) {
    return launch_elementwise("crunch::median::ranks", space, items,
                              MedianByRanks<R>{x.data, stride, terms, out.data});
  }
  for (const Batch<2>& batch : items.batches()) {
    // Items that lie side by side share sectors, and short ones a team.
    const int columns = stride == 1 && terms > 1024 ? 1 : 8;
    const int lanes = machine.is_cpu ? 1 : Index{terms} * columns > 8192 ? 512 : 128;
    const MedianByDigits<R> kernel{x.data, stride, terms, out.data, batch, columns};
    launch_teams("crunch::median::digits", space,
                 {ceil_div(batch.count, columns), lanes, kernel.scratch_bytes(lanes), machine.lane_order},
                 kernel);
  }
}

template void median(const ExecutionSpace&, const Strided<const f32>&, const Strided<f32>&, const Machine&);
template void median(const ExecutionSpace&, const Strided<const f64>&, const Strided<f64>&, const Machine&);

}  // namespace crunch
