// Outputs as sums of products. Only the outputs that are kept are computed, only samples and no inserted
// zeros are multiplied, and no tap is padding: a NaN reaches just the outputs whose taps meet it.

#include "crunch/core/packet.hpp"
#include "crunch/filter/detail/convolver.hpp"
#include "crunch/team/async_copy.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/read_only.hpp"

namespace crunch::detail {
namespace {

/// Every `up`-th tap of a filter, from one on.
template <class Tap>
struct TapPhase {
  const Real<Tap>* first;
  Index stride;
  int count;

  CRUNCH_INLINE Tap operator[](int t) const {
    return read_only(reinterpret_cast<const Tap*>(first + t * stride));
  }
};

template <class Tap>
struct TapRows {
  const Real<Tap>* reals;
  Index stride;
  int count;
  Divisor up;

  [[nodiscard]] CRUNCH_INLINE TapPhase<Tap> phase(const FilterAt& at, int first) const {
    return {reals + at[at_taps] + first * stride, up.value() * stride,
            up.divide(count - first + up.value() - 1).quotient};
  }
};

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

/// With the taps reversed into g, output j is the sum of g[i] x[j down + i]. Write i = q down + d, and sort
/// samples and taps into rows by d: it is then the sum over rows of g_d[q] x_d[j + q], in which nothing is
/// skipped. A lane slides along each row with its samples in registers, and loads one new packet for each
/// packet of taps.
///
/// With `up` above 1, the outputs m up + r of one remainder r are such a filter, and have teams of their own.
template <class T, class Tap>
struct TiledKernel {
  static constexpr int max_lanes = 128;
  static constexpr int registers = 64;
  static constexpr int width = Packet<T>::size;
  static constexpr int held = LaneTile::lane_packets * width;
  using Sums = T[held];

  FilterRows<T> rows;
  TapRows<Tap> taps;
  Divisor down;
  int offset;
  int tile;
  int sample_pitch;
  int tap_pitch;
  Slot<Tap> tap_slot;
  Batch<4> tiles;

  /// `x` is the recording, and its sample `newest` meets the first tap in the tile's first output.
  CRUNCH_INLINE void load(const Worker& lane, const T* x, Index newest, const TapPhase<Tap>& phase,
                          Scratch scratch) const {
    const Index first = newest - (phase.count - 1) - rows.first_sample;
    const int span = (tile - 1) * down.value() + phase.count;
    const Inside there(first, rows.samples, span);
    x += first;
    CRUNCH_UNROLL_BY(4)
    for (int i = lane.rank; i < span; i += lane.count) {
      const auto [column, row] = down.divide(i);
      T* const place = scratch[Slot<T>{}] + row * sample_pitch + column;
      if (there.has(i)) {
        copy_async(place, x + i);
      } else {
        *place = {};
      }
    }
    for_each_index(lane, phase.count, [&](int i) CRUNCH_INLINED {
      const auto [column, row] = down.divide(i);
      scratch[tap_slot][row * tap_pitch + column] = phase[phase.count - 1 - i];
    });
    await_copies();
  }

