// Segments with a large prime factor go from samples to power in the registers of Bluestein's transform.
//
// Its last step is left out: the chirp turns a bin of every channel by the same angle, which no product of
// two bins shows.

#include "crunch/core/error.hpp"
#include "crunch/fft/detail/plans/plan.hpp"
#include "crunch/fft/detail/team/bluestein.hpp"
#include "crunch/fft/gpu/lengths.hpp"
#include "crunch/spectral/gpu/line_chains.hpp"
#include "crunch/spectral/gpu/line_reduction.hpp"
#include "crunch/spectral/gpu/segment_pair.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// Longer plans leave a lane no registers for the sums.
constexpr int longest_chirp = 4096;

template <class R, int H, Walk W, class Sink>
struct ChirpKernel {
  using Plan = BluesteinPlan<R, H, W>;
  using Passes = FixedPasses<R, typename Plan::Forward>;
  using Points = typename Passes::Points;
  using Sums = LineReduction<Complex<R>, typename Plan::Forward, Plan::scratch_bytes>;
  static constexpr int max_lanes = Plan::lanes;
  static constexpr bool sums_power = std::is_same_v<Sink, PowerSink<R>>;
  static constexpr int registers = sums_power ? (sizeof(R) == 8 ? 168 : 128) : Plan::registers;

  Plan plan;
  Segmenting<R> segmenting;
  PairedChains<R> chains;
  LineChains<R, typename Plan::Forward> batch;
  Sink sink;

  /// Takes the turn that begins with segment `s`.
  CRUNCH_INLINE void transform(const Lanes& lanes, int s, Points& points, Scratch scratch) const {
    const Sums sums(scratch);
    Private<SegmentPair<R>, max_lanes> pair;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      pair[lane] = chains.pair(segmenting, batch(lanes, lane), s);
      Complex<R> sum{};
      Passes::template for_each_point<0>(lane, [&](int i, int slot) CRUNCH_INLINED {
        // The padding repeats the first sample. That is the pivot, so it adds nothing to the sum.
        points[lane][slot] = pair[lane][(i < segmenting.segment ? i : 0) * chains.stride];
        sum = sum + points[lane][slot];
      });
      sums.give(lane, sum);
    });
    sums.gather(lanes);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const Complex<R> mean = segmenting.mean(sums.total(lane));
      Passes::template for_each_point<0>(lane, [&](int i, int slot) CRUNCH_INLINED {
        points[lane][slot] = pair[lane].weigh(points[lane][slot] - mean, read_only(segmenting.window + i)) *
                             read_only(plan.tables.chirp + i);
      });
    });
    convolve_with_chirp(lanes, plan, points, scratch);
  }

  /// Calls `body(lane, offset, k, slot)` for the first `bins` of each chain, whose result is at `offset`.
  template <class Body>
  CRUNCH_INLINE void for_each_bin(const Lanes& lanes, int bins, const Body& body) const {
    lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
      if (batch.is_spare(lanes, lane)) return;
      const Index offset = batch(lanes, lane)[chain_output];
      Passes::template for_each_point<0>(lane, [&](int k, int slot) CRUNCH_INLINED {
        if (k < bins) body(lane, offset, k, slot);
      });
    });
  }

  CRUNCH_INLINE void keep_bins(const Lanes& lanes, Scratch scratch) const {
    const int length = plan.tables.length;
    Points points{};
    transform(lanes, 0, points, scratch);
    for_each_bin(lanes, length, [&](const Worker& lane, Index offset, int k, int slot) CRUNCH_INLINED {
      chains.keep(sink, offset, k, length, points[lane][slot]);
    });
  }

  CRUNCH_INLINE void sum_power(const Lanes& lanes, Scratch scratch) const {
    Private<R[Passes::held], max_lanes> power{};
    CRUNCH_ROLLED
    for (int s = 0; s < chains.length; s += chains.per_turn()) {
      Points points{};
      transform(lanes.opaque(), s, points, scratch);
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int slot = 0; slot < Passes::held; ++slot) add_power(power[lane][slot], points[lane][slot]);
      });
    }
    // A bin's mirror image is in another lane.
    static_assert(Plan::lines * H * sizeof(R) <= Plan::scratch_bytes);
    const auto line_power = [&](const Worker& lane)
                                CRUNCH_INLINED { return scratch[Slot<R>{}] + Passes::line(lane) * H; };
    lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
      Passes::template for_each_point<0>(
          lane, [&](int k, int slot) CRUNCH_INLINED { line_power(lane)[k] = power[lane][slot]; });
    });
    for_each_bin(
        lanes, segmenting.bins, [&](const Worker& lane, Index offset, int k, int /*slot*/) CRUNCH_INLINED {
          sink(offset, k, chains.power(line_power(lane), k, plan.tables.length), segmenting.doubles(k));
        });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    if constexpr (sums_power) {
      sum_power(lanes, scratch);
    } else {
      keep_bins(lanes, scratch);
    }
  }
};

