#include "crunch/spectral/csd.hpp"

#include "crunch/core/error.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

template <class T>
Csd<T>::Csd(const SpectralOptions& options, Index channels, const Machine& machine)
    : options_(options.with_lazy_window()),
      channels_(channels),
      bins_(options.bins(is_complex<T>)),
      block_(csd_block_segments(options, channels)),
      spectra_bytes_(Index{machine.is_cpu ? 4 * machine.threads : 512} << 20),
      transform_(plan_segments<T>(options_, 1, machine)),
      traits_(transform_->traits()),
      rows_(options, traits_.bins_want_rows, machine),
      gram_({.rows = spectra_of(options.segments()),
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
  const Index spectra = items * spectra_of(run) * channels_;
  return rows_.bytes(items * channels_, run) + transform_->bytes(spectra) +
         spectra * pitch() * Index{sizeof(Bin)} + gram_.bytes(items * bins_, spectra_of(run));
}

template <class T>
void Csd<T>::reserve(const ExecutionSpace& space, Index items, Index segments_per_step) {
  run_ = run_of(items, segments_per_step);
  const Index spectra = items * spectra_of(run_) * channels_;
  rows_.reserve(space, items * channels_, run_);
  transform_->reserve(space, spectra);
  spectra_ = allocate<Bin>(space, "crunch::csd::spectra", spectra * pitch());
  gram_.reserve(space, items * bins_, spectra_of(run_));
}

template <class T>
auto Csd<T>::transform(const ExecutionSpace& space, const Strided<const T>& x) const -> Strided<const Bin> {
  const Chains<T> chains{x.data, x.strides.back(), traits_.segments_per_line,
                         options_.segments_in(x.shape.back())};
  const Index rows = spectra_of(chains.segments);
  Shape shape = batch_shape(x.shape, 2);
  shape.insert(shape.end(), {bins_, rows, channels_});
  // Gram reads a dense matrix fastest, but bears strides better than a transform that can't fill sectors.
  const Index bin_stride = traits_.bins_want_rows ? 1 : rows * channels_;
  const Index channel_stride = traits_.bins_want_rows ? pitch() : 1;
  const Index segment_stride = channels_ * channel_stride;
  Shape item_strides = dense_strides(batch_shape(x.shape, 2));
  for (Index& stride : item_strides) stride *= rows * channels_ * pitch();
  const auto strides = [&](std::initializer_list<Index> within_item) {
    Shape all = item_strides;
    all.insert(all.end(), within_item);
    return all;
  };

  const BatchAxes<3> axes =
      chain_axes(x, options_.step(), chains, strides({channel_stride, chains.length * segment_stride}),
                 traits_.bins_want_rows ? chain_input : chain_output);
  transform_->run(space, chains, axes, BinSink<Real<T>>{spectra_.data(), bin_stride, segment_stride});
  return {spectra_.data(), shape, strides({bin_stride, segment_stride, channel_stride})};
}

template <class T>
void Csd<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x, Index first_segment,
                        const Strided<Bin>& out) const {
  const ProfilingRegion region("crunch::Csd");
  const OperandCheck check("crunch::Csd", out.shape, 3);
  check("x", x, {channels_, check.extent(x.shape, 1)});
  check("out", out, {bins_, channels_, channels_});
  options_.require_step("crunch::Csd", x.shape, first_segment, block_);
  if (element_count(out.shape) == 0) return;
  require_reserved(run_ > 0);
  const Index segments = options_.segments_in(x.shape.back());
  for (Index first = 0; first < segments; first += run_) {
    const Strided<const T> samples = rows_(space, x, first, std::min(run_, segments - first));
    gram_(space, transform(space, samples), first_segment + first, {}, out);
  }
}

template class Csd<f32>;
template class Csd<f64>;
template class Csd<c64>;
template class Csd<c128>;

}  // namespace crunch
