#include "crunch/filter/detail/direct.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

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
class TiledSums final : public Convolver<T> {
 public:
  TiledSums(const FilterOptions& options, const Machine& machine) : options_(options), machine_(machine) {}

  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    const TapRows<Tap> taps{call.taps.re, call.taps.strides.back(), static_cast<int>(options_.taps),
                            Divisor(static_cast<int>(options_.up))};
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

 private:
  FilterOptions options_;
  Machine machine_;
};

}  // namespace

template <class T>
ConvolverPointer<T> gpu_direct_sums(const FilterOptions& options, const Machine& machine) {
  if (options.complex_taps) return std::make_unique<TiledSums<T, T>>(options, machine);
  return std::make_unique<TiledSums<T, Real<T>>>(options, machine);
}

template ConvolverPointer<f32> gpu_direct_sums(const FilterOptions&, const Machine&);
template ConvolverPointer<f64> gpu_direct_sums(const FilterOptions&, const Machine&);
template ConvolverPointer<c64> gpu_direct_sums(const FilterOptions&, const Machine&);
template ConvolverPointer<c128> gpu_direct_sums(const FilterOptions&, const Machine&);

}  // namespace crunch::detail
