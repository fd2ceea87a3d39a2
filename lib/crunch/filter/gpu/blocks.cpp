// A block goes from samples to outputs in the registers of a FixedPlan. The inverse transform runs the passes
// in the opposite order, so it takes the bins just where the forward one leaves them. See Adámek, Dimoudi,
// Giles and Armour, "GPU fast convolution via the overlap-and-save method in shared memory", 2020.

#include "crunch/core/error.hpp"
#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/filter/detail/mender.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

template <class T, int N, bool InPieces>
struct HeldBlockKernel {
  using R = Real<T>;
  using ForwardPlan = FixedPlan<R, N>;
  using BackwardPlan = FixedPlan<R, N, Walk::along, true>;
  using Forward = FixedPasses<R, ForwardPlan>;
  using Backward = FixedPasses<R, BackwardPlan>;
  using Points = typename Forward::Points;
  static constexpr int max_lanes = ForwardPlan::lanes;
  static constexpr int registers = (InPieces ? 32 : 16) * sizeof(R);
  static constexpr int scratch_bytes = std::max(ForwardPlan::scratch_bytes, BackwardPlan::scratch_bytes);

  ForwardPlan forward;
  BackwardPlan backward;
  Blocks<T> blocks;
  const Complex<R>* responses;
  Survey survey;
  int pieces;
  int turns;
  Batch<4> batch;

  [[nodiscard]] CRUNCH_INLINE static int number(const Lanes& lanes, const Worker& lane) {
    return lanes.team().rank * ForwardPlan::lines + (ForwardPlan::lines == 1 ? 0 : Forward::line(lane));
  }

  /// Spare lanes of the last team repeat its last block.
  [[nodiscard]] CRUNCH_INLINE int taken(const Lanes& lanes, const Worker& lane) const {
    return std::min(number(lanes, lane), batch.count - 1);
  }

  [[nodiscard]] CRUNCH_INLINE FilterAt block_of(const Lanes& lanes, const Worker& lane) const {
    return batch(taken(lanes, lane));
  }

  /// Of the window that begins `shift` samples after the block's first.
  CRUNCH_INLINE void transform(const Lanes& lanes, int shift, Points& points, Scratch scratch) const {
    constexpr int line_lanes = Forward::lanes_per_line;
    const bool is_earliest = !InPieces || shift == (1 - pieces) * blocks.lead;
    Private<BlockLevels, max_lanes> found{};
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const FilterAt at = block_of(lanes, lane);
      const Index first = blocks.start(at) + shift;
      const BlockInput<T> input = blocks.input(at, first);
      Forward::template for_each_point<0>(
          lane, [&](int i, int slot) CRUNCH_INLINED { points[lane][slot] = input(i); });
      BlockLevels& own = found[lane];
      if (is_earliest)
        own.quiet =
            survey.probe({Forward::position(lane), line_lanes}, blocks.rows, at, first, survey.positions);
      Forward::template for_each_point<0>(lane, [&](int /*i*/, int slot) CRUNCH_INLINED {
        own.peak = std::max(own.peak, level_of(points[lane][slot]));
      });
    });
    survey.note < line_lanes<warp_lanes ? line_lanes : warp_lanes>(
                      lanes, found, [&](const Worker& lane) CRUNCH_INLINED { return taken(lanes, lane); });
    Forward::run(lanes, forward, points, scratch);
  }

  /// Calls `body(lane, slot, product)` for each bin. `product(piece)` is the conjugate of the bin times that
  /// piece's response, since the inverse transform is the forward one between two conjugations.
  template <class Body>
  CRUNCH_INLINE void for_each_bin(const Lanes& lanes, Points& bins, const Body& body) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const Complex<R>* const response = responses + block_of(lanes, lane)[at_taps];
      Forward::template for_each_point<Forward::last>(lane, [&](int k, int slot) CRUNCH_INLINED {
        const Complex<R> bin = conj(bins[lane][slot]);
        body(lane, slot,
             [&](int piece) CRUNCH_INLINED { return bin * conj(read_only(response + piece * N + k)); });
      });
    });
  }

  CRUNCH_INLINE void store(const Lanes& lanes, int shift, Points& points) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (number(lanes, lane) >= batch.count) return;
      const BlockOutput<T> output = blocks.output(block_of(lanes, lane));
      if (blocks.down.value() == 1) {
        Backward::template for_each_point<Backward::last>(lane, [&](int i, int slot) CRUNCH_INLINED {
          if (i >= blocks.lead) output(i - blocks.lead + shift, conj(points[lane][slot]));
        });
      } else {
        Backward::template for_each_point<Backward::last>(lane, [&](int i, int slot) CRUNCH_INLINED {
          const auto [j, skipped] = blocks.down.divide_any(i - blocks.lead + shift);
          if (i >= blocks.lead && skipped == 0) output(j, conj(points[lane][slot]));
        });
      }
    });
  }

  /// `sums` comes with the products of piece 1, unless this is the first turn, and leaves with the next
  /// turn's.
  CRUNCH_INLINE void take_turn(const Lanes& lanes, int turn, Points& sums, Scratch scratch) const {
    Points points{};
    CRUNCH_ROLLED
    for (int piece = pieces - 1;; --piece) {
      if (piece == 1 && turn > 0) continue;
      transform(lanes.opaque(), (turn - piece) * blocks.lead, points, scratch);
      if (piece == 0) break;
      for_each_bin(lanes.opaque(), points,
                   [&](const Worker& lane, int slot, const auto& product)
                       CRUNCH_INLINED { sums[lane][slot] = sums[lane][slot] + product(piece); });
    }
    for_each_bin(lanes.opaque(), points,
                 [&](const Worker& lane, int slot, const auto& product) CRUNCH_INLINED {
                   points[lane][slot] = sums[lane][slot] + product(0);
                   sums[lane][slot] = product(std::min(pieces - 1, 1));
                 });
    Backward::run(lanes.opaque(), backward, points, scratch);
    store(lanes.opaque(), turn * blocks.lead, points);
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    Points points{};
    if constexpr (InPieces) {
      CRUNCH_ROLLED
      for (int turn = 0; turn < turns; ++turn) take_turn(lanes, turn, points, scratch);
    } else {
      transform(lanes, 0, points, scratch);
      for_each_bin(lanes, points, [&](const Worker& lane, int slot, const auto& product) CRUNCH_INLINED {
        points[lane][slot] = product(0);
      });
      Backward::run(lanes.opaque(), backward, points, scratch);
      store(lanes.opaque(), 0, points);
    }
  }
};

