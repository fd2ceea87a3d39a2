// Segments of any length with a mixed plan, padded or not, go from samples to power in scratch.

#include <optional>

#include "crunch/fft/plan.hpp"
#include "crunch/fft/team_mixed.hpp"
#include "crunch/fft/team_real.hpp"
#include "crunch/spectral/detail/methods.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/staging.hpp"

namespace crunch::detail {
namespace {

/// What a team keeps for each of its chains, beside the transform's own scratch.
template <class R>
struct ChainRoom {
  /// Of the transform. If `paired`, each is two real samples.
  int points;
  bool paired;
  int bins;

  [[nodiscard]] CRUNCH_INLINE int pitch() const { return (points + 1) | 1; }
  /// The lanes that add up a segment.
  [[nodiscard]] CRUNCH_INLINE int shares() const { return std::clamp(points / 16, 1, 32); }
  [[nodiscard]] int bytes() const {
    return static_cast<int>(sizeof(ChainAt) + (pitch() + shares()) * sizeof(Complex<R>) + bins * sizeof(R));
  }
};

/// The places of `lines` lines of some length, numbered along the lines or across them.
struct Sweep {
  Sweep(Walk walk, int lines, int length)
      : along(walk == Walk::along), size(lines * length), inner(along ? length : lines) {}

  bool along;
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

/// One of the sinks has no memory. A kernel for each would double the time to compile.
template <class R>
struct EitherSink {
  PowerSink<R> power{};
  BinSink<R> bins{};
};

template <class T>
struct ScratchKernel {
  using R = Real<T>;
  using Value = Complex<R>;
  static constexpr int max_lanes = mixed_max_lanes(sizeof(Value));
  static constexpr int registers = mixed_registers(sizeof(Value));

  MixedPlan<R> plan;
  RealPlan<R> real;
  Segmenting<R> segmenting;
  ChainRoom<R> room;
  Chains<T> chains;
  Batch<3> batch;
  EitherSink<R> sink;
  Extents<2> staged_box;
  Sweep over_shares;
  Sweep over_bins;
  Slot<ChainAt> places{};
  Slot<Value> spectra{};
  Slot<Value> sums{};
  Slot<R> power{};

  [[nodiscard]] int lay_out_scratch() {
    ScratchLayout layout;
    layout.add<std::byte>(plan.scratch_bytes);
    places = layout.add<ChainAt>(plan.lines);
    spectra = layout.add<Value>(Index{plan.lines} * room.pitch());
    sums = layout.add<Value>(Index{plan.lines} * room.shares());
    power = layout.add<R>(Index{plan.lines} * room.bins);
    return layout.bytes();
  }

  /// The points of segment `s` of each chain, less their pivot, as a view in the order of the walk.
  struct Source {
    const ScratchKernel& kernel;
    const ChainAt* places;
    int s;

    [[nodiscard]] CRUNCH_INLINE Value get(const Point<2>& at) const {
      const Chains<T>& chains = kernel.chains;
      const bool along = kernel.plan.walk == Walk::along;
      const ChainAt& chain = places[along ? at[0] : at[1]];
      const int i = along ? at[1] : at[0];
      const Index first = std::min(s, chains.length_at(chain) - 1) * kernel.segmenting.step;
      const T* const samples = chains.samples + chain[chain_input] + first * chains.stride;
      const auto sample = [&](int j) CRUNCH_INLINED {
        const int segment = kernel.segmenting.segment;
        const T value = samples[std::min(j, segment - 1) * chains.stride] - kernel.segmenting.pivot(samples);
        return j < segment ? value : T{};
      };
      if constexpr (is_complex<T>) {
        return sample(i);
      } else {
        return kernel.room.paired ? Value{sample(2 * i), sample(2 * i + 1)} : Value{sample(i), 0};
      }
    }
  };

  /// Leaves what to subtract from the points of each line in the first of its sums.
  CRUNCH_INLINE void take_means(const Lanes& lanes, int count, Scratch scratch) const {
    const int shares = room.shares();
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      over_shares(lane, count, [&](int line, int share) CRUNCH_INLINED {
        Value sum{};
        for (int i = share; i < room.points; i += shares)
          sum = sum + scratch[spectra][line * room.pitch() + i];
        scratch[sums][line * shares + share] = sum;
      });
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, count, [&](int line) CRUNCH_INLINED {
        Value* const own = scratch[sums] + line * shares;
        Value sum{};
        for (int share = 0; share < shares; ++share) sum = sum + own[share];
        *own = segmenting.mean(room.paired ? Value{sum.re + sum.im, sum.re + sum.im} : sum);
      });
    });
  }

  CRUNCH_INLINE void transform(const Lanes& lanes, int count, Scratch scratch) const {
    const auto spectrum = [&](int line) CRUNCH_INLINED { return scratch[spectra] + line * room.pitch(); };
    const auto load = [&](int line) CRUNCH_INLINED {
      return [&, points = spectrum(line), mean = scratch[sums][line * room.shares()]](int i) CRUNCH_INLINED {
        const Value value = points[i] - mean;
        const R* const weights = segmenting.window + (room.paired ? 2 * i : i);
        return Value{value.re * read_only(weights), value.im * read_only(weights + (room.paired ? 1 : 0))};
      };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      return [bins = spectrum(line)](int k, const Value& bin) CRUNCH_INLINED { bins[k] = bin; };
    };
    team_fft(lanes, plan, count, load, store, scratch);
    if (!room.paired) return;
    team_untangle(lanes, real, count, spectrum, store);
    lanes.barrier();
  }

