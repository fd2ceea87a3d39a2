// Segments that no fused kernel takes are laid out in memory, a bounded number at a time, for an Fft.

#include "crunch/fft/fft.hpp"
#include "crunch/spectral/detail/methods.hpp"
#include "crunch/team/elementwise.hpp"

namespace crunch::detail {
namespace {

/// A team detrends and windows one segment into `tapered`, `[segment][chain][length]`.
template <class T>
struct TaperKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;
  /// The sums that a lane keeps, so that neither loads nor additions wait for each other.
  static constexpr int depth = 8;

  Segmenting<Real<T>> segmenting;
  int length;
  Chains<T> chains;
  Batch<3> batch;
  T* tapered;

  /// Copies the lane's samples, less the pivot, and returns their sum.
  CRUNCH_INLINE Wide<T> gather(const Worker& lane, const T* samples, T* row) const {
    const T pivot = segmenting.pivot(samples);
    const int segment = segmenting.segment;
    const Index stride = chains.stride;
    Wide<T> sums[depth] = {};
    const auto take = [&](int i, Wide<T>& sum) CRUNCH_INLINED {
      const T value = samples[i * stride] - pivot;
      row[i] = value;
      sum = sum + scalar_cast<Wide<T>>(value);
    };
    int i = lane.rank;
    for (; i + (depth - 1) * lane.count < segment; i += depth * lane.count) {
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) take(i + d * lane.count, sums[d]);
    }
    for (; i < segment; i += lane.count) take(i, sums[0]);
    CRUNCH_UNROLL
    for (int d = 1; d < depth; ++d) sums[0] = sums[0] + sums[d];
    return sums[0];
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int s = lanes.team().rank / batch.count;
    const ChainAt at = batch(lanes.team().rank % batch.count);
    const Index first = std::min(s, chains.length_at(at) - 1) * segmenting.step;
    T* const row = tapered + Index{lanes.team().rank} * length;
    Wide<T>* const sums = scratch[Slot<Wide<T>>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      sums[lane.rank] = gather(lane, chains.samples + at[chain_input] + first * chains.stride, row);
    });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      Wide<T> sum{};
      for (int rank = 0; rank < lane.count; ++rank) sum = sum + sums[rank];
      const T mean = scalar_cast<T>(segmenting.mean(sum));
      const Real<T>* const window = segmenting.window;
      int i = lane.rank;
      for (const int end = segmenting.segment; i < end; i += lane.count) row[i] = (row[i] - mean) * window[i];
      for (; i < length; i += lane.count) row[i] = T{};
    });
  }
};

/// A team hands some bins of one chain to the sink.
template <class T, class Sink>
struct BinKernel {
  using R = Real<T>;
  static constexpr int max_lanes = 256;
  static constexpr int registers = 40;
  static constexpr int tile_size = 4096;

  Segmenting<R> segmenting;
  Chains<T> chains;
  Batch<3> batch;
  const Complex<R>* spectra;
  Sink sink;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const int chain = lanes.team().rank % batch.count;
    const int first = lanes.team().rank / batch.count * tile_size;
    const ChainAt at = batch(chain);
    const Index pitch = Index{batch.count} * segmenting.bins;
    const int length = chains.length_at(at);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, std::min(int{tile_size}, segmenting.bins - first), [&](int i) CRUNCH_INLINED {
        const int k = first + i;
        const Complex<R>* const bin = spectra + Index{chain} * segmenting.bins + k;
        if constexpr (std::is_same_v<Sink, BinSink<R>>) {
          sink(at[chain_output], k, *bin, segmenting.doubles(k));
        } else {
          R power = 0;
          for (int s = 0; s < length; ++s) power += norm(bin[s * pitch]);
          sink(at[chain_output], k, power, segmenting.doubles(k));
        }
      });
    });
  }
};

template <class T>
class InMemory final : public SegmentTransform<T> {
 public:
  using R = Real<T>;

