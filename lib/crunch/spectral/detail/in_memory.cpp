// Segments that no fused kernel takes are laid out in memory, a bounded number at a time, for an Fft.

#include "crunch/fft/fft.hpp"
#include "crunch/spectral/detail/methods.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/detail/reduction.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/threads.hpp"

namespace crunch::detail {
namespace {

/// A team detrends and windows one segment into `tapered`, `[segment][chain][length]`.
template <class T>
struct TaperKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;
  /// The sums that a lane keeps, so that neither loads nor additions wait for each other. Also the
  /// branches of the team's sum.
  static constexpr int depth = 8;

  Segmenting<Real<T>> segmenting;
  int length;
  Chains<T> chains;
  Batch<3> batch;
  T* tapered;
  /// For a linear trend: one over the sum of the squared times, which count from the middle. Otherwise zero.
  double slope_scale;

  [[nodiscard]] CRUNCH_INLINE double time(int i) const { return i - 0.5 * (segmenting.segment - 1); }

  /// Takes the slope of the best line out of `row`. That leaves its mean as it is.
  CRUNCH_INLINE void remove_slope(const Lanes& lanes, const Reduction<Wide<T>, InOrder>& sum, T* row) const {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      Wide<T> moment{};
      for (int i = lane.rank; i < segmenting.segment; i += lane.count)
        moment = moment + scalar_cast<Wide<T>>(row[i]) * time(i);
      sum.give(lane.rank, moment);
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { sum.gather(lane); });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const Wide<T> slope = sum.total() * slope_scale;
      for (int i = lane.rank; i < segmenting.segment; i += lane.count)
        row[i] = scalar_cast<T>(scalar_cast<Wide<T>>(row[i]) - slope * time(i));
    });
  }

  /// Copies the lane's samples, less the pivot, and returns their sum.
  CRUNCH_INLINE Wide<T> copy_and_add(const Worker& lane, const T* samples, T* __restrict__ row) const {
    const T pivot = segmenting.pivot(samples);
    const int segment = segmenting.segment;
    const Index stride = chains.stride;
    for (int i = lane.rank; i < segment; i += lane.count) row[i] = read_only(samples + i * stride) - pivot;
    Wide<T> sums[depth] = {};
    int i = lane.rank;
    for (; i + (depth - 1) * lane.count < segment; i += depth * lane.count) {
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) sums[d] = sums[d] + scalar_cast<Wide<T>>(row[i + d * lane.count]);
    }
    for (; i < segment; i += lane.count) sums[0] = sums[0] + scalar_cast<Wide<T>>(row[i]);
    return Reduction<Wide<T>, InOrder>(sums, {depth}).total();
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int s = lanes.team().rank / batch.count;
    const ChainAt at = batch(lanes.team().rank % batch.count);
    const Index first = std::min(s, chains.length_at(at) - 1) * segmenting.step;
    T* const row = tapered + Index{lanes.team().rank} * length;
    const auto sum_at = [&](int first_term) CRUNCH_INLINED {
      return Reduction<Wide<T>, InOrder>(scratch[Slot<Wide<T>>{}] + first_term,
                                         {lanes.count(), std::min(int{depth}, lanes.count())});
    };
    const auto sum = sum_at(0);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      sum.give(lane.rank, copy_and_add(lane, chains.samples + at[chain_input] + first * chains.stride, row));
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { sum.gather(lane); });
    if (slope_scale != 0) remove_slope(lanes, sum_at(lanes.count()), row);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const T mean = scalar_cast<T>(segmenting.mean(sum.total()));
      const Real<T>* const window = segmenting.window;
      int i = lane.rank;
      for (const int end = segmenting.segment; i < end; i += lane.count)
        row[i] = (row[i] - mean) * read_only(window + i);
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
  static constexpr int tile_size = 256;
  /// The neighbouring bins that a lane sums at once.
  static constexpr int run = on_gpu ? 1 : 16;

  Segmenting<R> segmenting;
  Chains<T> chains;
  Batch<3> batch;
  /// With room for `run - 1` more bins.
  const Complex<R>* spectra;
  Sink sink;

  CRUNCH_INLINE void hand_over(const ChainAt& at, const Complex<R>* spectrum, const Tile<int>& bins) const {
    if constexpr (std::is_same_v<Sink, BinSink<R>>) {
      for (int k = bins.begin; k < bins.end; ++k)
        sink(at[chain_output], k, spectrum[k], segmenting.doubles(k));
    } else {
      const Index pitch = Index{batch.count} * segmenting.bins;
      R power[run] = {};
      for (int s = 0, length = chains.length_at(at); s < length; ++s) {
        for (int i = 0; i < run; ++i) power[i] += norm(spectrum[s * pitch + bins.begin + i]);
      }
      for (int i = 0; i < std::min(int{run}, bins.size()); ++i)
        sink(at[chain_output], bins.begin + i, power[i], segmenting.doubles(bins.begin + i));
    }
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const int chain = lanes.team().rank % batch.count;
    const int first = lanes.team().rank / batch.count * tile_size;
    const ChainAt at = batch(chain);
    const Tiling<int> runs{first, std::min(first + tile_size, segmenting.bins), run};
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_tile<Mapping::strided>(lane, runs, [&](const Tile<int>& bins) CRUNCH_INLINED {
        hand_over(at, spectra + Index{chain} * segmenting.bins, bins);
      });
    });
  }
};

