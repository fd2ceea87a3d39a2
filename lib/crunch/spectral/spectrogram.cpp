#include "crunch/spectral/spectrogram.hpp"

#include "crunch/spectral/detail/check_segments.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class T>
Spectrogram<T>::Spectrogram(const SpectralOptions& options, const Machine& machine)
    : options_(options.with_lazy_window()), transform_(plan_segments<T>(options, 1, machine)) {}

template <class T>
void Spectrogram<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x,
                                const Strided<Real<T>>& out) const {
  const ProfilingRegion region("crunch::Spectrogram");
  detail::check_segments("crunch::Spectrogram", options_, x, out);
  const Chains<T> chains{x.data, x.strides.back(), 1, out.shape.end()[-2]};
  transform_->run(space, chains, chain_axes(x, options_.step(), chains, out.strides),
                  PowerSink<Real<T>>{nullptr, out.data, out.strides.back(), 1});
}

template class Spectrogram<f32>;
template class Spectrogram<f64>;
template class Spectrogram<c64>;
template class Spectrogram<c128>;

}  // namespace crunch