  InMemory(const SpectralOptions& options, Index chain_length, const Machine& machine)
      : machine_(machine),
        chain_length_(chain_length),
        length_(options.length),
        bins_(options.bins(is_complex<T>)),
        taper_(options, 1),
        fft_({1, length_}, {.transform = is_complex<T> ? Transform::fft : Transform::rfft, .axes = {1}},
             machine) {}

  [[nodiscard]] Index bytes(Index chains) const override {
    const Index segments = std::min(chains, chains_at_once(true)) * chain_length_;
    return taper_.bytes() + fft_.bytes({segments, length_}) +
           segments * (length_ * Index{sizeof(T)} + bins_ * Index{sizeof(Complex<R>)});
  }

  void reserve(const ExecutionSpace& space, Index chains) override {
    reserved_ = std::min(chains, chains_at_once(true));
    const Index segments = reserved_ * chain_length_;
    taper_.reserve(space);
    fft_.reserve(space, {segments, length_});
    tapered_ = allocate<T>(space, "crunch::spectral::segments", segments * length_);
    spectra_ = allocate<Complex<R>>(space, "crunch::spectral::spectra", segments * bins_);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const PowerSink<R>& sink) const override {
    launch(space, chains, axes, sink);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const BinSink<R>& sink) const override {
    launch(space, chains, axes, sink);
  }

  [[nodiscard]] std::string describe() const override { return "segments in memory, " + fft_.describe(); }

 private:
  /// A CPU keeps them in its cache, but takes interleaved channels together, to read each cache line once.
  [[nodiscard]] Index chains_at_once(bool interleaved) const {
    const auto fitting = [&](Index bytes) {
      return std::max<Index>(1, bytes / (chain_length_ * length_ * Index{sizeof(T)}));
    };
    if (!machine_.vectorised) return fitting(Index{64} << 20);
    const Index in_cache_line = 64 / sizeof(T);
    return std::max(fitting(Index{256} << 10),
                    interleaved ? std::min(in_cache_line, fitting(Index{8} << 20)) : 1);
  }

  template <class Sink>
  void launch(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
              const Sink& sink) const {
    using Bins = BinKernel<T, Sink>;
    const Segmenting<R> segmenting = taper_.segmenting();
    const int lanes = machine_.vectorised
                          ? 1
                          : std::min(round_up(ceil_div(segmenting.segment, 16), warp_lanes), Bins::max_lanes);
    const Index at_once = std::clamp<Index>(reserved_, 1, chains_at_once(chains.stride != 1));
    for (const Batch<3>& batch : axes.batches(at_once)) {
      const Index segments = Index{batch.count} * chains.length;
      launch_teams("crunch::spectral::taper", space,
                   {segments, lanes, lanes * int{sizeof(Wide<T>)}, machine_.lane_order},
                   TaperKernel<T>{segmenting, static_cast<int>(length_), chains, batch, tapered_.data()});
      fft_(space, planes(dense<const T>(tapered_.data(), {segments, length_})),
           planes(dense(spectra_.data(), {segments, bins_})));
      launch_teams("crunch::spectral::bins", space, {batch.count * ceil_div(bins_, Bins::tile_size), lanes},
                   Bins{segmenting, chains, batch, spectra_.data(), sink});
    }
  }

  Machine machine_;
  Index chain_length_;
  Index length_;
  Index bins_;
  Taper<T> taper_;
  Fft<R> fft_;
  Index reserved_ = 0;
  Buffer<T> tapered_;
  Buffer<Complex<R>> spectra_;
};

}  // namespace

template <class T>
SegmentTransformPointer<T> segments_in_memory(const SpectralOptions& options, Index chain_length,
                                              const Machine& machine) {
  return std::make_unique<InMemory<T>>(options, chain_length, machine);
}

template SegmentTransformPointer<f32> segments_in_memory(const SpectralOptions&, Index, const Machine&);
template SegmentTransformPointer<f64> segments_in_memory(const SpectralOptions&, Index, const Machine&);
template SegmentTransformPointer<c64> segments_in_memory(const SpectralOptions&, Index, const Machine&);
template SegmentTransformPointer<c128> segments_in_memory(const SpectralOptions&, Index, const Machine&);

}  // namespace crunch::detail
