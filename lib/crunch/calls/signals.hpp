#pragma once

// Time is the last axis of a recording.

#include <optional>

#include "crunch/spectral/options.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// Those of `scipy.signal.welch`, with its defaults.
struct WelchArguments {
  Index segment = 256;
  /// Half a segment.
  std::optional<Index> overlap{};
  /// What each segment is padded to.
  std::optional<Index> length{};
  /// A weight for each sample of a segment. Hann's if there are none.
  std::vector<double> window{};
  double sample_rate = 1;
  Detrend detrend = Detrend::constant;
  PowerScale scale = PowerScale::density;
};

struct ResampleArguments {
  Index up = 1;
  Index down = 1;
};

namespace detail {

template <class T>
struct SignalCalls {
  using In = const Strided<const T>&;
  using Powers = const Strided<Real<T>>&;
  using Bins = const Strided<Complex<Real<T>>>&;

  static void psd(const ExecutionSpace& space, In x, Powers out, const WelchArguments& arguments);
  static void csd(const ExecutionSpace& space, In x, Bins out, const WelchArguments& arguments);
  static void spectrogram(const ExecutionSpace& space, In x, Powers out, const WelchArguments& arguments);
  /// `offset` is that of FilterOptions.
  static void filter(const ExecutionSpace& space, const char* call, In x, const Planes<const Real<T>>& taps,
                     const Strided<T>& y, const ResampleArguments& rate, Index offset);
};

}  // namespace detail

/// `scipy.signal.welch`. `out` is `[..., bins]`, and real recordings give one side of the spectrum.
template <KokkosView X, KokkosView Out>
void psd(const ExecutionSpace& space, const X& x, const Out& out, const WelchArguments& arguments = {}) {
  detail::SignalCalls<ElementOf<X>>::psd(space, detail::unviewed(x), strided(out), arguments);
}

/// `out(..., f, i, j) = scipy.signal.csd(x(..., i, :), x(..., j, :))[f]`.
template <KokkosView X, KokkosView Out>
void csd(const ExecutionSpace& space, const X& x, const Out& out, const WelchArguments& arguments = {}) {
  detail::SignalCalls<ElementOf<X>>::csd(space, detail::unviewed(x), strided(out), arguments);
}

/// The power of each segment, as `[..., segments, bins]`.
template <KokkosView X, KokkosView Out>
void spectrogram(const ExecutionSpace& space, const X& x, const Out& out,
                 const WelchArguments& arguments = {}) {
  detail::SignalCalls<ElementOf<X>>::spectrogram(space, detail::unviewed(x), strided(out), arguments);
}

/// `scipy.signal.lfilter(taps, 1, x)`. `taps` has one axis, and is real unless `x` is complex.
template <KokkosView X, KokkosView Taps, KokkosView Y>
void filter(const ExecutionSpace& space, const X& x, const Taps& taps, const Y& y) {
  using detail::unviewed;
  detail::SignalCalls<ElementOf<X>>::filter(space, "crunch::filter", unviewed(x), unviewed(taps), strided(y),
                                            {}, 0);
}

/// `scipy.signal.resample_poly(x, up, down, window=taps / up)`, for factors in lowest terms.
template <KokkosView X, KokkosView Taps, KokkosView Y>
void resample(const ExecutionSpace& space, const X& x, const Taps& taps, const Y& y,
              const ResampleArguments& rate) {
  using detail::unviewed;
  detail::SignalCalls<ElementOf<X>>::filter(space, "crunch::resample", unviewed(x), unviewed(taps),
                                            strided(y), rate, (static_cast<Index>(taps.size()) - 1) / 2);
}

}  // namespace crunch
