#pragma once

// A GPU's team turns the bins of its lines into the values of y, or those into bins. The pairs between the
// first and the middle one take a loop without tests.

#include "crunch/cosine/gpu/team_lines.hpp"

namespace crunch::detail {

template <class R>
CRUNCH_INLINE MirrorWeights<R> read_weights(const MirrorWeights<R>* weights) {
  using Part = Packet<R>;
  Part parts[sizeof(MirrorWeights<R>) / sizeof(Part)];
  CRUNCH_UNROLL
  for (unsigned i = 0; i < sizeof(parts) / sizeof(Part); ++i)
    parts[i] = read_only(reinterpret_cast<const Part*>(weights) + i);
  MirrorWeights<R> result;
  memcpy(&result, parts, sizeof(parts));
  return result;
}

/// The values of y in global memory.
template <class R, class Element>
struct ValuesInMemory {
  const TeamLines<R>& own;
  Element* array;

  [[nodiscard]] CRUNCH_INLINE Element* of(int line) const {
    return array + own.start(line) + own.lines.first_bin();
  }
  [[nodiscard]] CRUNCH_INLINE Index stride() const { return own.lines.bin_stride(); }
};

/// A copy of them in scratch.
template <class R>
struct ValuesInScratch {
  const TeamLines<R>& own;
  R* array;

