// The direct sums of a CPU. The outputs j = m up + r of one r all use the same taps, on samples that move on
// by `down` with each period m. Once the samples are sorted into rows by their remainder, those of
// neighbouring periods lie side by side, and fill a SIMD pack.

#include "crunch/filter/detail/convolver.hpp"
#include "crunch/team/cpu/pack.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

template <class T, bool ComplexTaps>
struct PackKernel {
  using R = Real<T>;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  /// Eight sums hide the latency of a multiply-add. Complex taps need one for each of their parts.
  static constexpr int packs = ComplexTaps ? 4 : 8;
  static constexpr int run = packs * Pack<R>::width / parts;
  static_assert(PackTile::least_periods % run == 0);

  FilterRows<T> rows;
  const R* taps;
  Index tap_stride;
  FilterOptions options;
  PackTile tile;
  Batch<4> tiles;

  /// Of the first `columns` of each row.
  void sort_samples(const FilterAt& at, Index first, Index columns, T* __restrict__ sorted) const {
    const Index down = options.down;
    for (Index row = 0; row < down; ++row, ++first, sorted += tile.pitch) {
      const Index begin = std::clamp<Index>(-floor_div(first, down), 0, columns);
      const Index end = std::clamp<Index>(-floor_div(first - rows.samples, down), begin, columns);
      const T* const x = rows.x + at[at_samples] + first;
      std::fill(sorted, sorted + begin, T{});
      if (down == 1) {
        std::copy(x + begin, x + end, sorted + begin);
      } else {
        for (Index i = begin; i < end; ++i) sorted[i] = x[i * down];
      }
      std::fill(sorted + end, sorted + columns, T{});
    }
  }

  /// The terms of the outputs with one remainder, from the newest sample back.
  struct Terms {
    const R* tap;
    Index count;
    Index row;
    Index column;
  };

  [[nodiscard]] Terms terms_of(const FilterAt& at, Index remainder) const {
    const Index position = remainder * options.down + options.offset;
    const Index phase = position % options.up;
    const Index newest = position / options.up - tile.oldest;
    return {taps + at[at_taps] + phase * tap_stride, ceil_div(options.taps - phase, options.up),
            newest % options.down, newest / options.down};
  }

  /// Writes the outputs of `run` periods, whose samples begin at `sorted`.
  void sum(const Terms& terms, const T* sorted, T* out) const {
    Pack<R> sums[packs] = {};
    [[maybe_unused]] Pack<R> by_imaginary[packs] = {};
    const Index pitch = tile.pitch * parts;
    const Index tap_step = options.up * tap_stride;
    const Index last_row = options.down - 1;
    const R* x = reinterpret_cast<const R*>(sorted + terms.column) + terms.row * pitch;
    const R* tap = terms.tap;
    for (Index t = 0, row = terms.row; t < terms.count; ++t, tap += tap_step) {
      CRUNCH_UNROLL
      for (int p = 0; p < packs; ++p) {
        const Pack<R> samples = Pack<R>::load(x + p * Pack<R>::width);
        sums[p] = mul_add(samples, Pack<R>(tap[0]), sums[p]);
        if constexpr (ComplexTaps) by_imaginary[p] = mul_add(samples, Pack<R>(tap[1]), by_imaginary[p]);
      }
      x += row == 0 ? last_row * pitch - parts : -pitch;
      row = row == 0 ? last_row : row - 1;
    }
    CRUNCH_UNROLL
    for (int p = 0; p < packs; p += 2) {
      if constexpr (ComplexTaps) {
        const Complex<Pack<R>> turned = unzip(by_imaginary[p], by_imaginary[p + 1]);
        const Complex<Pack<R>> product{-turned.im, turned.re};
        sums[p] = sums[p] + zip<0>(product);
        sums[p + 1] = sums[p + 1] + zip<1>(product);
      }
      sums[p].store(reinterpret_cast<R*>(out) + p * Pack<R>::width);
      sums[p + 1].store(reinterpret_cast<R*>(out) + (p + 1) * Pack<R>::width);
    }
  }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const FilterAt at = tiles(lanes.team().rank);
    const Index period = at[at_part] * tile.periods;
    const Index first = period * options.up - rows.first_output;
    const Index periods = std::min(tile.periods, round_up(ceil_div(rows.outputs - first, options.up), run));
    T* const sorted = scratch[Slot<T>{}];
    sort_samples(at, period * options.down + tile.oldest - rows.first_sample,
                 periods + tile.pitch - tile.periods, sorted);
    T* const y = rows.y + at[at_outputs];
    for (Index remainder = 0; remainder < options.up; ++remainder) {
      const Terms terms = terms_of(at, remainder);
      for (Index m = 0; m < periods; m += run) {
        const Index j = first + m * options.up + remainder;
        const bool is_whole = j >= 0 && j + (run - 1) * options.up < rows.outputs;
        const bool is_in_place = is_whole && options.up == 1;
        T out[run];
        sum(terms, sorted + m, is_in_place ? y + j : out);
        if (is_in_place) continue;
        for (Index i = 0, place = j; i < run; ++i, place += options.up) {
          if (is_whole || (place >= 0 && place < rows.outputs)) y[place] = out[i];
        }
      }
    }
  }
};

template <class T, bool ComplexTaps>
class PackSums final : public Convolver<T> {
 public:
  explicit PackSums(const FilterOptions& options) : options_(options) {}

  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    const PackTile tile = pack_tile(options_, filtered_type<T>);
    for (const Batch<4>& tiles : call.parts(tile.periods * options_.up, call.taps.strides).batches()) {
      launch_teams("crunch::filter::packs", space, {tiles.count, 1, static_cast<int>(tile.bytes)},
                   PackKernel<T, ComplexTaps>{call.rows(), call.taps.re, call.taps.strides.back(), options_,
                                              tile, tiles});
    }
  }

 private:
  FilterOptions options_;
};

}  // namespace

template <class T>
ConvolverPointer<T> cpu_direct_sums(const FilterOptions& options) {
  if (options.complex_taps) return std::make_unique<PackSums<T, is_complex<T>>>(options);
  return std::make_unique<PackSums<T, false>>(options);
}

template ConvolverPointer<f32> cpu_direct_sums(const FilterOptions&);
template ConvolverPointer<f64> cpu_direct_sums(const FilterOptions&);
template ConvolverPointer<c64> cpu_direct_sums(const FilterOptions&);
template ConvolverPointer<c128> cpu_direct_sums(const FilterOptions&);

}  // namespace crunch::detail