/// A CPU's team hands over the bins of several chains of one segment each. Their places in a BinSink are
/// neighbours, so it writes whole cache lines.
template <class R>
struct CachedBinKernel {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr int team_chains = 16;
  static constexpr int team_bins = 4096;

  Segmenting<R> segmenting;
  Batch<3> batch;
  const Complex<R>* spectra;
  BinSink<R> sink;

  [[nodiscard]] int groups() const { return ceil_div(batch.count, team_chains); }
  [[nodiscard]] Launch launch() const { return {Index{groups()} * ceil_div(segmenting.bins, team_bins)}; }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const int first_chain = lanes.team().rank % groups() * team_chains;
    const int first_bin = lanes.team().rank / groups() * team_bins;
    const int count = std::min(team_chains, batch.count - first_chain);
    const Index bins = segmenting.bins;
    Index places[team_chains];
    for (int i = 0; i < count; ++i) places[i] = batch(first_chain + i)[chain_output];
    for (int k = first_bin; k < std::min<Index>(first_bin + team_bins, bins); ++k) {
      const bool doubled = segmenting.doubles(k);
      for (int i = 0; i < count; ++i) sink(places[i], k, spectra[(first_chain + i) * bins + k], doubled);
    }
  }
};

double slope_scale_of(const SpectralOptions& options) {
  const auto n = static_cast<double>(options.segment());
  return options.detrend == Detrend::linear && n > 1 ? 12 / (n * (n * n - 1)) : 0;
}

template <class T>
class InMemory final : public SegmentTransform<T> {
 public:
  using R = Real<T>;

  InMemory(const SpectralOptions& options, Index chain_length, const Machine& machine)
      : machine_(machine),
        chain_length_(chain_length),
        length_(options.length),
        bins_(options.bins(is_complex<T>)),
        slope_scale_(slope_scale_of(options)),
        taper_(options, 1),
        fft_({1, length_}, {.transform = is_complex<T> ? Transform::fft : Transform::rfft, .axes = {1}},
             machine),
        is_short_(fft_.bytes({2, length_}) == fft_.bytes({1, length_})),
        is_strided_(options.interleaved && chain_length == 1) {}

  [[nodiscard]] Index bytes(Index chains) const override {
    const Index segments = chains_held(chains) * chain_length_;
    return taper_.bytes() + fft_.bytes({segments, length_}) + segments * length_ * Index{sizeof(T)} +
           chains_held(chains) * chain_bins() * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, Index chains) override {
    reserved_ = chains_held(chains);
    const Index segments = reserved_ * chain_length_;
    taper_.reserve(space);
    fft_.reserve(space, {segments, length_});
    tapered_ = allocate<T>(space, "crunch::spectral::segments", segments * length_);
    spectra_ = allocate<Complex<R>>(space, "crunch::spectral::spectra", reserved_ * chain_bins());
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const PowerSink<R>& sink) const override {
    launch(space, chains, axes, sink);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const BinSink<R>& sink) const override {
    launch(space, chains, axes, sink);
  }

