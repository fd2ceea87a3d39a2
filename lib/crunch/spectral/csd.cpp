#include "crunch/spectral/csd.hpp"

namespace crunch {

template <class T>
Csd<T>::Csd(const SpectralOptions& options, Index channels, const Machine& machine)
    : options_(options),
      channels_(channels),
      bins_(options.bins(is_complex<T>)),
      block_(csd_block_segments(options, channels)),
      spectra_bytes_(Index{machine.vectorised ? 4 : 512} << 20),
      transform_(plan_segments<T>(options, 1, machine)),
      gram_({.rows = options.segments(),
             .columns = channels,
             .alpha = {1 / static_cast<double>(options.segments()), 0},
             .block_rows = block_},
            machine) {}

template <class T>
Index Csd<T>::run_of(Index items, Index segments_per_step) const {
  const Index block_bytes = std::max<Index>(1, items * channels_) * bins_ * block_ * Index{sizeof(Bin)};
  return std::min(segments_per_step, std::max<Index>(1, spectra_bytes_ / block_bytes) * block_);
}

template <class T>
Index Csd<T>::bytes(Index items, Index segments_per_step) const {
  const Index run = run_of(items, segments_per_step);
  const Index spectra = items * run * channels_;
  return transform_->bytes(spectra) + spectra * bins_ * Index{sizeof(Bin)} + gram_.bytes(items * bins_, run);
}

template <class T>
void Csd<T>::reserve(const ExecutionSpace& space, Index items, Index segments_per_step) {
  run_ = run_of(items, segments_per_step);
  transform_->reserve(space, items * run_ * channels_);
  spectra_ = allocate<Bin>(space, "crunch::csd::spectra", items * run_ * channels_ * bins_);
  gram_.reserve(space, items * bins_, run_);
}

template <class T>
void Csd<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x, Index first_segment,
                        const Strided<Bin>& out) const {
  if (element_count(out.shape) == 0) return;
  if (run_ == 0) throw std::logic_error("reserve must come first");
  const Index segments = options_.segments_in(x.shape.back());
  const Index segment_stride = options_.step() * x.strides.back();
  for (Index first = 0; first < segments; first += run_) {
    const Chains<T> chains{x.data + first * segment_stride, x.strides.back(), 1,
                           std::min(run_, segments - first)};
    // For each frequency a matrix of segments by channels. Channels are neighbours, in memory and in a team.
    Shape shape = out.shape;
    shape.end()[-2] = chains.segments;
    const Strided<Bin> spectra = dense(spectra_.data(), shape);
    const auto without_bins = [](Shape axes) {
      axes.erase(axes.end() - 3);
      return axes;
    };
    Shape in_strides = x.transposed().strides;
    in_strides.end()[-2] = segment_stride;
    const BatchAxes<3> axes(without_bins(shape),
                            {in_strides, without_bins(spectra.strides), Shape(shape.size(), 0)});
    transform_->run(space, chains, axes, BinSink<Real<T>>{spectra.data, spectra.strides.end()[-3]});
    gram_(space, spectra.as_const(), first_segment + first, {}, out);
  }
}

template class Csd<f32>;
template class Csd<f64>;
template class Csd<c64>;
template class Csd<c128>;

}  // namespace crunch
