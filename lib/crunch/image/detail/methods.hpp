#pragma once

// The arithmetic of a pass. A method is written once, against *cells*: `depth` places of a box, which are
// scalars on a GPU and vectors on a CPU. `cells.get(offset, j)` is what lies so far from the j-th place, as a
// `Value`, and `cells.put(offset, j, value)` writes the pass's result there.

#include <bit>
#include <limits>

#include "crunch/image/detail/networks.hpp"
#include "crunch/image/detail/plan.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch::detail {

/// Calls `body(j)` for each place of the cells.
template <class Cells, class Body>
CRUNCH_INLINE void for_each_cell(const Cells& /*cells*/, const Body& body) {
  CRUNCH_UNROLL
  for (int j = 0; j < Cells::depth; ++j) body(j);
}

template <class Value>
CRUNCH_INLINE Value truncated(Value value) {
  if constexpr (std::is_floating_point_v<Value>) {
    return std::trunc(value);
  } else {
    CRUNCH_UNROLL
    for (unsigned i = 0; i < sizeof(Value) / sizeof(double); ++i) value[i] = std::trunc(value[i]);
    return value;
  }
}

/// A box of reals holds them as they are.
template <class R>
struct Reals {
  using Word = R;
  using Number = double;

  explicit Reals(const TilePlan& plan) : fill(static_cast<R>(plan.fill)) {}
  [[nodiscard]] CRUNCH_INLINE static R encoded(R word) { return word; }
  [[nodiscard]] CRUNCH_INLINE static R decoded(R word) { return word; }

  R fill;
};

/// A box for an order statistic holds signed integers that have the order of the elements. So one kernel
/// serves all types of a width, and no comparison meets a NaN.
template <class Key>
struct Keys {
  using Word = Key;
  using Number = Key;
  using R = std::conditional_t<sizeof(Key) == 4, float, double>;

  static constexpr Key largest = std::numeric_limits<Key>::max();
  static constexpr int bits = 8 * sizeof(Key);

  explicit Keys(const TilePlan& plan)
      : fill(plan.type.is_floating()   ? std::bit_cast<Key>(static_cast<R>(plan.fill))
             : plan.type.is_unsigned() ? static_cast<Key>(static_cast<std::uint64_t>(plan.fill))
                                       : static_cast<Key>(plan.fill)),
        negative_mask(plan.type.is_floating() ? largest : 0),
        infinity(plan.type.is_floating() ? std::bit_cast<Key>(std::numeric_limits<R>::infinity()) : largest),
        flip((plan.type.is_unsigned() ? ~largest : 0) ^ (plan.reverses_order ? -1 : 0)) {}

  [[nodiscard]] CRUNCH_INLINE Key encoded(Key word) const {
    return ((word & largest) > infinity ? largest : signed_order(word)) ^ flip;
  }
  [[nodiscard]] CRUNCH_INLINE Key decoded(Key key) const { return signed_order(key ^ flip); }

  /// The bits of negative reals fall where those of integers rise.
  [[nodiscard]] CRUNCH_INLINE Key signed_order(Key word) const {
    return word ^ (word >> (bits - 1) & negative_mask);
  }

  /// Not encoded.
  Key fill;
  Key negative_mask;
  Key infinity;
  Key flip;
};

/// Each product is rounded, and then added: these are SciPy's bits.
template <class R>
struct Sums {
  using Coding = Reals<R>;
  static constexpr int run = 0;
  static constexpr int depth = 4;

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    typename Cells::Value sums[Cells::depth]{};
    for (int t = 0; t < pass.singles; ++t) {
      const Term term = read_only(terms + t);
      for_each_cell(cells, [&](int j) CRUNCH_INLINED { sums[j] += cells.get(term.offset, j) * term.weight; });
    }
    const auto add_pairs = [&](const auto& join) CRUNCH_INLINED {
      for (int t = pass.singles; t < pass.singles + pass.pairs; ++t) {
        const Term term = read_only(terms + t);
        for_each_cell(cells, [&](int j) CRUNCH_INLINED {
          sums[j] += join(cells.get(term.offset, j), cells.get(term.second, j)) * term.weight;
        });
      }
    };
    if (pass.sign > 0) {
      add_pairs([](auto a, auto b) CRUNCH_INLINED { return a + b; });
    } else {
      add_pairs([](auto a, auto b) CRUNCH_INLINED { return a - b; });
    }
    if (pass.divisor != 1) for_each_cell(cells, [&](int j) CRUNCH_INLINED { sums[j] /= pass.divisor; });
    if (pass.truncates) for_each_cell(cells, [&](int j) CRUNCH_INLINED { sums[j] = truncated(sums[j]); });
    for_each_cell(cells, [&](int j) CRUNCH_INLINED { cells.put(0, j, sums[j]); });
  }
};

