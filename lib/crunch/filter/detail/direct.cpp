#include "crunch/filter/detail/direct.hpp"

#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// Position p meets sample p / up with tap p % up, and each sample before it with the tap `up` further on.
template <class T, class Tap>
struct PlainKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 48;
  static constexpr int tile = 4 * max_lanes;

  FilterRows<T> rows;
  TapRows<Tap> taps;
  int down;
  Index offset;
  Batch<4> tiles;

  /// Of the samples from `newest` back.
  [[nodiscard]] CRUNCH_INLINE T sum(const T* x, Index newest, TapPhase<Tap> phase) const {
    constexpr int at_once = 4;
    const Inside terms(rows.samples - 1 - newest, rows.samples, phase.count);
    x += newest - terms.begin;
    phase.first += terms.begin * phase.stride;
    T sum{};
    int left = terms.end - terms.begin;
    CRUNCH_ROLLED
    for (; left >= at_once; left -= at_once, x -= at_once, phase.first += at_once * phase.stride) {
      CRUNCH_UNROLL
      for (int t = 0; t < at_once; ++t) sum = add_product(read_only(x - t), phase[t], sum);
    }
    CRUNCH_UNROLL
    for (int t = 0; t < at_once - 1; ++t) {
      if (t < left) sum = add_product(read_only(x - t), phase[t], sum);
    }
    return sum;
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const FilterAt at = tiles(lanes.team().rank);
    const Index first = at[at_part] * tile;
    const Inside wanted(first - rows.first_output, rows.outputs, tile);
    const Index position = first * down + offset;
    const Index sample = position / taps.up.value();
    const auto phase = static_cast<int>(position - sample * taps.up.value());
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int j = wanted.begin + lane.rank; j < wanted.end; j += lane.count) {
        const auto [step, tap] = taps.up.divide(phase + j * down);
        rows.y[at[at_outputs] + first - rows.first_output + j] =
            sum(rows.x + at[at_samples], sample + step - rows.first_sample, taps.phase(at, tap));
      }
    });
  }
};

template <class T, class Tap>
class PlainSums final : public Convolver<T> {
 public:
  PlainSums(const FilterOptions& options, const Machine& machine) : options_(options), machine_(machine) {}

  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    const TapRows<Tap> taps{call.taps.re, call.taps.strides.back(), static_cast<int>(options_.taps),
                            Divisor(static_cast<int>(options_.up))};
    using Kernel = PlainKernel<T, Tap>;
    for (const Batch<4>& tiles : call.parts(Kernel::tile, call.taps.strides).batches()) {
      launch_teams("crunch::filter::plain", space,
                   {tiles.count, machine_.is_cpu ? 1 : Kernel::max_lanes, 0, machine_.lane_order},
                   Kernel{call.rows(), taps, static_cast<int>(options_.down), options_.offset, tiles});
    }
  }

 private:
  FilterOptions options_;
  Machine machine_;
};

}  // namespace

template <class T>
ConvolverPointer<T> plain_sums(const FilterOptions& options, const Machine& machine) {
  if (options.complex_taps) return std::make_unique<PlainSums<T, T>>(options, machine);
  return std::make_unique<PlainSums<T, Real<T>>>(options, machine);
}

template ConvolverPointer<f32> plain_sums(const FilterOptions&, const Machine&);
template ConvolverPointer<f64> plain_sums(const FilterOptions&, const Machine&);
template ConvolverPointer<c64> plain_sums(const FilterOptions&, const Machine&);
template ConvolverPointer<c128> plain_sums(const FilterOptions&, const Machine&);

}  // namespace crunch::detail
