#include "crunch/spectral/spectrogram.hpp"

#include "crunch/team/profiling.hpp"

namespace crunch {

template <class T>
Spectrogram<T>::Spectrogram(const SpectralOptions& options, const Machine& machine)
    : step_(options.step()), transform_(plan_segments<T>(options, 1, machine)) {}

template <class T>
void Spectrogram<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x,
                                const Strided<Real<T>>& out) const {
  const ProfilingRegion region("crunch::Spectrogram");
  const Chains<T> chains{x.data, x.strides.back(), 1, out.shape.end()[-2]};
  transform_->run(space, chains, chain_axes(x, step_, chains, out.strides),
                  PowerSink<Real<T>>{nullptr, out.data, out.strides.back(), 1});
}

template class Spectrogram<f32>;
template class Spectrogram<f64>;
template class Spectrogram<c64>;
template class Spectrogram<c128>;

}  // namespace crunch
