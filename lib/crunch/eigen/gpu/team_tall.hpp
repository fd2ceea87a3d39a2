#pragma once

// A team's passes over a matrix of up to 32 columns in global memory. It lies by columns, and is filled up
// with rows of zeros, so a lane moves whole packets and checks no row. The order of a sum's terms is free,
// and so is that of a product's rows. So one packet serves as a lane's part of several fragments.

#include "crunch/core/divisor.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/eigen/gpu/team_square.hpp"

namespace crunch::eigen {

template <class T>
class TallMatrix {
 public:
  using W = Wide<T>;
  using Rows = Packet<T>;
  static constexpr int packet = Rows::size;

  Rows* data;
  /// Of a column, a multiple of 8.
  int packets;
  int columns;
  /// The columns again, and the lanes of the team that share one.
  const Divisor& across;
  const Divisor& down;

  CRUNCH_INLINE Rows& operator()(int i, int j) const { return data[j * packets + i]; }

  [[nodiscard]] CRUNCH_INLINE T* column(int j) const { return reinterpret_cast<T*>(data + j * packets); }

  /// A lane's packets: each `step`-th of a column, from `first` on.
  struct Share {
    int column;
    int first;
    int step;
  };

  /// Calls `body(share)` for the lanes that have one, and waits for all. Neighbours lie along a row, or
  /// `along_column`.
  template <class Body>
  CRUNCH_INLINE void for_each_share(const Lanes& lanes, bool along_column, const Body& body) const {
    lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
      const auto [slow, fast] = along_column ? down.divide(lane.rank) : across.divide(lane.rank);
      if (lane.rank < down.value() * columns)
        body(Share{along_column ? slow : fast, along_column ? fast : slow, down.value()});
    });
  }

  /// Calls `body(i, fetch(i))` for the packets of a share, with several on their way.
  template <class Fetch, class Body>
  CRUNCH_INLINE void for_each(const Share& share, const Fetch& fetch, const Body& body) const {
    constexpr int few = 4;
    CRUNCH_ROLLED
    for (int first = share.first; first < packets; first += few * share.step) {
      Rows fetched[few];
      CRUNCH_UNROLL
      for (int e = 0; e < few; ++e)
        fetched[e] = first + e * share.step < packets ? fetch(first + e * share.step) : Rows{};
      CRUNCH_UNROLL
      for (int e = 0; e < few; ++e) {
        if (first + e * share.step < packets) body(first + e * share.step, fetched[e]);
      }
    }
  }

  /// The same with its own packets.
  template <class Body>
  CRUNCH_INLINE void for_each(const Share& share, const Body& body) const {
    const auto own = [&](int i) CRUNCH_INLINED { return (*this)(i, share.column); };
    for_each(share, own, body);
  }

  /// Writes the Gram matrix. A warp sums one square of 16 over some of the rows.
  CRUNCH_INLINE void gram(const Lanes& lanes, const Square<W>& g) const {
    const int squares = columns > 16 ? 3 : 1;
    const int shares = columns > 16 ? lanes.count() / (3 * warp_lanes) : lanes.count() / warp_lanes;
    WarpPrivate<Fragment<W[8]>, max_team_lanes> totals;
    const auto top_of = [&](const Warp& warp) CRUNCH_INLINED { return warp.rank < 2 * shares ? 0 : 16; };
    const auto begin_of = [&](const Warp& warp) CRUNCH_INLINED { return warp.rank < shares ? 0 : 16; };
    const auto share_of = [&](const Warp& warp) CRUNCH_INLINED {
      return warp.rank - (top_of(warp) + begin_of(warp)) / 16 * shares;
    };
    for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
      if (warp.rank < shares * squares)
        sum_square(warp, top_of(warp), begin_of(warp), {0, share_of(warp), shares}, totals[warp]);
    });
    CRUNCH_ROLLED
    for (int turn = 0; turn < shares; ++turn) {
      for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
        if (warp.rank >= shares * squares || share_of(warp) != turn) return;
        warp.each([&](FragmentPlace place) CRUNCH_INLINED {
          CRUNCH_UNROLL
          for (int e = 0; e < 8; ++e) {
            const int i = top_of(warp) + e / 2 % 2 * 8 + place.line;
            const int j = begin_of(warp) + e / 4 * 8 + 2 * place.term + e % 2;
            if (i > j || j >= g.side) continue;
            const W sum = j == columns ? W{}
                          : turn == 0  ? totals[warp][place][e]
                                       : g(i, j) + totals[warp][place][e];
            g(j, i) = conj(sum), g(i, j) = sum;
          }
        });
      });
      lanes.barrier();
    }
  }

  /// Multiplies it by `right` in place, and waits. A warp takes 8 runs of each column at a time.
  CRUNCH_INLINE void multiply(const Lanes& lanes, const Square<W>& right) const {
    for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int first = 8 * warp.rank; first < packets * (packet / Run::size); first += 8 * warp.count)
        multiply_rows(warp, first, right);
    });
    lanes.barrier();
  }

 private:
  /// The rows that a lane multiplies at once.
  using Run = Packet<T, is_complex<T> ? 1 : 2>;

  /// A column beyond the last repeats it.
  [[nodiscard]] CRUNCH_INLINE Rows nearest(int i, int j) const { return (*this)(i, min(j, columns - 1)); }

  /// The share counts runs of 8 packets. In double each is summed alone, or the errors of equal terms would
  /// add up.
  CRUNCH_INLINE void sum_square(const Warp& warp, int top, int begin, const Share& share,
                                Fragment<W[8]>& totals) const {
    constexpr bool is_double = std::is_same_v<T, W>;
    TensorProduct<W> sums[2];
    const auto each_total = [&](const auto& body) CRUNCH_INLINED {
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int e = 0; e < 8; ++e) body(totals[place][e], sums[e / 4](place, e / 2 % 2, e % 2));
      });
    };
    each_total([](W& total, const W& /*sum*/) CRUNCH_INLINED { total = W{}; });
    CRUNCH_ROLLED
    for (int first = 8 * share.first; first < packets; first += 8 * share.step) {
      CRUNCH_UNROLL
      for (int half = 0; half < 2; ++half) add_terms(warp, first + 4 * half, top, begin, sums);
      if constexpr (is_double) {
        each_total([](W& total, const W& sum) CRUNCH_INLINED { total = total + sum; });
        sums[0] = sums[1] = TensorProduct<W>{};
      }
    }
    if constexpr (!is_double) each_total([](W& total, const W& sum) CRUNCH_INLINED { total = sum; });
  }

  CRUNCH_INLINE void add_terms(const Warp& warp, int first, int top, int begin,
                               TensorProduct<W> (&sums)[2]) const {
    Fragment<Rows[4]> loaded;
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int k = 0; k < 4; ++k)
        loaded[place][k] = nearest(first + place.term, (k < 2 ? top : begin) + k % 2 * 8 + place.line);
    });
    CRUNCH_UNROLL
    for (int e = 0; e < packet; ++e) {
      TensorFactor<W> parts[4];
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int k = 0; k < 4; ++k) {
          const T element = loaded[place][k].values[e];
          parts[k].set(place, scalar_cast<W>(k < 2 ? conj(element) : element));
        }
      });
      sums[0].add(warp, parts[0], parts[1], parts[2]);
      if (begin + 8 < columns) sums[1].add(warp, parts[0], parts[1], parts[3]);
    }
  }

  /// It computes the transpose, whose lines are the new columns. `first` counts runs.
  CRUNCH_INLINE void multiply_rows(const Warp& warp, int first, const Square<W>& right) const {
    constexpr int steps = 8;
    const auto run = [&](int i, int j)
                         CRUNCH_INLINED { return reinterpret_cast<Run*>(column(j)) + first + i; };
    Fragment<Run[steps]> loaded;
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int k = 0; k < steps; ++k)
        loaded[place][k] = 4 * k + place.term < columns ? *run(place.line, 4 * k + place.term) : Run{};
    });
    CRUNCH_ROLLED
    for (int begin = 0; begin < columns; begin += 16) {
      TensorProduct<W> sums[Run::size];
      CRUNCH_UNROLL
      for (int k = 0; k < steps; ++k) {
        if (4 * k >= columns) break;
        TensorFactor<W> parts[3];
        warp.each([&](FragmentPlace place) CRUNCH_INLINED {
          // What lies beyond `right` meets zeros, or gives columns that aren't stored.
          const int i = min(4 * k + place.term, columns - 1);
          parts[0].set(place, right(i, min(begin + place.line, columns - 1)));
          parts[1].set(place, right(i, min(begin + 8 + place.line, columns - 1)));
        });
        CRUNCH_UNROLL
        for (int e = 0; e < Run::size; ++e) {
          warp.each([&](FragmentPlace place)
                        CRUNCH_INLINED { parts[2].set(place, scalar_cast<W>(loaded[place][k].values[e])); });
          sums[e].add(warp, parts[0], parts[1], parts[2]);
        }
      }
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int part = 0; part < 4; ++part) {
          Run rows;
          CRUNCH_UNROLL
          for (int e = 0; e < Run::size; ++e)
            rows.values[e] = scalar_cast<T>(sums[e](place, part / 2, part % 2));
          if (const int j = begin + part / 2 * 8 + place.line; j < columns)
            *run(2 * place.term + part % 2, j) = rows;
        }
      });
    }
  }
};

}  // namespace crunch::eigen
