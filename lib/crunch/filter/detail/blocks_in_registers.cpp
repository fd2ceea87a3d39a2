// A block goes from samples to outputs in the registers of a FixedPlan. The inverse transform runs the passes
// in the opposite order, so it takes the bins just where the forward one leaves them. See Adámek, Dimoudi,
// Giles and Armour, "GPU fast convolution via the overlap-and-save method in shared memory", 2020.

#include "crunch/core/error.hpp"
#include "crunch/fft/team_fixed.hpp"
#include "crunch/filter/detail/blocks.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/parts.hpp"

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
  int pieces;
  Batch<4> batch;

  [[nodiscard]] CRUNCH_INLINE static int number(const Lanes& lanes, const Worker& lane) {
    return lanes.team().rank * ForwardPlan::lines + (ForwardPlan::lines == 1 ? 0 : Forward::line(lane));
  }

  /// Spare lanes of the last team repeat its last block.
  [[nodiscard]] CRUNCH_INLINE FilterAt block_of(const Lanes& lanes, const Worker& lane) const {
    return batch(std::min(number(lanes, lane), batch.count - 1));
  }

  /// Calls `take(lane, slot, bin, response)` for the bins of the window that meets this piece of the filter.
  template <class Take>
  CRUNCH_INLINE void transform(const Lanes& lanes, int piece, Points& points, Scratch scratch,
                               const Take& take) const {
    Private<const Complex<R>*, max_lanes> response;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const FilterAt at = block_of(lanes, lane);
      const BlockInput<T> input = blocks.input(at, blocks.start(at) - piece * blocks.lead);
      response[lane] = responses + at[at_taps] + piece * N;
      Forward::template for_each_point<0>(
          lane, [&](int i, int slot) CRUNCH_INLINED { points[lane][slot] = input(i); });
    });
    Forward::run(lanes, forward, points, scratch);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      Forward::template for_each_point<Forward::last>(lane, [&](int k, int slot) CRUNCH_INLINED {
        take(lane, slot, points[lane][slot], read_only(response[lane] + k));
      });
    });
  }

  CRUNCH_INLINE void store(const Lanes& lanes, Points& points) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (number(lanes, lane) >= batch.count) return;
      const BlockOutput<T> output = blocks.output(block_of(lanes, lane));
      if (blocks.down.value() == 1) {
        Backward::template for_each_point<Backward::last>(lane, [&](int i, int slot) CRUNCH_INLINED {
          if (i >= blocks.lead) output(i - blocks.lead, conj(points[lane][slot]));
        });
      } else {
        Backward::template for_each_point<Backward::last>(lane, [&](int i, int slot) CRUNCH_INLINED {
          const auto [j, skipped] = blocks.down.divide(i - blocks.lead);
          if (i >= blocks.lead && skipped == 0) output(j, conj(points[lane][slot]));
        });
      }
    });
  }

  /// The inverse transform is the forward one between two conjugations.
  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    Points products{};
    if constexpr (InPieces) {
      CRUNCH_ROLLED
      for (int piece = 0; piece < pieces; ++piece) {
        Points points{};
        transform(lanes.opaque(), piece, points, scratch,
                  [&](const Worker& lane, int slot, Complex<R> bin, Complex<R> response) CRUNCH_INLINED {
                    products[lane][slot] = mul_add(conj(bin), conj(response), products[lane][slot]);
                  });
      }
    } else {
      transform(lanes, 0, products, scratch,
                [&](const Worker& lane, int slot, Complex<R> bin, Complex<R> response)
                    CRUNCH_INLINED { products[lane][slot] = conj(bin) * conj(response); });
    }
    Backward::run(lanes.opaque(), backward, products, scratch);
    store(lanes.opaque(), products);
  }
};

template <class T, int N, bool InPieces>
class HeldBlocks final : public Convolver<T> {
 public:
  using R = Real<T>;
  using Kernel = HeldBlockKernel<T, N, InPieces>;

  HeldBlocks(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
      : options_(options), plan_(plan), machine_(machine), responses_(options, plan, machine) {}

  [[nodiscard]] Index bytes(const FilterSizes& sizes) const override {
    return responses_.bytes(sizes.filters) + Index{2} * N * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, const FilterSizes& sizes) override {
    responses_.reserve(space, sizes.filters);
    forward_ = Kernel::ForwardPlan::make_twiddles(space);
    backward_ = Kernel::BackwardPlan::make_twiddles(space);
  }

  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    const Shape strides = responses_.compute(space, call.taps);
    for (const Batch<4>& batch : call.parts(plan_.block, strides).batches()) {
      const Launch teams{ceil_div(batch.count, Kernel::ForwardPlan::lines), Kernel::max_lanes,
                         Kernel::scratch_bytes, machine_.lane_order};
      launch_teams("crunch::filter::in_registers", space, teams,
                   Kernel{{forward_.data()},
                          {backward_.data()},
                          {options_, plan_, call},
                          responses_.data(),
                          plan_.pieces,
                          batch});
    }
  }

 private:
  FilterOptions options_;
  FilterPlan plan_;
  Machine machine_;
  Responses<R> responses_;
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
ConvolverPointer<T> blocks_in_registers(const FilterOptions& options, const FilterPlan& plan,
                                        const Machine& machine) {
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

#if CRUNCH_IN_PART(0)
template ConvolverPointer<f32> blocks_in_registers(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c64> blocks_in_registers(const FilterOptions&, const FilterPlan&, const Machine&);
#endif
#if CRUNCH_IN_PART(1)
template ConvolverPointer<f64> blocks_in_registers(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c128> blocks_in_registers(const FilterOptions&, const FilterPlan&, const Machine&);
#endif

}  // namespace crunch::detail
