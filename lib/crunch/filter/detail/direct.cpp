// Outputs as sums of products. Only the outputs that are kept are computed, only samples and no inserted
// zeros are multiplied, and no tap is padding: a NaN reaches just the outputs whose taps meet it.

#include "crunch/core/packet.hpp"
#include "crunch/filter/detail/convolver.hpp"
#include "crunch/team/async_copy.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/read_only.hpp"

namespace crunch::detail {
namespace {

template <class Tap>
struct TapRows {
  const Real<Tap>* reals;
  Index stride;
  int count;

  [[nodiscard]] CRUNCH_INLINE Tap operator()(const FilterAt& at, int k) const {
    return read_only(reinterpret_cast<const Tap*>(reals + at[at_taps] + k * stride));
  }
};

/// Position p meets sample p / up with tap p % up, and each sample before it with the tap `up` further on.
template <class T, class Tap>
struct PlainKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 48;
  static constexpr int tile = 2 * max_lanes;

  FilterRows<T> rows;
  TapRows<Tap> taps;
  Divisor up;
  int down;
  Index offset;
  Batch<4> tiles;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const FilterAt at = tiles(lanes.team().rank);
    const Index first = at[at_part] * tile;
    const Inside wanted(first - rows.first_output, rows.outputs, tile);
    const Index position = first * down + offset;
    const Index origin = position / up.value() - rows.first_sample;
    const auto phase = static_cast<int>(position % up.value());
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, tile, [&](int j) CRUNCH_INLINED {
        if (!wanted.has(j)) return;
        const auto [step, tap] = up.divide(phase + j * down);
        const Index newest = origin + step;
        const Inside terms(rows.samples - 1 - newest, rows.samples,
                           up.divide(taps.count - tap + up.value() - 1).quotient);
        const T* const x = rows.x + at[at_samples] + newest;
        T sum{};
        CRUNCH_UNROLL_BY(4)
        for (int t = terms.begin; t < terms.end; ++t)
          sum = add_product(read_only(x - t), taps(at, tap + t * up.value()), sum);
        rows.y[at[at_outputs] + first - rows.first_output + j] = sum;
      });
    });
  }
};

/// With the taps reversed into g, output j is the sum of g[i] x[j down + i]. Write i = q down + d, and sort
/// samples and taps into rows by d: it is then the sum over rows of g_d[q] x_d[j + q], in which nothing is
/// skipped. A lane slides along each row with its samples in registers, and loads one new packet for each
/// packet of taps.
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
  Index offset;
  int tile;
  int sample_pitch;
  int tap_pitch;
  Slot<Tap> tap_slot;
  Batch<4> tiles;

  CRUNCH_INLINE void load(const Worker& lane, const FilterAt& at, Scratch scratch) const {
    const Index first = at[at_part] * tile * down.value() + offset - (taps.count - 1) - rows.first_sample;
    const int span = (tile - 1) * down.value() + taps.count;
    const Inside there(first, rows.samples, span);
    const T* const x = rows.x + at[at_samples] + first;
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
    for_each_index(lane, taps.count, [&](int i) CRUNCH_INLINED {
      const auto [column, row] = down.divide(i);
      scratch[tap_slot][row * tap_pitch + column] = taps(at, taps.count - 1 - i);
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
    const FilterAt at = tiles(lanes.team().rank);
    T* const samples = scratch[Slot<T>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { load(lane, at, scratch); });
    Private<Sums, max_lanes> sums{};
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const auto [whole, longer] = down.divide(taps.count);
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
    const Index first = at[at_part] * tile - rows.first_output;
    const Inside wanted(first, rows.outputs, tile);
    T* const y = rows.y + at[at_outputs] + first;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int turn = 0; turn < held; ++turn) {
        const int j = lane.rank + turn * lane.count;
        if (wanted.has(j)) y[j] = samples[j];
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
    const TapRows<Tap> taps{call.taps.re, call.taps.strides.back(), static_cast<int>(options_.taps)};
    is_tiled_ ? run_tiled(space, call, taps) : run_plain(space, call, taps);
  }

 private:
  void run_plain(const ExecutionSpace& space, const FilterCall<T>& call, const TapRows<Tap>& taps) const {
    using Kernel = PlainKernel<T, Tap>;
    for (const Batch<4>& tiles : call.parts(Kernel::tile, call.taps.strides).batches()) {
      launch_teams("crunch::filter::plain", space,
                   {tiles.count, machine_.vectorised ? 1 : Kernel::max_lanes, 0, machine_.lane_order},
                   Kernel{call.rows(), taps, Divisor(static_cast<int>(options_.up)),
                          static_cast<int>(options_.down), options_.offset, tiles});
    }
  }

  void run_tiled(const ExecutionSpace& space, const FilterCall<T>& call, const TapRows<Tap>& taps) const {
    const LaneTile tile = lane_tile(options_, filtered_type<T>);
    for (const Batch<4>& tiles : call.parts(tile.outputs, call.taps.strides).batches()) {
      launch_teams("crunch::filter::tiled", space,
                   {tiles.count, tile.lanes, static_cast<int>(tile.bytes), machine_.lane_order},
                   TiledKernel<T, Tap>{call.rows(), taps, Divisor(static_cast<int>(options_.down)),
                                       options_.offset, tile.outputs, static_cast<int>(tile.sample_pitch),
                                       static_cast<int>(tile.tap_pitch),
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