  CRUNCH_INLINE static void add_row(const Packet<T>* samples, const Packet<Tap, width>* weights, int count,
                                    Sums& sums) {
    constexpr int packets = LaneTile::lane_packets;
    Packet<T> window[packets + 1];
    CRUNCH_UNROLL
    for (int p = 0; p < packets; ++p) window[p] = samples[p];
    const auto slide = [&](int step, int used) CRUNCH_INLINED {
      window[packets] = samples[step + packets];
      const Packet<Tap, width> weight = weights[step];
      CRUNCH_UNROLL
      for (int q = 0; q < width; ++q) {
        if (q >= used) break;
        CRUNCH_UNROLL
        for (int j = 0; j < held; ++j)
          sums[j] = add_product(window[(j + q) / width].values[(j + q) % width], weight.values[q], sums[j]);
      }
      CRUNCH_UNROLL
      for (int p = 0; p < packets; ++p) window[p] = window[p + 1];
    };
    // After so many steps each packet is back in its registers, and none has had to move.
    CRUNCH_UNROLL_BY(4)
    for (int step = 0; step < count / width; ++step) slide(step, width);
    if (count % width > 0) slide(count / width, count % width);
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto [number, remainder] = taps.up.divide(lanes.team().rank);
    const FilterAt at = tiles(number);
    const auto [step, tap] = taps.up.divide(remainder * down.value() + offset);
    const TapPhase<Tap> phase = taps.phase(at, tap);
    T* const samples = scratch[Slot<T>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      load(lane, rows.x + at[at_samples], at[at_part] * tile * down.value() + step, phase, scratch);
    });
    Private<Sums, max_lanes> sums{};
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const auto [whole, longer] = down.divide(phase.count);
      CRUNCH_ROLLED
      for (int row = 0; row < down.value(); ++row) {
        add_row(reinterpret_cast<const Packet<T>*>(samples + row * sample_pitch + lane.rank * held),
                reinterpret_cast<const Packet<Tap, width>*>(scratch[tap_slot] + row * tap_pitch),
                whole + (row < longer ? 1 : 0), sums[lane]);
      }
    });
    // Through scratch, so that neighbouring lanes write neighbouring outputs.
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int p = 0; p < LaneTile::lane_packets; ++p) {
        Packet<T> packet;
        CRUNCH_UNROLL
        for (int i = 0; i < width; ++i) packet.values[i] = sums[lane][p * width + i];
        reinterpret_cast<Packet<T>*>(samples + lane.rank * held)[p] = packet;
      }
    });
    const int up = taps.up.value();
    const Index first = at[at_part] * tile * up + remainder - rows.first_output;
    const Inside wanted(first, rows.outputs, tile * up);
    T* const y = rows.y + at[at_outputs] + first;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int turn = 0; turn < held; ++turn) {
        const int j = lane.rank + turn * lane.count;
        if (wanted.has(j * up)) y[j * up] = samples[j];
      }
    });
  }
};

template <class T, class Tap>
class DirectSums final : public Convolver<T> {
 public:
  DirectSums(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
      : options_(options), is_tiled_(plan.method == FilterMethod::tiled), machine_(machine) {}

  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    const TapRows<Tap> taps{call.taps.re, call.taps.strides.back(), static_cast<int>(options_.taps),
                            Divisor(static_cast<int>(options_.up))};
    is_tiled_ ? run_tiled(space, call, taps) : run_plain(space, call, taps);
  }

 private:
  void run_plain(const ExecutionSpace& space, const FilterCall<T>& call, const TapRows<Tap>& taps) const {
    using Kernel = PlainKernel<T, Tap>;
    for (const Batch<4>& tiles : call.parts(Kernel::tile, call.taps.strides).batches()) {
      launch_teams("crunch::filter::plain", space,
                   {tiles.count, machine_.vectorised ? 1 : Kernel::max_lanes, 0, machine_.lane_order},
                   Kernel{call.rows(), taps, static_cast<int>(options_.down), options_.offset, tiles});
    }
  }

  void run_tiled(const ExecutionSpace& space, const FilterCall<T>& call, const TapRows<Tap>& taps) const {
    const LaneTile tile = lane_tile(options_, filtered_type<T>);
    for (const Batch<4>& tiles : call.parts(tile.outputs * options_.up, call.taps.strides)
                                     .batches(Batch<4>::max_count / options_.up)) {
      launch_teams("crunch::filter::tiled", space,
                   {tiles.count * options_.up, tile.lanes, static_cast<int>(tile.bytes), machine_.lane_order},
                   TiledKernel<T, Tap>{call.rows(), taps, Divisor(static_cast<int>(options_.down)),
                                       static_cast<int>(options_.offset), tile.outputs,
                                       static_cast<int>(tile.sample_pitch), static_cast<int>(tile.tap_pitch),
                                       Slot<Tap>{static_cast<int>(tile.sample_bytes)}, tiles});
    }
  }

  FilterOptions options_;
  bool is_tiled_;
  Machine machine_;
};

}  // namespace

template <class T>
ConvolverPointer<T> direct_sums(const FilterOptions& options, const FilterPlan& plan,
                                const Machine& machine) {
  if (options.complex_taps) return std::make_unique<DirectSums<T, T>>(options, plan, machine);
  return std::make_unique<DirectSums<T, Real<T>>>(options, plan, machine);
}

template ConvolverPointer<f32> direct_sums(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<f64> direct_sums(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c64> direct_sums(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c128> direct_sums(const FilterOptions&, const FilterPlan&, const Machine&);

}  // namespace crunch::detail
