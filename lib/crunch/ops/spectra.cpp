#include "crunch/ops/spectra.hpp"

#include "crunch/spectral/csd.hpp"
#include "crunch/spectral/psd.hpp"
#include "crunch/spectral/spectrogram.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

struct Spectra {
  Recording recording;
  Items out;
  stream::Layout layout;
};

/// For the spectra that sum over segments. `Sums` takes samples of type `T`, and gives values of type `Out`.
template <class Sums, class T, class Out>
class AveragingKernel : public stream::Kernel {
 public:
  template <class... Extents>
  explicit AveragingKernel(const Spectra& job, Extents... extents)
      : job_(job), sums_(job.recording.options, extents...) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return sums_.bytes(stream::items_in(largest), largest.count.back());
  }

  void reserve(const stream::Queue& queue, const Region& largest) override {
    sums_.reserve(queue.space, stream::items_in(largest), largest.count.back());
  }

  void run(const stream::Queue& queue, const stream::Slab& slab) const override {
    sums_(queue.space, job_.recording.items.template view<const T>(slab.inputs[0], slab.region),
          slab.region.start.back(), job_.out.template view<Out>(slab.results[0], slab.region));
  }

  [[nodiscard]] std::span<std::byte> carry(Index items) const override { return sums_.carry(items); }
  [[nodiscard]] std::string describe() const override { return sums_.describe(); }

 private:
  const Spectra& job_;
  Sums sums_;
};

template <class T>
using PsdKernel = AveragingKernel<Psd<T>, T, Real<T>>;

template <class T>
class CsdKernel final : public AveragingKernel<Csd<T>, T, Complex<Real<T>>> {
 public:
  explicit CsdKernel(const Spectra& job)
      : AveragingKernel<Csd<T>, T, Complex<Real<T>>>(job, job.recording.items.extent(0)) {}
};

/// Each segment is an item of the grid, along its last batch axis.
template <class T>
class SpectrogramKernel final : public stream::Kernel {
 public:
  explicit SpectrogramKernel(const Spectra& job) : job_(job), spectrogram_(job.recording.options) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return spectrogram_.bytes(stream::items_in(largest));
  }

  void reserve(const stream::Queue& queue, const Region& largest) override {
    spectrogram_.reserve(queue.space, stream::items_in(largest));
  }

  void run(const stream::Queue& queue, const stream::Slab& slab) const override {
    const Region recordings = stream::batch_of(slab.region);
    spectrogram_(queue.space, job_.recording.items.template view<const T>(slab.inputs[0], recordings),
                 job_.out.template view<Real<T>>(slab.results[0], recordings));
  }

  [[nodiscard]] std::string describe() const override { return spectrogram_.describe(); }

 private:
  const Spectra& job_;
  Spectrogram<T> spectrogram_;
};

template <template <class> class Kernel>
class SpectraOperation final : public stream::Operation {
 public:
  /// `checked_axes` are those of `job.out` that one item of the grid has.
  SpectraOperation(Spectra job, std::vector<int> checked_axes)
      : job_(std::move(job)), checked_axes_(std::move(checked_axes)) {}

  [[nodiscard]] const stream::Layout& layout() const override { return job_.layout; }
  [[nodiscard]] std::string settings() const override { return job_.recording.settings(); }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    return kernel_for<Kernel>(job_.recording.type, job_);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    return job_.recording.verify(item, checked_axes_);
  }

 private:
  Spectra job_;
  std::vector<int> checked_axes_;
};

/// The job that sums the segments of each item of `recording`, `block` at a time.
Spectra averaged(const Recording& recording, Index block, const Items& out, Type type) {
  const Shape batch = recording.items.batch();
  return {recording,
          out,
          {.batch = batch,
           .reduction = {recording.options.segments(), block},
           .inputs = {recording.in_grid(static_cast<int>(batch.size()))},
           .results = {out.in_grid(batch, type)},
           .scales = {recording.frequencies(out.axes[0])}}};
}

}  // namespace

std::unique_ptr<stream::Operation> make_psd(const SpectraRequest& request, stream::Inputs& inputs) {
  const Recording recording(request, inputs);
  const Items out = recording.in_place_of_time({recording.bins()});
  return std::make_unique<SpectraOperation<PsdKernel>>(
      averaged(recording, psd_block_segments(recording.options), out, recording.type.real()), out.axes);
}

std::unique_ptr<stream::Operation> make_csd(const SpectraRequest& request, stream::Inputs& inputs) {
  Recording recording(request, inputs);
  recording.take_channels(request.channel_axis);
  const Index channels = recording.items.extent(0);
  const Items out = result_items(recording.items.batch(), {recording.bins(), channels, channels});
  return std::make_unique<SpectraOperation<CsdKernel>>(
      averaged(recording, csd_block_segments(recording.options, channels), out, recording.type.complex()),
      out.axes);
}

std::unique_ptr<stream::Operation> make_spectrogram(const SpectraRequest& request, stream::Inputs& inputs) {
  const Recording recording(request, inputs);
  const Items out = recording.in_place_of_time({recording.options.segments(), recording.bins()});
  const Shape recordings = recording.items.batch();
  const int segment_axis = static_cast<int>(recordings.size());
  stream::Layout layout{
      .batch = recordings,
      .inputs = {recording.in_grid(segment_axis)},
      .results = {out.in_grid(recordings, recording.type.real())},
      .scales = {recording.frequencies(out.axes[1]), recording.segment_centres(out.axes[0])}};
  layout.batch.push_back(recording.options.segments());
  layout.results[0].axes[out.axes[0]] = segment_axis;
  return std::make_unique<SpectraOperation<SpectrogramKernel>>(Spectra{recording, out, layout},
                                                               std::vector<int>{out.axes[1]});
}

}  // namespace crunch::ops
