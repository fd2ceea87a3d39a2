#pragma once

// One team's tile of a product, on tensor cores and in double whatever the type of the factors. While a
// stage of terms is multiplied from scratch, the next is on its way into registers.

#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::tall {

/// The rows of a tile's left factor, or the columns of its right one. Those from `count` on are zero.
template <class T>
struct Lines {
  const T* data;
  Index line_stride;
  Index term_stride;
  int count;
  bool is_conjugated = false;
};

/// `W` is f64 or c128.
template <class W>
class TileProduct {
 public:
  static constexpr int side = 64;
  static constexpr int lanes = 256;
  /// Of the part that a warp computes.
  static constexpr int warp_rows = 32;
  static constexpr int warp_columns = 16;
  static constexpr int depth = 256 / sizeof(W);
  static constexpr int stage_elements = side * (depth + 4);
  static constexpr int scratch_bytes = 2 * stage_elements * sizeof(W);

  /// Calls `store(i, j, sum)` for each element. The warp whose part begins at (i, j) may stop after
  /// `needed(i, j)` of the `terms`, and stores nothing if that is negative. For each stage, the lanes also
  /// call `spare(lane, right)`, where `right(j, k)` is one of the `depth` terms of column j.
  template <class Left, class Right, class Needed, class Store, class Spare>
  CRUNCH_INLINE static void run(const Lanes& team, Scratch scratch, const Lines<Left>& left,
                                const Lines<Right>& right, int terms, const Needed& needed,
                                const Store& store, const Spare& spare) {
    Stage<Left> rows(left, terms, scratch[Slot<W>{}]);
    Stage<Right> columns(right, terms, scratch[Slot<W>{}] + stage_elements);
    WarpPrivate<Sums, lanes> sums;
    team.each([&](const Worker& lane) CRUNCH_INLINED { rows.fetch(lane, 0), columns.fetch(lane, 0); });
    CRUNCH_ROLLED
    for (int first = 0; first < terms; first += depth) {
      team.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
        rows.put(lane), columns.put(lane);
        if (first + depth < terms) rows.fetch(lane, first + depth), columns.fetch(lane, first + depth);
      });
      for_each_warp(team, [&](const Warp& warp) CRUNCH_INLINED {
        const int left_over = needed(top_of(warp), begin_of(warp)) - first;
        // Further unrolling of complex terms would spill the stage that is on its way.
        constexpr int unrolled = is_complex<W> ? 4 : 16;
        CRUNCH_ROLLED
        for (int k = 0; k < std::min(left_over, int{depth}); k += unrolled) {
          CRUNCH_UNROLL
          for (int next = 0; next < unrolled; next += 4) sums[warp].add(warp, rows, columns, k + next);
        }
      });
      team.phase([&](const Worker& lane) CRUNCH_INLINED { spare(lane, columns); });
    }
    for_each_warp(team, [&](const Warp& warp) CRUNCH_INLINED {
      if (needed(top_of(warp), begin_of(warp)) >= 0) sums[warp].for_each(warp, store);
    });
  }

 private:
  CRUNCH_INLINE static int top_of(const Warp& warp) { return warp.rank / 4 * warp_rows; }
  /// The warps w and w + 4 share a tensor core. One gets a short sum of a triangle, and one a long one.
  CRUNCH_INLINE static int begin_of(const Warp& warp) {
    return (warp.rank < 4 ? warp.rank : 7 - warp.rank) * warp_columns;
  }

  /// A factor lies in scratch as it does in memory, with a pitch that spreads a fragment over the banks.
  template <class T>
  class Stage {
   public:
    CRUNCH_INLINE Stage(const Lines<T>& from, int terms, W* staged)
        : from_(from),
          terms_(terms),
          staged_(staged),
          by_terms_(std::abs(from.term_stride) < std::abs(from.line_stride)),
          line_step_(by_terms_ ? depth + 4 : 1),
          term_step_(by_terms_ ? 1 : side + sector_bytes / int{sizeof(W)}) {}

    CRUNCH_INLINE void fetch(const Worker& lane, int first) {
      const Place own = place_of(lane);
      const T* element = from_.data + own.line * from_.line_stride + (first + own.term) * from_.term_stride;
      const Index step = by_terms_ ? lanes / depth * from_.line_stride : lanes / side * from_.term_stride;
      const int lines_left = from_.count - own.line;
      const int terms_left = terms_ - first - own.term;
      const int count = lines_left <= 0 || terms_left <= 0 ? 0
                        : by_terms_                        ? ceil_div(lines_left, lanes / depth)
                                                           : ceil_div(terms_left, lanes / side);
      CRUNCH_UNROLL
      for (int e = 0; e < share; ++e) coming_[lane][e] = e < count ? element[e * step] : T{};
    }

    CRUNCH_INLINE void put(const Worker& lane) {
      const Place own = place_of(lane);
      W* const first = staged_ + own.line * line_step_ + own.term * term_step_;
      const int step = by_terms_ ? lanes / depth * line_step_ : lanes / side * term_step_;
      CRUNCH_UNROLL
      for (int e = 0; e < share; ++e) {
        T element = coming_[lane][e];
        if constexpr (is_complex<T>) element.im = negated_if(from_.is_conjugated, element.im);
        first[e * step] = scalar_cast<W>(element);
      }
    }

    CRUNCH_INLINE W operator()(int line, int term) const {
      return staged_[line * line_step_ + term * term_step_];
    }

    [[nodiscard]] CRUNCH_INLINE TensorFactor<W> fragment(const Warp& warp, int line, int term) const {
      TensorFactor<W> factor;
      warp.each([&](FragmentPlace place)
                    CRUNCH_INLINED { factor.set(place, (*this)(line + place.line, term + place.term)); });
      return factor;
    }

   private:
    static constexpr int share = side * depth / lanes;
    using Place = FragmentPlace;

    [[nodiscard]] CRUNCH_INLINE Place place_of(const Worker& lane) const {
      return by_terms_ ? Place{lane.rank / depth, lane.rank % depth}
                       : Place{lane.rank % side, lane.rank / side};
    }

    Lines<T> from_;
    int terms_;
    W* staged_;
    bool by_terms_;
    int line_step_;
    int term_step_;
    Private<T[share], lanes> coming_;
  };

  struct Sums {
    TensorProduct<W> parts[2][2];

    template <class Rows, class Columns>
    CRUNCH_INLINE void add(const Warp& warp, const Rows& rows, const Columns& columns, int k) {
      const TensorFactor<W> right[]{columns.fragment(warp, begin_of(warp), k),
                                    columns.fragment(warp, begin_of(warp) + 8, k)};
      CRUNCH_UNROLL
      for (int i = 0; i < 2; ++i) {
        const TensorFactor<W> upper = rows.fragment(warp, top_of(warp) + 16 * i, k);
        const TensorFactor<W> lower = rows.fragment(warp, top_of(warp) + 16 * i + 8, k);
        parts[i][0].add(warp, upper, lower, right[0]);
        parts[i][1].add(warp, upper, lower, right[1]);
      }
    }

    template <class Store>
    CRUNCH_INLINE void for_each(const Warp& warp, const Store& store) const {
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int e = 0; e < 16; ++e) {
          const int row = e / 4;
          const int column = e % 4;
          store(top_of(warp) + 8 * row + place.line,
                begin_of(warp) + 8 * (column / 2) + 2 * place.term + column % 2,
                parts[row / 2][column / 2](place, row % 2, column % 2));
        }
      });
    }
  };
};

}  // namespace crunch::tall
