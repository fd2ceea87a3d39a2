#pragma once

#include "crunch/fft/options.hpp"
#include "crunch/team/views.hpp"

namespace crunch {
namespace detail {

template <class R>
void call_transform(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
                    FftOptions options);

template <KokkosView In, KokkosView Out>
void call_transform(const ExecutionSpace& space, const In& in, const Out& out, FftOptions options,
                    Transform transform) {
  options.transform = transform;
  call_transform(space, planes(strided(in)).as_const(), planes(strided(out)), std::move(options));
}

}  // namespace detail

/// `numpy.fft.fftn`, or whichever `options.transform` names. Axes may be negative, and the last is the
/// default. `out` may be `in`; otherwise they don't overlap.
template <KokkosView In, KokkosView Out>
void fft(const ExecutionSpace& space, const In& in, const Out& out, const FftOptions& options = {}) {
  detail::call_transform(space, in, out, options, options.transform);
}

template <KokkosView In, KokkosView Out>
void ifft(const ExecutionSpace& space, const In& in, const Out& out, const FftOptions& options = {}) {
  detail::call_transform(space, in, out, options, Transform::ifft);
}

template <KokkosView In, KokkosView Out>
void rfft(const ExecutionSpace& space, const In& in, const Out& out, const FftOptions& options = {}) {
  detail::call_transform(space, in, out, options, Transform::rfft);
}

/// Without `options.lengths`, `out` tells whether the real length is even or odd.
template <KokkosView In, KokkosView Out>
void irfft(const ExecutionSpace& space, const In& in, const Out& out, const FftOptions& options = {}) {
  detail::call_transform(space, in, out, options, Transform::irfft);
}

}  // namespace crunch
