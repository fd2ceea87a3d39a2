#include "crunch/spectral/stft.hpp"

#include "crunch/spectral/detail/check_segments.hpp"
#include "crunch/spectral/detail/methods.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

/// A windowed transform along the first axis, if that is all it takes. One with work space would need it for
/// all segments at once.
template <class T>
std::optional<Fft<Real<T>>> plan_plain_lines(const SpectralOptions& options, const Machine& machine) {
  if (options.detrend != Detrend::none) return std::nullopt;
  const auto scaled = [own = options.with_lazy_window(), scale = std::optional<double>()](
                          Index first, std::span<double> weights) mutable {
    if (!scale) scale = own.amplitude_scale();
    own.lazy_window.read(first, weights);
    for (double& weight : weights) weight *= *scale;
  };
  const Index segment = options.segment();
  Fft<Real<T>> fft({segment, 1},
                   {.transform = is_complex<T> ? Transform::fft : Transform::rfft,
                    .axes = {0},
                    .lengths = {options.length},
                    .lazy_windows = {{segment, scaled}}},
                   machine);
  if (fft.bytes({segment, 2}) > fft.bytes({segment, 1})) return std::nullopt;
  return fft;
}

template <class T>
Strided<T> with_last_axis_first(Strided<T> array) {
  for (Shape* values : {&array.shape, &array.strides})
    std::rotate(values->begin(), values->end() - 1, values->end());
  return array;
}

/// The chirp leaves out a turn of each bin, and the kernel in scratch mixes pairs of real segments. Products
/// of bins show neither, but bins do.
template <class T>
SegmentTransformPointer<T> plan_true_bins(const SpectralOptions& options, const Machine& machine) {
  if (detail::may_fuse(options, machine)) {
    if (auto transform = detail::linked(detail::segments_in_registers<T>)(options, machine)) return transform;
    if (auto transform =
            is_complex<T> ? detail::linked(detail::segments_in_scratch<T>)(options, machine) : nullptr)
      return transform;
  }
  return detail::segments_in_memory<T>(options, 1, machine);
}

}  // namespace

template <class T>
Stft<T>::Stft(const SpectralOptions& options, const Machine& machine)
    : options_(options.with_lazy_window()),
      fft_(plan_plain_lines<T>(options, machine)),
      transform_(fft_ ? nullptr : plan_true_bins<T>(options, machine)) {}

template <class T>
Index Stft<T>::bytes(Index segments) const {
  return fft_ ? fft_->bytes({options_.segment(), segments}) : transform_->bytes(segments);
}

template <class T>
void Stft<T>::reserve(const ExecutionSpace& space, Index segments) {
  fft_ ? fft_->reserve(space, {options_.segment(), segments}) : transform_->reserve(space, segments);
}

template <class T>
void Stft<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x,
                         const Strided<Bin>& out) const {
  const ProfilingRegion region("crunch::Stft");
  detail::check_segments("crunch::Stft", options_, x, out);
  if (fft_) {
    Strided<const T> lines{x.data, out.shape, x.strides};
    lines.shape.back() = options_.segment();
    lines.strides.insert(lines.strides.end() - 1, options_.step() * x.strides.back());
    return (*fft_)(space, planes(with_last_axis_first(lines)), planes(with_last_axis_first(out)));
  }
  const Chains<T> chains{x.data, x.strides.back(), 1, out.shape.end()[-2]};
  transform_->run(space, chains, chain_axes(x, options_.step(), chains, out.strides),
                  BinSink<Real<T>>{out.data, out.strides.back(), out.strides.end()[-2], 1});
}

template class Stft<f32>;
template class Stft<f64>;
template class Stft<c64>;
template class Stft<c128>;

}  // namespace crunch
