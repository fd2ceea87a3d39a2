#pragma once

// A real line x of 2h points is read as h complex ones, z[j] = x[2j] + i x[2j + 1], whose transform Z is the
// paired spectrum. The transforms of the even and of the odd samples are Hermitian, which separates them:
//
//     2 E[k] = Z[k] + conj(Z[h - k])        2 O[k] = i (conj(Z[h - k]) - Z[k])
//     X[k] = E[k] + w^k O[k]                X[h - k] = conj(E[k] - w^k O[k]),  w = exp(-i pi / h)
//
// Each line is transformed alone: with two lines in one transform, a NaN or a huge value in one would spoil
// the other.

#include "crunch/core/divisor.hpp"
#include "crunch/fft/detail/team/butterfly.hpp"
#include "crunch/team/lanes.hpp"

namespace crunch {

template <class R>
struct MirrorPair {
  Complex<R> low;
  Complex<R> high;
};

/// Twice the bins k and h - k of the real transform, from those of the paired spectrum. `root` is
/// exp(-i pi k / h). `S` is `R`, or a pack of them.
template <class S, class R>
CRUNCH_INLINE MirrorPair<S> to_real_bins(int k, const MirrorPair<S>& bins, const Complex<R>& root) {
  const Complex<S> even = bins.low + conj(bins.high);
  const Complex<S> odd = detail::times_i(conj(bins.high) - bins.low) * root;
  MirrorPair<S> twice{even + odd, conj(even - odd)};
  // The conjugate of a zero would be -0, which turns the angle of a negative bin from pi to -pi.
  twice.low.im = k == 0 ? S{} : twice.low.im;
  twice.high.im = k == 0 ? S{} : twice.high.im;
  return twice;
}

/// Bin k of the paired spectrum, from the bins k and h - k of a real line.
template <class S, class R>
CRUNCH_INLINE Complex<S> to_paired_bin(int k, MirrorPair<S> bins, const Complex<R>& root) {
  // A real line has no imaginary part at zero frequency or at Nyquist.
  bins.low.im = k == 0 ? S{} : bins.low.im;
  bins.high.im = k == 0 ? S{} : bins.high.im;
  return bins.low + conj(bins.high) + detail::times_i(bins.low - conj(bins.high)) * conj(root);
}

template <class R>
struct RealPlan {
  RealPlan(int half, const Complex<R>* roots) : half(half), pairs(half / 2 + 1), roots(roots) {}

  int half;
  Divisor pairs;
  /// exp(-i pi k / half), for k below half.
  const Complex<R>* roots;
};

/// Finishes the real transforms of `count` lines, whose paired spectra lie at `paired_spectrum(t)`. It calls
/// `store(t)(k, 2 * bin)` once for each k from 0 to half. That may overwrite the spectra.
template <class R, class PairedSpectrum, class Store>
CRUNCH_INLINE void team_real_bins(const Lanes& lanes, const RealPlan<R>& plan, int count,
                                  const PairedSpectrum& paired_spectrum, const Store& store) {
  // A lane loads several pairs before it stores any, to have them in flight together.
  constexpr int depth = 3;
  const Tiling<int> rounds{.end = count * plan.pairs.value(), .size = depth * lanes.count()};
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    for_each_tile<Mapping::sequential>(lane, rounds, [&](const Tile<int>& round) CRUNCH_INLINED {
      MirrorPair<R> pairs[depth] = {};
      const auto for_each_pair = [&](const auto& body) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int i = 0; i < depth; ++i) {
          const int index = round.begin + i * lane.count + lane.rank;
          const Division place = plan.pairs.divide(index);
          if (index < round.end) body(place.quotient, place.remainder, pairs[i]);
        }
      };
      for_each_pair([&](int line, int k, MirrorPair<R>& pair) CRUNCH_INLINED {
        const Complex<R>* const spectrum = paired_spectrum(line);
        pair = {spectrum[k], spectrum[k == 0 ? 0 : plan.half - k]};
      });
      for_each_pair([&](int line, int k, const MirrorPair<R>& pair) CRUNCH_INLINED {
        const MirrorPair<R> bins = to_real_bins(k, pair, read_only(plan.roots + k));
        const auto output = store(line);
        output(k, bins.low);
        if (2 * k != plan.half) output(plan.half - k, bins.high);
      });
    });
  });
}

}  // namespace crunch
