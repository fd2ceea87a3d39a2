#include "crunch/spectral/stft.hpp"

#include "crunch/spectral/detail/methods.hpp"
#include "crunch/team/profiling.hpp"

namespace crunch {
namespace {

/// The chirp leaves out a turn of each bin, and the kernel in scratch mixes pairs of real segments. Products
/// of bins show neither, but bins do.
template <class T>
SegmentTransformPointer<T> plan_true_bins(const SpectralOptions& options, const Machine& machine) {
  if (detail::may_fuse(options, machine)) {
    if (auto transform = detail::segments_in_registers<T>(options, machine)) return transform;
    if (auto transform = is_complex<T> ? detail::segments_in_scratch<T>(options, machine) : nullptr)
      return transform;
  }
  return detail::segments_in_memory<T>(options, 1, machine);
}

}  // namespace

template <class T>
Stft<T>::Stft(const SpectralOptions& options, const Machine& machine)
    : step_(options.step()), transform_(plan_true_bins<T>(options, machine)) {}

template <class T>
void Stft<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x,
                         const Strided<Bin>& out) const {
  const ProfilingRegion region("crunch::Stft");
  const Chains<T> chains{x.data, x.strides.back(), 1, out.shape.end()[-2]};
  transform_->run(space, chains, chain_axes(x, step_, chains, out.strides),
                  BinSink<Real<T>>{out.data, out.strides.back(), out.strides.end()[-2], 1});
}

template class Stft<f32>;
template class Stft<f64>;
template class Stft<c64>;
template class Stft<c128>;

}  // namespace crunch