template <class T, int H>
class ByChirp final : public SegmentTransform<T> {
 public:
  using R = Real<T>;

  ByChirp(const SpectralOptions& options, const Machine& machine)
      : machine_(machine),
        fft_{FftMethod::bluestein,
             options.length,
             {},
             {{FftMethod::fixed, H, FixedPlan<R, H>::shape.radices}}},
        taper_(options, 1, H) {}

  [[nodiscard]] Index bytes(Index /*chains*/) const override {
    return taper_.bytes() + fft_.table_points() * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, Index /*chains*/) override {
    taper_.reserve(space);
    tables_ = std::make_unique<BluesteinTables<R, H>>(space, fft_.length, machine_);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const PowerSink<R>& sink) const override {
    launch<Walk::along>(space, chains, axes, sink);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const BinSink<R>& sink) const override {
    launch<bin_walk>(space, chains, axes, sink);
  }

  [[nodiscard]] SegmentTraits traits() const override {
    return {
        .segments_per_line = is_complex<T> ? 1 : 2, .power_wants_rows = true, .bins_want_rows = few_columns};
  }

  [[nodiscard]] std::string describe() const override { return "segments in registers, " + fft_.describe(); }

 private:
  static constexpr bool few_columns =
      FixedPlan<R, H, Walk::across>::shape.columns * sizeof(Complex<R>) < sector_bytes;
  static constexpr Walk bin_walk = few_columns ? Walk::along : Walk::across;

  template <Walk W, class Sink>
  void launch(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
              const Sink& sink) const {
    using Kernel = ChirpKernel<R, H, W, Sink>;
    require_reserved(tables_ != nullptr);
    for (const Batch<3>& batch : axes.batches()) {
      const Launch teams{ceil_div(batch.count, Kernel::Plan::lines), Kernel::max_lanes,
                         Kernel::Sums::scratch_bytes, machine_.lane_order};
      launch_teams(
          "crunch::spectral::by_chirp", space, teams,
          Kernel{tables_->template plan<W>(), taper_.segmenting(), PairedChains<R>(chains), {batch}, sink});
    }
  }

  Machine machine_;
  FftPlan fft_;
  Taper<T> taper_;
  std::unique_ptr<BluesteinTables<R, H>> tables_;
};

}  // namespace

template <class T>
SegmentTransformPointer<T> segments_by_chirp(const SpectralOptions& options, const Machine& machine) {
  SegmentTransformPointer<T> transform;
  for_each_constant<0, bluestein_lengths.size()>([&]<int I>(Constant<I>) {
    constexpr int padded = bluestein_lengths[I];
    if constexpr (padded <= longest_chirp) {
      if (!transform && options.length <= padded) {
        transform = std::make_unique<ByChirp<T, padded>>(options, machine);
      }
    }
  });
  return transform;
}

template SegmentTransformPointer<f32> segments_by_chirp(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c64> segments_by_chirp(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<f64> segments_by_chirp(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c128> segments_by_chirp(const SpectralOptions&, const Machine&);

}  // namespace crunch::detail
