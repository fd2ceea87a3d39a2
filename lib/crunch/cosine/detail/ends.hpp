#pragma once

// What the kernels before and after an Fft work on.

#include "crunch/cosine/detail/methods.hpp"

namespace crunch::detail {

/// The MirrorWeights of all pairs, as eight planes of reals. Neighbouring pairs then fill a pack or a sector.
template <class R>
struct WeightPlanes {
  static constexpr int count = sizeof(MirrorWeights<R>) / sizeof(R);

  R* data;
  Index pairs;

  /// `load(address)` gives a real, or a pack of them.
  template <class Load>
  [[nodiscard]] CRUNCH_INLINE auto at(int k, const Load& load) const {
    const auto plane = [&](int i) CRUNCH_INLINED { return load(data + i * pairs + k); };
    return MirrorWeights<decltype(plane(0))>{{{plane(0), plane(1)}, {plane(2), plane(3)}},
                                             {{plane(4), plane(5)}, {plane(6), plane(7)}}};
  }

  CRUNCH_INLINE void set(int k, const MirrorWeights<R>& weights) const {
    const Complex<R> all[] = {weights.low.own, weights.low.other, weights.high.own, weights.high.other};
    CRUNCH_UNROLL
    for (int i = 0; i < count; ++i) data[i * pairs + k] = i % 2 == 0 ? all[i / 2].re : all[i / 2].im;
  }
};

/// Either the samples or the values of y go to the points, or come from them. The points lie as the lines do.
template <class R>
struct CosineEnd {
  CosineLines<R> lines;
  Complex<R>* points;
  WeightPlanes<R> weights;
  bool is_before;

  [[nodiscard]] CRUNCH_INLINE bool moves_samples() const {
    return is_before != lines.makhoul.is_transposed();
  }
};

/// Moves as many of these samples or pairs of a contiguous line as fill SIMD packs, and returns which. The
/// length is even.
template <class R>
Tile<int> move_in_packs(const CosineEnd<R>& end, int line, Tile<int> places);

}  // namespace crunch::detail
