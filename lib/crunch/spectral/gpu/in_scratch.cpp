// Segments of any length with a mixed plan, padded or not, go from samples to power in scratch.

#include "crunch/core/error.hpp"
#include "crunch/fft/detail/plans/plan.hpp"
#include "crunch/fft/detail/team/mixed.hpp"
#include "crunch/spectral/gpu/segment_pair.hpp"
#include "crunch/team/detail/reduction.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The places of `lines` lines of some length, numbered along the lines or across them.
struct Sweep {
  Sweep(Walk walk, int lines, int length)
      : along(walk == Walk::along), length(length), size(lines * length), inner(along ? length : lines) {}

  bool along;
  int length;
  int size;
  Divisor inner;

  /// Calls `body(line, i)` for the lane's places in the first `count` lines.
  template <class Body>
  CRUNCH_INLINE void operator()(const Worker& lane, int count, const Body& body) const {
    for_each_index(lane, size, [&](int index) CRUNCH_INLINED {
      const Division split = inner.divide(index);
      const int line = along ? split.quotient : split.remainder;
      if (line < count) body(line, along ? split.remainder : split.quotient);
    });
  }
};

template <class R, class Sink>
struct ScratchKernel {
  using Value = Complex<R>;
  static constexpr bool sums_power = std::is_same_v<Sink, PowerSink<R>>;
  static constexpr int max_lanes = mixed_max_lanes(sizeof(Value));
  static constexpr int registers = mixed_registers(sizeof(Value));
  /// A term of a mean is the sum of this many samples, whatever the team, and there are at most as many
  /// branches.
  static constexpr int fan_in = 16;

  MixedPlan<R> plan;
  Segmenting<R> segmenting;
  int length;
  PairedChains<R> chains;
  Batch<3> batch;
  Sink sink;
  Sweep over_terms;
  Sweep over_branches;
  Sweep over_bins;
  Slot<SegmentPair<R>> pairs{};
  Slot<Value> means{};
  Slot<ChainAt> places{};
  Slot<R> power{};

  [[nodiscard]] static int line_bytes(int length) {
    return sizeof(SegmentPair<R>) + sizeof(Value) + sizeof(ChainAt) +
           (sums_power ? (length | 1) * sizeof(R) : 0);
  }

  [[nodiscard]] int lay_out_scratch() {
    ScratchLayout layout;
    layout.add<std::byte>(plan.scratch_bytes);
    pairs = layout.add<SegmentPair<R>>(plan.lines);
    means = layout.add<Value>(plan.lines);
    places = layout.add<ChainAt>(plan.lines);
    power = layout.add<R>(sums_power ? Index{plan.lines} * (length | 1) : 0);
    return layout.bytes();
  }

  /// The samples `first`, `first + step` and so on. Repeating the last keeps branches out from between the
  /// loads.
  [[nodiscard]] CRUNCH_INLINE Value add_samples(SegmentPair<R> pair, int first, int step) const {
    Value sum{};
    CRUNCH_UNROLL
    for (int i = 0; i < fan_in; ++i) {
      const Value sample = pair[std::min(first + i * step, segmenting.segment - 1) * chains.stride];
      if (first + i * step < segmenting.segment) sum = sum + sample;
    }
    return sum;
  }

  /// This first reading brings the samples into the cache. The sums borrow the transform's scratch.
  CRUNCH_INLINE void find_means(const Lanes& lanes, int count, Scratch scratch) const {
    const InOrder order{over_terms.length, over_branches.length};
    const auto sum_of = [&](int line) CRUNCH_INLINED {
      return Reduction<Value, InOrder>(scratch[Slot<Value>{}] + line * (order.terms | 1), order);
    };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      over_terms(lane, count, [&](int line, int term) CRUNCH_INLINED {
        sum_of(line).give(term, add_samples(scratch[pairs][line], term, order.terms));
      });
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      over_branches(lane, count, [&](int line, int branch) CRUNCH_INLINED { sum_of(line).gather(branch); });
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, count, [&](int line) CRUNCH_INLINED {
        scratch[means][line] = segmenting.mean(sum_of(line).total());
      });
    });
  }

  CRUNCH_INLINE void transform(const Lanes& lanes, int count, Scratch scratch) const {
    const auto load = [&](int line) CRUNCH_INLINED {
      return [this, pair = scratch[pairs][line], mean = scratch[means][line]](int i) CRUNCH_INLINED {
        return pair.weigh(pair[std::min(i, segmenting.segment - 1) * chains.stride] - mean,
                          read_only(segmenting.window + i));
      };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      if constexpr (sums_power) {
        return [sums = scratch[power] + line * (length | 1)](int k, const Value& bin)
                   CRUNCH_INLINED { add_power(sums[k], bin); };
      } else {
        return [this, offset = scratch[places][line][chain_output]](int k, const Value& bin)
                   CRUNCH_INLINED { chains.keep(sink, offset, k, length, bin); };
      }
    };
    team_fft(lanes, plan, count, load, store, scratch);
  }

  CRUNCH_INLINE void hand_over_power(const Worker& lane, int count, Scratch scratch) const {
    over_bins(lane, count, [&](int line, int k) CRUNCH_INLINED {
      const R sum = chains.power(scratch[power] + line * (length | 1), k, length);
      sink(scratch[places][line][chain_output], k, sum, segmenting.doubles(k));
    });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank * plan.lines;
    const int count = std::min(plan.lines, batch.count - first);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, count,
                     [&](int line) CRUNCH_INLINED { scratch[places][line] = batch(first + line); });
      if constexpr (sums_power) {
        for_each_index(lane, count * (length | 1), [&](int i) CRUNCH_INLINED { scratch[power][i] = 0; });
      }
    });
    CRUNCH_ROLLED
    for (int s = 0; s < chains.length; s += chains.per_turn()) {
      const Lanes turn = lanes.opaque();
      turn.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, count, [&](int line) CRUNCH_INLINED {
          scratch[pairs][line] = chains.pair(segmenting, scratch[places][line], s);
          scratch[means][line] = {};
        });
      });
      if (segmenting.detrend) find_means(turn, count, scratch);
      transform(turn, count, scratch);
    }
    if constexpr (sums_power) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { hand_over_power(lane, count, scratch); });
    }
  }
};