  CRUNCH_INLINE void take_bins(const Lanes& lanes, int count, int s, Scratch scratch) const {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      over_bins(lane, count, [&](int line, int k) CRUNCH_INLINED {
        const ChainAt& chain = scratch[places][line];
        const Value bin = scratch[spectra][line * room.pitch() + k];
        if (sink.bins.out != nullptr) return sink.bins(chain[chain_output], k, bin, segmenting.doubles(k));
        R& sum = scratch[power][line * room.bins + k];
        sum = s == 0 ? norm(bin) : sum + norm(bin);
        if (s + 1 == chains.length_at(chain)) sink.power(chain[chain_output], k, sum, segmenting.doubles(k));
      });
    });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank * plan.lines;
    const int count = std::min(plan.lines, batch.count - first);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, plan.lines, [&](int line) CRUNCH_INLINED {
        scratch[places][line] = batch(first + std::min(line, count - 1));
      });
    });
    const Point<2> strides = plan.walk == Walk::along ? Point<2>{room.pitch(), 1} : Point<2>{1, room.pitch()};
    CRUNCH_ROLLED
    for (int s = 0; s < chains.length; ++s) {
      const Lanes turn = lanes.opaque();
      stage<4>(turn, staged_box, Source{*this, scratch[places], s},
               StridedView<Value, 2, int>{scratch[spectra], {0, strides}});
      take_means(turn, count, scratch);
      transform(turn, count, scratch);
      take_bins(turn, count, s, scratch);
    }
  }
};

template <class T>
class InScratch final : public SegmentTransform<T> {
 public:
  using R = Real<T>;

  InScratch(const SpectralOptions& options, const ChainRoom<R>& room, const MixedRequest& request,
            const Machine& machine)
      : machine_(machine),
        room_(room),
        fft_{FftMethod::mixed, room.points, request.radices},
        along_(mixed_shape(request, machine)),
        across_(mixed_shape({request.radices, request.point_bytes, Walk::across, room.bytes()}, machine)),
        taper_(options, room.paired ? 2 : 1) {}

  [[nodiscard]] Index bytes(Index /*chains*/) const override {
    return taper_.bytes() + (fft_.table_points() + room_.points) * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, Index /*chains*/) override {
    taper_.reserve(space);
    tables_.emplace(space, fft_.radices);
    if (room_.paired) roots_ = root_table<R>(space, Index{2} * room_.points, room_.points);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const PowerSink<R>& sink) const override {
    launch(space, chains, axes, {.power = sink}, sink.sums != nullptr ? 1 : sink.stride);
  }

  void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
           const BinSink<R>& sink) const override {
    launch(space, chains, axes, {.bins = sink}, sink.stride);
  }

  [[nodiscard]] std::string describe() const override { return "segments in scratch, " + fft_.describe(); }

 private:
  static Walk walk_at(Index stride) { return stride == 1 ? Walk::along : Walk::across; }

  void launch(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
              const EitherSink<R>& sink, Index bin_stride) const {
    if (!tables_) throw std::logic_error("reserve must come first");
    const bool along = walk_at(chains.stride) == Walk::along;
    const MixedPlan<R> plan = tables_->plan(along ? along_ : across_);
    const Extents<2> box{along ? plan.lines : room_.points, {Divisor(along ? room_.points : plan.lines)}};
    for (const Batch<3>& batch : axes.batches()) {
      ScratchKernel<T> kernel{plan,
                              {room_.points, roots_.data()},
                              taper_.segmenting(),
                              room_,
                              chains,
                              batch,
                              sink,
                              box,
                              {Walk::along, plan.lines, room_.shares()},
                              {walk_at(bin_stride), plan.lines, room_.bins}};
      const int scratch_bytes = kernel.lay_out_scratch();
      launch_teams("crunch::spectral::in_scratch", space,
                   {ceil_div(batch.count, plan.lines), plan.lanes, scratch_bytes, machine_.lane_order},
                   kernel);
    }
  }

  Machine machine_;
  ChainRoom<R> room_;
  FftPlan fft_;
  MixedShape along_;
  MixedShape across_;
  Taper<T> taper_;
  std::optional<MixedTables<R>> tables_;
  Buffer<Complex<R>> roots_;
};

}  // namespace

template <class T>
SegmentTransformPointer<T> segments_in_scratch(const SpectralOptions& options, const Machine& machine) {
  if (options.length * Index{sizeof(T)} > machine.scratch_bytes) return nullptr;
  const bool paired = !is_complex<T> && options.length % 2 == 0;
  const ChainRoom<Real<T>> room{static_cast<int>(options.length / (paired ? 2 : 1)), paired,
                                static_cast<int>(options.bins(is_complex<T>))};
  const MixedRequest request{mixed_radices(room.points), 2 * sizeof(Real<T>), Walk::along, room.bytes()};
  if (!has_mixed_plan(request, machine)) return nullptr;
  return std::make_unique<InScratch<T>>(options, room, request, machine);
}

template SegmentTransformPointer<f32> segments_in_scratch(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<f64> segments_in_scratch(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c64> segments_in_scratch(const SpectralOptions&, const Machine&);
template SegmentTransformPointer<c128> segments_in_scratch(const SpectralOptions&, const Machine&);

}  // namespace crunch::detail
