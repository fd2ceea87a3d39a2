#pragma once

// Makhoul's method ("A fast cosine transform in one and two dimensions", 1980). Put the even samples first,
// and the odd ones after them in reverse: v = x0 x2 x4 ... x5 x3 x1. With V the Fourier transform of v,
//
//     y[k] - i y[n - k] = 2 exp(-i pi k / (2 n)) V[k].
//
// If n is even, v is read as m = n / 2 complex points, as in fft/detail/team/real.hpp. Taking their bins
// apart and turning them is then one linear map from the bins k and m - k to four values of y. If n is odd,
// the m = n points are real, and the same two bins give two values.
//
// The transposed transform takes the transposed steps backwards. The transpose of a Fourier transform is its
// inverse, which is the forward one of the bins in reverse.

#include "crunch/core/packet.hpp"
#include "crunch/cosine/options.hpp"
#include "crunch/fft/detail/team/real.hpp"

namespace crunch::detail {

/// The map from a pair to a pair: each is `own * itself + other * conj(its mirror)`.
template <class R>
struct alignas(alignof(R) < 16 ? 16 : alignof(R)) MirrorWeights {
  struct Side {
    Complex<R> own;
    Complex<R> other;

    /// `S` is `R`, or a pack of them.
    template <class S>
    [[nodiscard]] CRUNCH_INLINE Complex<S> operator()(const Complex<S>& itself,
                                                      const Complex<S>& mirror) const {
      return mul_add(itself, Complex<S>{S(own.re), S(own.im)}, conj(mirror) * other);
    }
  };

  Side low;
  Side high;
};

/// The index arithmetic of one length.
class Makhoul {
 public:
  explicit Makhoul(const CosineOptions& options)
      : options_(options), length_(static_cast<int>(options.length)), is_paired_(length_ % 2 == 0) {}

  /// With real points, whatever the length. Only an odd length may be transposed.
  [[nodiscard]] Makhoul unpaired() const {
    Makhoul real = *this;
    real.is_paired_ = false;
    return real;
  }

  [[nodiscard]] CRUNCH_INLINE int length() const { return length_; }
  [[nodiscard]] CRUNCH_INLINE bool is_paired() const { return is_paired_; }
  [[nodiscard]] CRUNCH_INLINE bool is_transposed() const { return options_.is_transposed; }
  [[nodiscard]] CRUNCH_INLINE bool is_sine() const { return options_.is_sine; }
  [[nodiscard]] CRUNCH_INLINE int points() const { return is_paired() ? length_ / 2 : length_; }

  /// The bins up to the middle one, each of which has a mirror.
  [[nodiscard]] CRUNCH_INLINE int pairs() const { return points() / 2 + 1; }
  [[nodiscard]] CRUNCH_INLINE int mirror(int k) const { return k == 0 ? 0 : points() - k; }

  /// Where sample j lies among the reals of the points.
  [[nodiscard]] CRUNCH_INLINE int place(int j) const {
    return (j % 2 == 0 ? j / 2 : length_ - 1 - j / 2) * (is_paired() ? 1 : 2);
  }

  /// `root(k)` is exp(-2 pi i k / (4 n)), in at least double precision.
  template <class R, class Root>
  [[nodiscard]] CRUNCH_INLINE MirrorWeights<R> weights(int k, const Root& root) const {
    const auto sum = [&](Index first, int sign, Index second, double scale) CRUNCH_INLINED {
      const auto a = root(first);
      const auto b = root(is_paired() ? second : 0);
      if (!is_paired()) sign = 0;
      return Complex<R>{static_cast<R>((a.re + sign * b.re) * scale),
                        static_cast<R>((a.im + sign * b.im) * scale)};
    };
    const Index n = length_;
    const double low_scale = options_.scale * (k == 0 ? options_.first_scale : 1);
    const double high_scale = is_paired() ? options_.scale : 0;
    const Complex<R> p = sum(k, 1, n + 5 * Index{k}, low_scale);
    const Complex<R> q = sum(k, -1, n + 5 * Index{k}, low_scale);
    const Complex<R> r = sum(n / 2 - k, -1, 3 * n / 2 - 5 * Index{k}, high_scale);
    const Complex<R> s = sum(n / 2 - k, 1, 3 * n / 2 - 5 * Index{k}, high_scale);
    if (is_transposed()) return {{conj(p), s}, {conj(r), q}};
    return {{p, q}, {r, s}};
  }

  /// Calls `put(index, y)` for the values that the bin k and its mirror give.
  template <class R, class S, class Put>
  CRUNCH_INLINE void from_bins(int k, const MirrorWeights<R>& weights, const Complex<S>* bins, Index stride,
                               const Put& put) const {
    const MirrorPair<S> pair{bins[k * stride], bins[mirror(k) * stride]};
    const Complex<S> low = weights.low(pair.low, pair.high);
    const Complex<S> high = weights.high(pair.high, pair.low);
    put(k, low.re);
    if (k > 0) put(length_ - k, -low.im);
    if (has_high(k)) put(points() - k, high.re);
    if (has_high(k) && k > 0) put(points() + k, -high.im);
  }

  /// The two halves of the transposed step, so that a caller can have several reads in flight.
  template <class Get>
  [[nodiscard]] CRUNCH_INLINE auto values_of(int k, const Get& get) const {
    using S = decltype(get(0));
    const MirrorPair<S> values{
        {get(k), k > 0 ? get(length_ - k) : S{}},
        {has_high(k) ? get(points() - k) : S{}, has_high(k) && k > 0 ? get(points() + k) : S{}}};
    return values;
  }

  template <class R, class S>
  CRUNCH_INLINE void to_bins(int k, const MirrorWeights<R>& weights, const MirrorPair<S>& values,
                             Complex<S>* bins, Index stride) const {
    const Complex<S> low = weights.low(conj(values.low), conj(values.high));
    const Complex<S> high = weights.high(conj(values.high), conj(values.low));
    bins[mirror(k) * stride] = low;
    bins[k * stride] = mirror(k) == k ? low + high : high;
  }

 private:
  [[nodiscard]] CRUNCH_INLINE bool has_high(int k) const { return is_paired() && 4 * k != length_; }

  CosineOptions options_;
  int length_;
  bool is_paired_;
};

}  // namespace crunch::detail