template <class R, class Sink>
MixedRequest request_for(int length, Walk walk) {
  return {mixed_radices(length), sizeof(Complex<R>), walk, ScratchKernel<R, Sink>::line_bytes(length)};
}

template <class T>
class InScratch final : public SegmentTransform<T> {
 public:
  using R = Real<T>;

  InScratch(const SpectralOptions& options, const Machine& machine)
      : machine_(machine),
        length_(static_cast<int>(options.length)),
        fft_{FftMethod::mixed, length_, mixed_radices(length_)},
        for_power_(shapes_for<PowerSink<R>>()),
        for_bins_(shapes_for<BinSink<R>>()),
        taper_(options, 1) {}

  [[nodiscard]] Index bytes(Index /*chains*/) const override {
    return taper_.bytes() + fft_.table_points() * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, Index /*chains*/) override {
    taper_.reserve(space);
    tables_ = std::make_unique<MixedTables<R>>(space, fft_.radices);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const PowerSink<R>& sink) const override {
    launch(space, for_power_.at(chains.stride), chains, axes, sink, sink.sums != nullptr ? 1 : sink.stride);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const BinSink<R>& sink) const override {
    launch(space, for_bins_.at(sink.stride), chains, axes, sink, sink.stride);
  }

  [[nodiscard]] SegmentTraits traits() const override {
    return {.segments_per_line = is_complex<T> ? 1 : 2,
            .power_wants_rows = for_power_.across.lines * sizeof(R) < sector_bytes,
            .bins_want_rows = for_bins_.across.lines * sizeof(Complex<R>) < sector_bytes};
  }

  [[nodiscard]] std::string describe() const override { return "segments in scratch, " + fft_.describe(); }

 private:
  struct Shapes {
    MixedShape along;
    MixedShape across;

    [[nodiscard]] const MixedShape& at(Index stride) const { return stride == 1 ? along : across; }
  };

  template <class Sink>
  [[nodiscard]] Shapes shapes_for() const {
    return {mixed_shape(request_for<R, Sink>(length_, Walk::along), machine_),
            mixed_shape(request_for<R, Sink>(length_, Walk::across), machine_)};
  }

  static Walk walk_at(Index stride) { return stride == 1 ? Walk::along : Walk::across; }

  template <class Sink>
  void launch(const ExecutionSpace& space, const MixedShape& shape, const Chains<T>& chains,
              const BatchAxes<3>& axes, const Sink& sink, Index bin_stride) const {
    using Kernel = ScratchKernel<R, Sink>;
    require_reserved(tables_ != nullptr);
    const Segmenting<R> segmenting = taper_.segmenting();
    const int terms = ceil_div(segmenting.segment, Kernel::fan_in);
    for (const Batch<3>& batch : axes.batches()) {
      Kernel kernel{tables_->plan(shape),
                    segmenting,
                    length_,
                    PairedChains<R>(chains),
                    batch,
                    sink,
                    {walk_at(chains.stride), shape.lines, terms},
                    {Walk::along, shape.lines, std::min(ceil_div(terms, Kernel::fan_in), Kernel::fan_in)},
                    {walk_at(bin_stride), shape.lines, segmenting.bins}};
      const int scratch_bytes = kernel.lay_out_scratch();
      launch_teams("crunch::spectral::in_scratch", space,
                   {ceil_div(batch.count, shape.lines), shape.lanes, scratch_bytes, machine_.lane_order},
                   kernel);
    }
  }

  Machine machine_;
  int length_;
  FftPlan fft_;
  Shapes for_power_;
  Shapes for_bins_;
  Taper<T> taper_;
  std::unique_ptr<MixedTables<R>> tables_;
};

}  // namespace

template <class T>
SegmentTransformPointer<T> segments_in_scratch(const SpectralOptions& options, const Machine& machine) {
  using R = Real<T>;
  if (options.length * Index{sizeof(T)} > machine.scratch_bytes) return nullptr;
  const auto length = static_cast<int>(options.length);
  if (plan_fft(length, sizeof(Complex<R>), machine).method == FftMethod::bluestein) return nullptr;
  if (!has_mixed_plan(request_for<R, PowerSink<R>>(length, Walk::along), machine)) return nullptr;
  return std::make_unique<InScratch<T>>(options, machine);
}

template SegmentTransformPointer<f32> segments_in_scratch(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c64> segments_in_scratch(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<f64> segments_in_scratch(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c128> segments_in_scratch(const SpectralOptions&, const Machine&);

}  // namespace crunch::detail