template <class T, int N, bool InPieces>
class HeldBlocks final : public Convolver<T> {
 public:
  using R = Real<T>;
  using Kernel = HeldBlockKernel<T, N, InPieces>;

  HeldBlocks(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
      : options_(options),
        plan_(plan),
        machine_(machine),
        responses_(options, plan, machine),
        mender_(options, plan, machine) {}

  [[nodiscard]] Index bytes(const FilterSizes& sizes) const override {
    return responses_.bytes(sizes.filters) + mender_.bytes(sizes) + Index{2} * N * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, const FilterSizes& sizes) override {
    responses_.reserve(space, sizes.filters);
    mender_.reserve(space, sizes);
    forward_ = Kernel::ForwardPlan::make_twiddles(space);
    backward_ = Kernel::BackwardPlan::make_twiddles(space);
  }

  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    const Shape strides = responses_.compute(space, call.taps);
    Survey survey = mender_.begin(space, call);
    for (const Batch<4>& batch : call.parts(plan_.block, strides).batches()) {
      const Launch teams{ceil_div(batch.count, Kernel::ForwardPlan::lines), Kernel::max_lanes,
                         Kernel::scratch_bytes, machine_.lane_order};
      launch_teams("crunch::filter::in_registers", space, teams,
                   Kernel{{forward_.data()},
                          {backward_.data()},
                          {options_, plan_, call},
                          responses_.data(),
                          survey,
                          plan_.pieces,
                          plan_.turns,
                          batch});
      survey.levels += batch.count;
    }
    mender_.mend(space, call);
  }

 private:
  FilterOptions options_;
  FilterPlan plan_;
  Machine machine_;
  Responses<R> responses_;
  Mender<T> mender_;
  Buffer<Complex<R>> forward_;
  Buffer<Complex<R>> backward_;
};

template <class R>
constexpr auto block_lengths() {
  if constexpr (sizeof(R) == 4) {
    return single_block_lengths;
  } else {
    return double_block_lengths;
  }
}

}  // namespace

template <class T>
ConvolverPointer<T> gpu_blocks(const FilterOptions& options, const FilterPlan& plan, const Machine& machine) {
  constexpr int count = block_lengths<Real<T>>().size();
  ConvolverPointer<T> convolver;
  for_each_constant<0, count>([&]<int I>(Constant<I>) {
    constexpr int length = block_lengths<Real<T>>()[I];
    if (plan.length != length) return;
    // A CPU runs these kernels only in the tests, so one of each kind is enough.
    if constexpr (I == count - 1)
      convolver = std::make_unique<HeldBlocks<T, length, true>>(options, plan, machine);
    if constexpr (on_gpu || I == 0) {
      if (plan.pieces == 1)
        convolver = std::make_unique<HeldBlocks<T, length, false>>(options, plan, machine);
    }
  });
  if (!convolver || options.up > 1) throw InputError("this build has no kernel for " + plan.describe());
  return convolver;
}

template ConvolverPointer<f32> gpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c64> gpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<f64> gpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c128> gpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);

}  // namespace crunch::detail
