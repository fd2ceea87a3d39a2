#pragma once

// Two successive real segments a and b are transformed as z = a + ib. Their summed products don't need
// A and B: conj(A[k]) A'[k] + conj(B[k]) B'[k] is the mean of conj(Z[k]) Z'[k] and Z[-k] conj(Z'[-k]).

#include "crunch/spectral/detail/methods.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch::detail {

/// What a line of the transform reads in one turn: a complex segment, or two real ones.
template <class R>
struct SegmentPair {
  const R* re;
  const R* im;
  Complex<R> pivot;
  /// Zero for a part that has no segment, and repeats an earlier one.
  Complex<R> gain;

  [[nodiscard]] CRUNCH_INLINE Complex<R> operator[](Index at) const {
    return Complex<R>{read_only(re + at), read_only(im + at)} - pivot;
  }

  [[nodiscard]] CRUNCH_INLINE Complex<R> weigh(const Complex<R>& value, R weight) const {
    return {value.re * (gain.re * weight), value.im * (gain.im * weight)};
  }
};

/// Chains of real or complex samples, counted in reals, so that one kernel serves both.
template <class R>
struct PairedChains : Chains<R> {
  template <class T>
  explicit PairedChains(const Chains<T>& chains)
      : Chains<R>{reinterpret_cast<const R*>(chains.samples), chains.stride * (is_complex<T> ? 2 : 1),
                  chains.length, chains.segments},
        complex(is_complex<T>) {}

  bool complex;

  [[nodiscard]] CRUNCH_INLINE int per_turn() const { return complex ? 1 : 2; }

  /// For the turn that begins with segment `s` of a chain.
  [[nodiscard]] CRUNCH_INLINE SegmentPair<R> pair(const Segmenting<R>& segmenting, const ChainAt& chain,
                                                  int s) const {
    const int last = this->length_at(chain) - 1;
    const auto start = [&](int segment) CRUNCH_INLINED {
      return this->samples + chain[chain_input] * (complex ? 2 : 1) +
             std::min(segment, last) * segmenting.step * this->stride;
    };
    const int second = complex ? s : s + 1;
    const R* const re = start(s);
    const R* const im = start(second) + (complex ? 1 : 0);
    return {re,
            im,
            {segmenting.pivot(re), segmenting.pivot(im)},
            {s <= last ? R{1} : R{0}, second <= last ? R{1} : R{0}}};
  }

  /// Hands bin `k` of a line to the sink, as the bins of its segments or as bins with the same products.
  CRUNCH_INLINE void keep(const BinSink<R>& sink, Index offset, int k, int length,
                          const Complex<R>& bin) const {
    const int mirror = k == 0 ? 0 : length - k;
    if (!complex && k == mirror) {
      sink(offset, k, {bin.re, 0}, false);
      sink(offset + sink.segment_stride, k, {bin.im, 0}, false);
    } else {
      const bool second = !complex && k > mirror;
      sink(offset + (second ? sink.segment_stride : 0), second ? mirror : k, second ? conj(bin) : bin, false);
    }
  }

  /// The power of the segments in bin `k`, from that of the lines in all their `length` bins.
  [[nodiscard]] CRUNCH_INLINE R power(const R* sums, int k, int length) const {
    return complex || k == 0 ? sums[k] : R{0.5} * sums[k] + R{0.5} * sums[length - k];
  }
};

}  // namespace crunch::detail
