// Segments of a power of two go from samples to power without leaving the registers, but for the exchanges
// of the transform.

#include "crunch/fft/detail/plans/plan.hpp"
#include "crunch/spectral/gpu/held_segments.hpp"
#include "crunch/spectral/gpu/line_chains.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// In complex points. A CPU runs these kernels only in the tests.
#ifdef KOKKOS_ENABLE_CUDA
constexpr std::array held_lengths{128, 256, 512, 1024, 2048, 4096};
#else
constexpr std::array held_lengths{128, 1024};
#endif

template <class T, int N, Walk W, class Sink>
struct HeldKernel {
  using R = Real<T>;
  using Segments = HeldSegments<T, N, W>;
  using Samples = HeldSamples<T, N, W>;
  using Plan = typename Segments::Plan;
  static constexpr bool sums_power = std::is_same_v<Sink, PowerSink<R>>;
  static constexpr int max_lanes = Plan::lanes;
  /// Teams that walk across are too large and too few to cover each other's waits for memory, so they read a
  /// segment while they transform the one before.
  static constexpr bool reads_ahead = sums_power && W == Walk::across;
  static constexpr int point_registers = Plan::shape.held * sizeof(Complex<R>) / 4;
  /// For the points, as many again to work on them, the segment that is read ahead, and the sums.
  static constexpr int registers =
      std::max((reads_ahead ? 3 : 2) * point_registers, 48) + (sums_power ? point_registers / 2 : 0);

  Plan plan;
  const Complex<R>* roots;
  Segmenting<R> segmenting;
  Chains<T> chains;
  LineChains<R, Plan> batch;
  Sink sink;

  /// Hands `value(lane, slot)` of each bin to the sink.
  template <class Value>
  CRUNCH_INLINE void store(const Lanes& lanes, const Value& value) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (batch.is_spare(lanes, lane)) return;
      const Index offset = batch(lanes, lane)[chain_output];
      Segments::for_each_bin(lane, [&](int k, int slot, bool doubled)
                                       CRUNCH_INLINED { sink(offset, k, value(lane, slot), doubled); });
    });
  }

  CRUNCH_INLINE void keep_bins(const Lanes& lanes, Scratch scratch) const {
    Segments segments(lanes, segmenting, scratch);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      Samples samples{};
      samples.read(lane, segmenting, chains.samples + batch(lanes, lane)[chain_input], chains.stride);
      segments.take(lane, samples);
    });
    segments.detrend_and_window();
    segments.transform(plan, roots);
    store(lanes, [&](const Worker& lane, int slot) CRUNCH_INLINED { return segments.bin(lane, slot); });
  }

  CRUNCH_INLINE void sum_power(const Lanes& lanes, Scratch scratch) const {
    Private<const T*, max_lanes> start;
    Private<int, max_lanes> length;
    Private<R[Segments::slots], max_lanes> power{};
    Private<Samples, max_lanes> samples{};
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const ChainAt at = batch(lanes, lane);
      start[lane] = chains.samples + at[chain_input];
      length[lane] = chains.length_at(at);
      if constexpr (reads_ahead) samples[lane].read(lane, segmenting, start[lane], chains.stride);
    });
    CRUNCH_ROLLED
    for (int s = 0; s < chains.length; ++s) {
      const Lanes turn = lanes.opaque();
      Segments segments(turn, segmenting, scratch);
      turn.each([&](const Worker& lane) CRUNCH_INLINED {
        if constexpr (!reads_ahead) samples[lane].read(lane, segmenting, start[lane], chains.stride);
        segments.take(lane, samples[lane]);
      });
      segments.detrend_and_window();
      turn.each([&](const Worker& lane) CRUNCH_INLINED {
        if (s + 1 >= length[lane]) return;
        start[lane] += segmenting.step * chains.stride;
        if constexpr (reads_ahead) samples[lane].read_next(lane, segmenting, start[lane], chains.stride);
      });
      segments.transform(plan, roots);
      turn.each([&](const Worker& lane) CRUNCH_INLINED {
        if (s >= length[lane]) return;
        CRUNCH_UNROLL
        for (int slot = 0; slot < Segments::slots; ++slot)
          add_power(power[lane][slot], segments.bin(lane, slot));
      });
    }
    store(lanes.opaque(), [&](const Worker& lane, int slot) CRUNCH_INLINED { return power[lane][slot]; });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    if constexpr (sums_power) {
      sum_power(lanes, scratch);
    } else {
      keep_bins(lanes, scratch);
    }
  }
};

