#include "engine/ops/signals/spectra.hpp"

#include "crunch/spectral/csd.hpp"
#include "crunch/spectral/psd.hpp"
#include "crunch/spectral/spectrogram.hpp"
#include "crunch/spectral/stft.hpp"
#include "engine/ops/launcher_kernel.hpp"

namespace crunch::ops {
namespace {

class SpectraNode : public graph::Node {
 public:
  [[nodiscard]] std::string settings() const override { return recording_.settings(); }

  /// A density is divided by the sample rate.
  [[nodiscard]] std::optional<double> product_scale() const override {
    return recording_.options.scale == PowerScale::density ? 1 / recording_.options.sample_rate : 1;
  }

 protected:
  SpectraNode(const Value& x, const SpectraSettings& settings, Messages& messages)
      : recording_(x, settings, messages) {}

  /// Sums the segments of each item of the recording, `block` at a time.
  void average(Index block, Type type) {
    const Shape batch = recording_.items.batch();
    grid_ = {.batch = batch,
             .sum = {recording_.options.segments(), block},
             .operands = {recording_.in_grid(static_cast<int>(batch.size()))},
             .results = {out_.in_grid(batch, type)},
             .scales = {recording_.frequencies(out_.axes[0])}};
  }

  [[nodiscard]] Items segments_last() const {
    Items out = recording_.in_place_of_time({recording_.bins()});
    out.axes.insert(out.axes.begin(), static_cast<int>(out.shape.size()));
    out.shape.push_back(recording_.options.segments());
    return out;
  }

  /// Makes each segment an item of the grid, along its last batch axis. `out_` is `[segments, bins]`.
  void keep_segments(Type type) {
    const Shape recordings = recording_.items.batch();
    const int segment_axis = static_cast<int>(recordings.size());
    grid_ = {.batch = recordings,
             .operands = {recording_.in_grid(segment_axis)},
             .results = {out_.in_grid(recordings, type)},
             .scales = {recording_.frequencies(out_.axes[1]), recording_.segment_centres(out_.axes[0])}};
    grid_.batch.push_back(recording_.options.segments());
    grid_.results[0].ties[out_.axes[0]].axis = segment_axis;
  }

  Recording recording_;
  Items out_;
};

class PsdNode final : public SpectraNode {
 public:
  PsdNode(const Value& x, const SpectraSettings& settings, Messages& messages)
      : SpectraNode(x, settings, messages) {
    out_ = recording_.in_place_of_time({recording_.bins()});
    average(psd_block_segments(recording_.options), x.type.real());
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Psd>(*this, recording_.type, ByItemsAndTerms{}, recording_.options);
  }

  template <class T>
  void launch(const Psd<T>& psd, const ExecutionSpace& space, const graph::Slab& slab) const {
    psd(space, recording_.items.view<const T>(slab.operands[0], slab.region), slab.region.start.back(),
        out_.view<Real<T>>(slab.results[0], slab.region));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return recording_.verify(item, out_.axes);
  }
};

class CsdNode final : public SpectraNode {
 public:
  CsdNode(const Value& x, const SpectraSettings& settings, Messages& messages)
      : SpectraNode(x, settings, messages) {
    recording_.take_channels(settings.channel_axis, messages);
    out_ = result_items(recording_.items.batch(), {recording_.bins(), channels(), channels()});
    average(csd_block_segments(recording_.options, channels()), x.type.complex());
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Csd>(*this, recording_.type, ByItemsAndTerms{}, recording_.options, channels());
  }

  template <class T>
  void launch(const Csd<T>& csd, const ExecutionSpace& space, const graph::Slab& slab) const {
    csd(space, recording_.items.view<const T>(slab.operands[0], slab.region), slab.region.start.back(),
        out_.view<Complex<Real<T>>>(slab.results[0], slab.region));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return recording_.verify(item, out_.axes);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    results[0][out_.axes[1]] = results[0][out_.axes[2]] = recording_.items.axis_among(operands[0], 0);
  }

 private:
  [[nodiscard]] Index channels() const { return recording_.items.extent(0); }
};

class SpectrogramNode final : public SpectraNode {
 public:
  SpectrogramNode(const Value& x, const SpectraSettings& settings, Messages& messages, bool has_segments_last)
      : SpectraNode(x, settings, messages) {
    out_ = has_segments_last
               ? segments_last()
               : recording_.in_place_of_time({recording_.options.segments(), recording_.bins()});
    keep_segments(x.type.real());
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Spectrogram>(*this, recording_.type, ByItems{}, recording_.options);
  }

  template <class T>
  void launch(const Spectrogram<T>& spectrogram, const ExecutionSpace& space, const graph::Slab& slab) const {
    const Region recordings = graph::batch_of(slab.region);
    spectrogram(space, recording_.items.view<const T>(slab.operands[0], recordings),
                out_.view<Real<T>>(slab.results[0], recordings));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return recording_.verify(item, {out_.axes[1]});
  }
};

class StftNode final : public SpectraNode {
 public:
  StftNode(const Value& x, const SpectraSettings& settings, Messages& messages)
      : SpectraNode(x, settings, messages) {
    out_ = recording_.in_place_of_time({recording_.options.segments(), recording_.bins()});
    keep_segments(x.type.complex());
  }

  [[nodiscard]] std::optional<double> product_scale() const override { return std::nullopt; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Stft>(*this, recording_.type, ByItems{}, recording_.options);
  }

  template <class T>
  void launch(const Stft<T>& stft, const ExecutionSpace& space, const graph::Slab& slab) const {
    const Region recordings = graph::batch_of(slab.region);
    stft(space, recording_.items.view<const T>(slab.operands[0], recordings),
         out_.view<Complex<Real<T>>>(slab.results[0], recordings));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return recording_.verify_bins(item);
  }
};

}  // namespace

NodePointer make_psd(const Value& x, const SpectraSettings& settings, Messages& messages) {
  return std::make_unique<PsdNode>(x, settings, messages);
}

NodePointer make_csd(const Value& x, const SpectraSettings& settings, Messages& messages) {
  return std::make_unique<CsdNode>(x, settings, messages);
}

NodePointer make_spectrogram(const Value& x, const SpectraSettings& settings, Messages& messages) {
  return std::make_unique<SpectrogramNode>(x, settings, messages, false);
}

NodePointer make_periodograms(const Value& x, const SpectraSettings& settings, Messages& messages) {
  return std::make_unique<SpectrogramNode>(x, settings, messages, true);
}

NodePointer make_stft(const Value& x, const SpectraSettings& settings, Messages& messages) {
  return std::make_unique<StftNode>(x, settings, messages);
}

double median_bias(Index segments) {
  // 1 - 1/2 + 1/3 - ..., up to an odd term. The smallest pairs of terms come first.
  double sum = 0;
  for (Index pair = (std::min(segments, Index{1} << 31) - 1) / 2; pair > 0; --pair) {
    const auto even = static_cast<double>(2 * pair);
    sum += 1 / (even * (even + 1));
  }
  return 1 - sum;
}

}  // namespace crunch::ops