  [[nodiscard]] SegmentTraits traits() const override { return {.power_wants_rows = machine_.is_cpu}; }
  [[nodiscard]] std::string describe() const override { return "segments in memory, " + fft_.describe(); }

 private:
  /// With the room that BinKernel may read beyond them.
  [[nodiscard]] Index chain_bins() const {
    return chain_length_ * bins_ + BinKernel<T, PowerSink<R>>::run - 1;
  }

  /// For a GPU, or one thread of a CPU. That keeps them in its cache, but takes enough to fill a SIMD pack,
  /// and takes interleaved channels together, to read each cache line once.
  [[nodiscard]] Index chains_at_once(bool interleaved) const {
    const auto fitting = [&](Index bytes) {
      return std::max<Index>(1, bytes / (chain_length_ * length_ * Index{sizeof(T)}));
    };
    if (!machine_.is_cpu) return fitting(Index{64} << 20);
    const Index in_cache_line = 64 / sizeof(T);
    const Index in_pack = ceil_div(Index{pack_bytes / sizeof(R)}, chain_length_);
    return std::max({fitting(Index{256} << 10), is_short_ ? in_pack : 1,
                     interleaved ? std::min(in_cache_line, fitting(Index{8} << 20)) : 1});
  }

  [[nodiscard]] Index chains_held(Index chains) const {
    return std::min(chains, std::max(chains_at_once(true), machine_.threads * chains_at_once(is_strided_)));
  }

  /// Short segments make launches too brief to spread. So each thread takes chains of its own through all the
  /// steps, in its own part of the buffers.
  template <class Sink>
  void launch(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
              const Sink& sink) const {
    const Index wanted = chains_at_once(chains.stride != 1) * (is_short_ ? 1 : machine_.threads);
    const Index at_once = std::clamp<Index>(reserved_, 1, wanted);
    const auto threads =
        static_cast<int>(std::clamp<Index>(reserved_ / at_once, 1, is_short_ ? machine_.threads : 1));
    const std::vector<Batch<3>> batches = axes.batches(at_once);
    for_each_on_host(std::ssize(batches), threads, [&](Index i, int thread) {
      launch_batch(space, chains, batches[i], sink, thread * at_once);
    });
  }

  /// Uses the buffers from the place of chain `first` on.
  template <class Sink>
  void launch_batch(const ExecutionSpace& space, const Chains<T>& chains, const Batch<3>& batch,
                    const Sink& sink, Index first) const {
    using Bins = BinKernel<T, Sink>;
    const Segmenting<R> segmenting = taper_.segmenting();
    const int lanes = machine_.is_cpu
                          ? 1
                          : std::min(round_up(ceil_div(segmenting.segment, 16), warp_lanes), Bins::max_lanes);
    const Index segments = Index{batch.count} * chains.length;
    T* const tapered = tapered_.data() + first * chain_length_ * length_;
    Complex<R>* const spectra = spectra_.data() + first * chain_bins();
    launch_teams("crunch::spectral::taper", space,
                 {segments, lanes, 2 * lanes * int{sizeof(Wide<T>)}, machine_.lane_order},
                 TaperKernel<T>{segmenting, static_cast<int>(length_), chains, batch, tapered, slope_scale_});
    fft_(space, planes(dense<const T>(tapered, {segments, length_})),
         planes(dense(spectra, {segments, bins_})));
    if constexpr (!on_gpu && std::is_same_v<Sink, BinSink<R>>) {
      if (machine_.is_cpu) {
        const CachedBinKernel<R> kernel{segmenting, batch, spectra, sink};
        return launch_teams("crunch::spectral::bins", space, kernel.launch(), kernel);
      }
    }
    launch_teams("crunch::spectral::bins", space,
                 {batch.count * ceil_div(bins_, Bins::tile_size), machine_.is_cpu ? 1 : Bins::max_lanes},
                 Bins{segmenting, chains, batch, spectra, sink});
  }

  Machine machine_;
  Index chain_length_;
  Index length_;
  Index bins_;
  double slope_scale_;
  Taper<T> taper_;
  Fft<R> fft_;
  /// The transform needs no work space, so several threads may call it at once.
  bool is_short_;
  /// Interleaved samples are expected as they are. Those of longer chains are sorted into rows first.
  bool is_strided_;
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