  [[nodiscard]] CRUNCH_INLINE R* of(int line) const {
    return array + line * 4 * own.layout.staged_quads() + static_cast<int>(own.lines.first_bin());
  }
  [[nodiscard]] CRUNCH_INLINE int stride() const { return own.lines.bin_stride(); }
};

/// The bins k and m - k, and the values k, n - k, m - k and m + k. An odd length lacks the last two.
template <class R, class Element>
struct PairPlaces {
  int k;
  Complex<R>& low;
  Complex<R>& high;
  Element* values[4];
};

template <class R, class Values, class Body>
CRUNCH_INLINE void for_each_inner_pair(const Worker& lane, const TeamLines<R>& own, const Values& values,
                                       const Body& body) {
  const LaneGrid& grid = own.layout.pairs;
  const int n = own.lines.makhoul.length();
  const int m = own.lines.makhoul.points();
  const auto [first_line, index] = grid(lane);
  const int first = index == 0 ? grid.along : index;
  const auto stride = values.stride();
  const auto half = n / 2 * stride;
  CRUNCH_ROLLED
  for (int line = first_line; line < own.count; line += grid.across) {
    Complex<R>* const bins = own.points(line);
    auto* const y = values.of(line);
    auto up = first * stride;
    CRUNCH_ROLLED
    for (int k = first; 2 * k < m; k += grid.along, up += grid.along * stride) {
      body(PairPlaces<R, std::remove_reference_t<decltype(*y)>>{
          k, bins[k], bins[m - k], {y + up, y + (n * stride - up), y + (half - up), y + (half + up)}});
    }
  }
}

/// Calls `body(line, k)` for the bins that are their own mirrors. The last lanes take them.
template <class R, class Body>
CRUNCH_INLINE void for_each_lone_bin(const Worker& lane, const TeamLines<R>& own, const Body& body) {
  const int m = own.lines.makhoul.points();
  for_each_index({lane.count - 1 - lane.rank, lane.count}, own.count * (2 - m % 2),
                 [&](int i) CRUNCH_INLINED {
                   const bool is_middle = i >= own.count;
                   body(is_middle ? i - own.count : i, is_middle ? m / 2 : 0);
                 });
}

template <class R, class Values>
CRUNCH_INLINE void bins_to_values(const Worker& lane, const TeamLines<R>& own,
                                  const MirrorWeights<R>* weights, const Values& values) {
  const Makhoul& makhoul = own.lines.makhoul;
  for_each_inner_pair(lane, own, values, [&](const PairPlaces<R, R>& pair) CRUNCH_INLINED {
    const MirrorWeights<R> map = read_weights(weights + pair.k);
    const MirrorPair<R> bins{pair.low, pair.high};
    const Complex<R> low = map.low(bins.low, bins.high);
    const Complex<R> high = map.high(bins.high, bins.low);
    *pair.values[0] = low.re;
    *pair.values[1] = -low.im;
    if (makhoul.is_paired()) *pair.values[2] = high.re;
    if (makhoul.is_paired()) *pair.values[3] = -high.im;
  });
  for_each_lone_bin(lane, own, [&](int line, int k) CRUNCH_INLINED {
    R* const y = values.of(line);
    makhoul.from_bins(k, read_weights(weights + k), own.points(line), 1,
                      [&](int i, R value) CRUNCH_INLINED { y[i * values.stride()] = value; });
  });
}

/// `values_at(pair)` gives the four values of an inner pair.
template <class R, class Values, class ValuesAt>
CRUNCH_INLINE void inner_values_to_bins(const Worker& lane, const TeamLines<R>& own,
                                        const MirrorWeights<R>* weights, const Values& values,
                                        const ValuesAt& values_at) {
  for_each_inner_pair(lane, own, values, [&](const auto& pair) CRUNCH_INLINED {
    const MirrorWeights<R> map = read_weights(weights + pair.k);
    const MirrorPair<R> y = values_at(pair);
    pair.high = map.low(conj(y.low), conj(y.high));
    pair.low = map.high(conj(y.high), conj(y.low));
  });
}

template <class R, class Values>
CRUNCH_INLINE void lone_values_to_bins(const Worker& lane, const TeamLines<R>& own,
                                       const MirrorWeights<R>* weights, const Values& values) {
  for_each_lone_bin(lane, own, [&](int line, int k) CRUNCH_INLINED {
    const R* const y = values.of(line);
    const auto get = [&](int i) CRUNCH_INLINED { return y[i * values.stride()]; };
    own.lines.makhoul.to_bins(k, read_weights(weights + k), own.lines.makhoul.values_of(k, get),
                              own.points(line), 1);
  });
}

/// Each value first goes to the place of a bin that it makes, so that all loads are in flight together.
template <class R>
CRUNCH_INLINE void load_values(const Worker& lane, const TeamLines<R>& own, const MirrorWeights<R>* weights) {
  const ValuesInMemory<R, const R> values{own, own.lines.in};
  const bool is_paired = own.lines.makhoul.is_paired();
  for_each_inner_pair(lane, own, values, [&](const PairPlaces<R, const R>& pair) CRUNCH_INLINED {
    copy_async(&pair.low.re, pair.values[0]);
    copy_async(&pair.low.im, pair.values[1]);
    if (is_paired) copy_async(&pair.high.re, pair.values[2]);
    if (is_paired) copy_async(&pair.high.im, pair.values[3]);
  });
  lone_values_to_bins(lane, own, weights, values);
  await_copies();
  inner_values_to_bins(lane, own, weights, values, [&](const PairPlaces<R, const R>& pair) CRUNCH_INLINED {
    return MirrorPair<R>{pair.low, is_paired ? pair.high : Complex<R>{}};
  });
}

/// Calls `body(in_scratch, in_memory)` with the numbers of each packet of the team's values.
template <class R, class Body>
CRUNCH_INLINE void for_each_staged_packet(const Worker& lane, const TeamLines<R>& own, const Body& body) {
  constexpr int parts = Quad<R>::size / Packet<R>::size;
  const int gap = (own.layout.staged_quads() - own.layout.quads.value()) * parts;
  for_each_index(lane, own.quad_count() * parts, [&](int i) CRUNCH_INLINED {
    body(i + own.layout.quads.divide(i / parts).quotient * gap, i);
  });
}

template <class R>
CRUNCH_INLINE void load_staged_values(const Lanes& lanes, const TeamLines<R>& own,
                                      const MirrorWeights<R>* weights, R* staged) {
  lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
    const auto* const from = reinterpret_cast<const Packet<R>*>(own.lines.in + own.start(0));
    for_each_staged_packet(lane, own, [&](int place, int i) CRUNCH_INLINED {
      copy_async(reinterpret_cast<Packet<R>*>(staged) + place, from + i);
    });
    await_copies();
  });
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    const ValuesInScratch<R> values{own, staged};
    inner_values_to_bins(lane, own, weights, values, [](const PairPlaces<R, R>& pair) CRUNCH_INLINED {
      return MirrorPair<R>{{*pair.values[0], *pair.values[1]}, {*pair.values[2], *pair.values[3]}};
    });
    lone_values_to_bins(lane, own, weights, values);
  });
}

template <class R>
CRUNCH_INLINE void store_staged_values(const Lanes& lanes, const TeamLines<R>& own,
                                       const MirrorWeights<R>* weights, R* staged) {
  lanes.phase([&](const Worker& lane)
                  CRUNCH_INLINED { bins_to_values(lane, own, weights, ValuesInScratch<R>{own, staged}); });
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    auto* const to = reinterpret_cast<Packet<R>*>(own.lines.out + own.start(0));
    for_each_staged_packet(lane, own, [&](int place, int i) CRUNCH_INLINED {
      to[i] = reinterpret_cast<const Packet<R>*>(staged)[place];
    });
  });
}

}  // namespace crunch::detail