template <class Key>
struct Extremes {
  using Coding = Keys<Key>;
  static constexpr int run = 0;
  static constexpr int depth = 4;

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    typename Cells::Value least[Cells::depth];
    const int first = read_only(&terms->offset);
    for_each_cell(cells, [&](int j) CRUNCH_INLINED { least[j] = cells.get(first, j); });
    for (int t = 1; t < pass.singles; ++t) {
      const int offset = read_only(&terms[t].offset);
      for_each_cell(cells, [&](int j) CRUNCH_INLINED { least[j] = lesser(least[j], cells.get(offset, j)); });
    }
    for_each_cell(cells, [&](int j) CRUNCH_INLINED { cells.put(0, j, least[j]); });
  }
};

/// Any rank among at most `Most` elements.
template <class Key, int Most>
struct Network {
  using Coding = Keys<Key>;
  static constexpr int run = 0;
  static constexpr int depth = 1;

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    using Value = typename Cells::Value;
    const auto all = sorted<Most>([&](int t) CRUNCH_INLINED -> Value {
      return t < pass.singles ? cells.get(read_only(&terms[t].offset), 0) : Value{} + Coding::largest;
    });
    Value wanted = all.at[0];
    CRUNCH_UNROLL
    for (int i = 1; i < Most; ++i) wanted = i == pass.rank ? all.at[i] : wanted;
    cells.put(0, 0, wanted);
  }
};

/// Any rank among any number of elements. It is the largest key that has at most `rank` elements below it,
/// which is found bit by bit.
template <class Key>
struct Bisection {
  using Coding = Keys<Key>;
  static constexpr int run = 0;
  static constexpr int depth = 4;

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    using Value = typename Cells::Value;
    Value found[Cells::depth];
    for_each_cell(cells, [&](int j) CRUNCH_INLINED { found[j] = Value{} + ~Coding::largest; });
    CRUNCH_ROLLED
    for (int place = Coding::bits - 1; place >= 0; --place) {
      const Key bit = Key{1} << place;
      Value below[Cells::depth]{};
      for (int t = 0; t < pass.singles; ++t) {
        const int offset = read_only(&terms[t].offset);
        for_each_cell(cells, [&](int j) CRUNCH_INLINED {
          below[j] = cells.get(offset, j) < (found[j] ^ bit) ? below[j] + 1 : below[j];
        });
      }
      for_each_cell(cells, [&](int j) CRUNCH_INLINED {
        found[j] = below[j] <= Key{pass.rank} ? found[j] ^ bit : found[j];
      });
    }
    for_each_cell(cells, [&](int j) CRUNCH_INLINED { cells.put(0, j, found[j]); });
  }
};

/// The medians of squares, down a column. Each row is sorted once, and merged once with its neighbour. Two
/// outputs have all rows but one in common, so those are merged once for both.
template <class Key, int Side, TileMethod Method>
struct SquareMedians {
  using Coding = Keys<Key>;
  static constexpr int run = run_of(Method);
  static constexpr int depth = 1;

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    using Value = typename Cells::Value;
    const int down = pass.step.value();
    const int across = read_only(&terms[1].offset);
    Sorted<Value, Side> rows[run + Side - 1];
    // The rows 2 i + 1 and 2 i + 2.
    Sorted<Value, 2 * Side> pairs[(run + Side - 2) / 2];
    CRUNCH_UNROLL
    for (int row = 0; row < run + Side - 1; ++row) {
      rows[row] = sorted<Side>([&](int i) CRUNCH_INLINED { return cells.get(row * down + i * across, 0); });
      if (row > 0 && row % 2 == 0) pairs[row / 2 - 1] = merged(rows[row - 1], rows[row]);
      if (row < Side || row % 2 == 0) continue;
      const int output = row - Side;
      const auto common = merged_pairs<Side / 2>(pairs + output / 2);
      cells.put(output * down, 0, ranked<Side * Side / 2>(common, rows[output]));
      cells.put((output + 1) * down, 0, ranked<Side * Side / 2>(common, rows[row]));
    }
  }

  template <int Count, class Pair>
  CRUNCH_INLINE static auto merged_pairs(const Pair* pairs) {
    if constexpr (Count == 1) {
      return pairs[0];
    } else {
      return merged(merged_pairs<Count - 1>(pairs), pairs[Count - 1]);
    }
  }
};

/// Calls `body(Method{})`, if `method` is one of the three that a direct plan may have.
template <class R, class Key, class Body>
void with_plain_method(TileMethod method, const Body& body) {
  if (method == TileMethod::sums) body(Sums<R>{});
  if (method == TileMethod::extremes) body(Extremes<Key>{});
  if (method == TileMethod::bisection) body(Bisection<Key>{});
}

/// The same for every method that a CPU and a GPU share.
template <class R, class Key, class Body>
void with_method(TileMethod method, const Body& body) {
  using enum TileMethod;
  with_plain_method<R, Key>(method, body);
  if (method == network_9) body(Network<Key, 9>{});
  if (method == network_32) body(Network<Key, 32>{});
  if (method == median_3x3) body(SquareMedians<Key, 3, median_3x3>{});
  if (method == median_5x5) body(SquareMedians<Key, 5, median_5x5>{});
  if constexpr (sizeof(Key) == 4) {
    if (method == median_7x7) body(SquareMedians<Key, 7, median_7x7>{});
  }
}

}  // namespace crunch::detail