template <class T, int N>
class InRegisters final : public SegmentTransform<T> {
 public:
  using R = Real<T>;

  InRegisters(const SpectralOptions& options, const Machine& machine)
      : machine_(machine), taper_(options, is_complex<T> ? 1 : 2) {}

  [[nodiscard]] Index bytes(Index /*chains*/) const override {
    return taper_.bytes() + Index{2} * N * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, Index /*chains*/) override {
    taper_.reserve(space);
    twiddles_ = FixedPlan<R, N>::make_twiddles(space);
    if (!is_complex<T>) roots_ = root_table<R>(space, Index{2} * N, N / 2);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const PowerSink<R>& sink) const override {
    for (const Batch<3>& batch : axes.batches()) {
      if (in_whole_points(chains, batch)) {
        launch<Walk::along>(space, chains, batch, sink);
      } else {
        launch<Walk::across>(space, chains, batch, sink);
      }
    }
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const BinSink<R>& sink) const override {
    for (const Batch<3>& batch : axes.batches()) {
      if (sink.stride == 1 && in_whole_points(chains, batch)) {
        launch<Walk::along>(space, chains, batch, sink);
      } else {
        launch<Walk::across>(space, chains, batch, sink);
      }
    }
  }

  [[nodiscard]] SegmentTraits traits() const override {
    return {.bins_want_rows =
                FixedPlan<R, N, Walk::across>::shape.columns * sizeof(Complex<R>) < sector_bytes};
  }

  [[nodiscard]] std::string describe() const override {
    return "segments in registers, " +
           FftPlan{FftMethod::fixed, N, FixedPlan<R, N>::shape.radices}.describe();
  }

 private:
  [[nodiscard]] bool in_whole_points(const Chains<T>& chains, const Batch<3>& batch) const {
    const auto aligned = [](Index samples) { return is_complex<T> || samples % 2 == 0; };
    const T* const first = chains.samples + batch.origin[chain_input];
    return chains.stride == 1 && reinterpret_cast<std::uintptr_t>(first) % sizeof(Complex<R>) == 0 &&
           aligned(taper_.segmenting().step) &&
           std::all_of(batch.strides.begin(), batch.strides.end(),
                       [&](const ChainAt& strides) { return aligned(strides[chain_input]); });
  }

  template <Walk W, class Sink>
  void launch(const ExecutionSpace& space, const Chains<T>& chains, const Batch<3>& batch,
              const Sink& sink) const {
    using Kernel = HeldKernel<T, N, W, Sink>;
    const Launch teams{ceil_div(batch.count, Kernel::Plan::lines), Kernel::max_lanes,
                       Kernel::Segments::scratch_bytes, machine_.lane_order};
    launch_teams("crunch::spectral::in_registers", space, teams,
                 Kernel{{twiddles_.data()}, roots_.data(), taper_.segmenting(), chains, {batch}, sink});
  }

  Machine machine_;
  Taper<T> taper_;
  Buffer<Complex<R>> twiddles_;
  Buffer<Complex<R>> roots_;
};

}  // namespace

template <class T>
SegmentTransformPointer<T> segments_in_registers(const SpectralOptions& options, const Machine& machine) {
  SegmentTransformPointer<T> transform;
  for_each_constant<0, held_lengths.size()>([&]<int I>(Constant<I>) {
    constexpr Index samples = held_lengths[I] * (is_complex<T> ? 1 : 2);
    if (options.segment() == samples && options.length == samples) {
      transform = std::make_unique<InRegisters<T, held_lengths[I]>>(options, machine);
    }
  });
  return transform;
}

template SegmentTransformPointer<f32> segments_in_registers(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c64> segments_in_registers(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<f64> segments_in_registers(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c128> segments_in_registers(const SpectralOptions&, const Machine&);

}  // namespace crunch::detail
