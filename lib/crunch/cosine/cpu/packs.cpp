// A CPU's team transforms as many lines as a SIMD pack is wide, each in its own element of the pack.

#include "crunch/cosine/detail/methods.hpp"
#include "crunch/fft/cpu/passes.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// Where the j-th elements of the lines wait, as packs: the even ones from `even` on, and the odd ones from
/// `odd`.
template <class R>
struct PackPlaces {
  Pack<R>* even;
  Pack<R>* odd;
  Index even_step;
  Index odd_step;

  [[nodiscard]] CRUNCH_INLINE Pack<R>& operator[](unsigned j) const {
    return j % 2 == 0 ? even[j / 2 * even_step] : odd[j / 2 * odd_step];
  }

  /// Those from the element `first` on, which is even.
  [[nodiscard]] CRUNCH_INLINE PackPlaces from(int first) const {
    return {even + first / 2 * even_step, odd + first / 2 * odd_step, even_step, odd_step};
  }
};

/// The lines of one pack. A short last pack repeats a line.
template <class R>
class PackedLines {
 public:
  static constexpr int width = Pack<R>::width;

  PackedLines(const CosineLines<R>& lines, int first, int count)
      : length_(lines.makhoul.length()), stride_(lines.inner.value()), count_(count) {
    for (int line = 0; line < width; ++line) starts_[line] = lines.start(first + std::min(line, count - 1));
  }

  void gather(const R* in, const PackPlaces<R> places) const {
    if (stride_ > 1) return gather_across(in, places);
    for_each_square([&](int j, int size, const auto& start) CRUNCH_INLINED {
      Pack<R> square[width];
      CRUNCH_UNROLL
      for (int line = 0; line < width; ++line) {
        const R* const from = in + start(line) + j;
        square[line] = size == width ? Pack<R>::load(from) : Pack<R>::load(from, size);
      }
      transpose(square);
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) {
        if (i < size) places.from(j)[i] = square[i];
      }
    });
  }

  void scatter(R* out, const PackPlaces<R> places) const {
    if (stride_ > 1) return scatter_across(out, places);
    for_each_square([&](int j, int size, const auto& start) CRUNCH_INLINED {
      Pack<R> square[width];
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) square[i] = i < size ? places.from(j)[i] : Pack<R>{};
      transpose(square);
      CRUNCH_UNROLL
      for (int line = 0; line < width; ++line) {
        R* const to = out + start(line) + j;
        size == width ? square[line].store(to) : square[line].store(to, size);
      }
    });
  }

  /// Through the lines of a later pack, in the so many `advances` of a transform.
  [[nodiscard]] Lookahead::Walk walk(const R* array, int advances) const {
    constexpr Index least_lead_bytes = 2048;
    if (stride_ >= width) return {array + starts_[0], pack_bytes, stride_ * Index{sizeof(R)}};
    const Index bytes = Index{length_} * pack_bytes;
    return {array + starts_[0], std::max(bytes, least_lead_bytes), ceil_div(bytes, advances)};
  }

 private:
  /// Calls `body(j, size, start)` for the `size` elements from j on of contiguous lines, which begin at
  /// `start(line)`. Most squares are whole, and get code without a test.
  template <class Body>
  CRUNCH_INLINE void for_each_square(const Body& body) const {
    const Index length = length_;
    const Index first = starts_[0];
    int j = 0;
    for (; count_ == width && j + width <= length; j += width)
      body(j, width, [&](int line) CRUNCH_INLINED { return first + line * length; });
    for (; j < length; j += width)
      body(j, std::min(width, length_ - j), [&](int line) CRUNCH_INLINED { return starts_[line]; });
  }

  void gather_across(const R* in, const PackPlaces<R> places) const {
    for (int j = 0; j < length_; ++j, in += stride_) {
      if (are_side_by_side()) {
        places[j] = Pack<R>::load(in + starts_[0]);
      } else {
        for (int line = 0; line < width; ++line) places[j].values[line] = in[starts_[line]];
      }
    }
  }

  void scatter_across(R* out, const PackPlaces<R> places) const {
    for (int j = 0; j < length_; ++j, out += stride_) {
      if (are_side_by_side()) {
        places[j].store(out + starts_[0]);
      } else {
        for (int line = 0; line < count_; ++line) out[starts_[line]] = places[j].values[line];
      }
    }
  }

  [[nodiscard]] bool are_side_by_side() const {
    return count_ == width && starts_[width - 1] == starts_[0] + width - 1;
  }

  int length_;
  Index stride_;
  int count_;
  Index starts_[width];
};

template <class R>
struct CosinePacks {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;
  static constexpr int width = Pack<R>::width;

  CosineLines<R> lines;
  MixedPlan<R> plan;
  const MirrorWeights<R>* weights;
  Slot<PackPoint<R>> points;

  /// A team takes several packs of short lines, which spreads the cost of starting it.
  [[nodiscard]] Tiling<int> tiles() const {
    return {.end = lines.count, .size = width * ceil_div(512, lines.makhoul.length())};
  }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), [&](const Tile<int>& tile) {
      for (int first = tile.begin; first < tile.end; first += width) {
        const PackedLines<R> own(lines, first, std::min(width, tile.end - first));
        const int advances = 2 * lines.makhoul.points();
        Lookahead ahead(own.walk(lines.in, advances), own.walk(lines.out, advances));
        lines.makhoul.is_transposed() ? load_values(own, scratch) : load_samples(own, scratch);
        pack_fft(lanes, plan, scratch[points], scratch, ahead);
        lines.makhoul.is_transposed() ? store_samples(own, scratch) : store_values(own, scratch);
      }
    });
  }

  [[nodiscard]] PackPlaces<R> sample_places(Scratch scratch) const {
    Pack<R>* const reals = &scratch[points]->re;
    const int step = lines.makhoul.is_paired() ? 1 : 2;
    return {reals, reals + (lines.makhoul.length() - 1) * step, step, -step};
  }

  /// The values of y wait in the scratch of the transform, which is free before and after it.
  [[nodiscard]] PackPlaces<R> value_places(Scratch scratch) const {
    const int step = lines.makhoul.is_sine() ? -1 : 1;
    Pack<R>* const first = scratch[Slot<Pack<R>>{}] + (step > 0 ? 0 : lines.makhoul.length() - 1);
    return {first, first + step, 2 * step, 2 * step};
  }

  void negate_odd_samples(const PackPlaces<R> samples) const {
    for (int j = 1; j < lines.makhoul.length() && lines.makhoul.is_sine(); j += 2) samples[j] = -samples[j];
  }

  void load_samples(const PackedLines<R>& own, Scratch scratch) const {
    for (int i = 0; i < lines.makhoul.points() && !lines.makhoul.is_paired(); ++i) scratch[points][i].im = {};
    own.gather(lines.in, sample_places(scratch));
    negate_odd_samples(sample_places(scratch));
  }

  void store_samples(const PackedLines<R>& own, Scratch scratch) const {
    negate_odd_samples(sample_places(scratch));
    own.scatter(lines.out, sample_places(scratch));
  }

  void load_values(const PackedLines<R>& own, Scratch scratch) const {
    own.gather(lines.in, value_places(scratch));
    const Makhoul makhoul = lines.makhoul;
    const auto get = [values = scratch[Slot<Pack<R>>{}]](int i) CRUNCH_INLINED { return values[i]; };
    for (int k = 0; k < makhoul.pairs(); ++k)
      makhoul.to_bins(k, weights[k], makhoul.values_of(k, get), scratch[points], 1);
  }

  void store_values(const PackedLines<R>& own, Scratch scratch) const {
    const Makhoul makhoul = lines.makhoul;
    const auto put = [values = scratch[Slot<Pack<R>>{}]](int i, Pack<R> value)
                         CRUNCH_INLINED { values[i] = value; };
    for (int k = 0; k < makhoul.pairs(); ++k) makhoul.from_bins(k, weights[k], scratch[points], 1, put);
    own.scatter(lines.out, value_places(scratch));
  }
};

}  // namespace

template <class R>
CosineLaunch<R> make_cpu_packs(const ExecutionSpace& tables_space, const Makhoul& makhoul,
                               const Machine& machine) {
  std::vector<MirrorWeights<R>> table(makhoul.pairs());
  const auto root = [&](Index k) { return unit_root(k, Index{4} * makhoul.length()); };
  for (int k = 0; k < makhoul.pairs(); ++k) table[k] = makhoul.weights<R>(k, root);
  const Buffer<MirrorWeights<R>> weights = upload(tables_space, "crunch::cosine::weights", table);
  const Radices radices = mixed_radices(makhoul.points());
  const MixedTables<R> tables(tables_space, radices);
  const MixedShape shape = mixed_shape({radices, sizeof(PackPoint<R>)}, machine);
  return [=](const ExecutionSpace& space, const CosineLines<R>& lines) {
    ScratchLayout layout;
    layout.add<std::byte>(shape.scratch_bytes);
    const CosinePacks<R> kernel{lines, tables.plan(shape), weights.data(),
                                layout.add<PackPoint<R>>(lines.makhoul.points())};
    launch_teams("crunch::cosine::packs", space,
                 {workers_for<Mapping::direct>(kernel.tiles()), 1, layout.bytes()}, kernel);
  };
}

template CosineLaunch<float> make_cpu_packs(const ExecutionSpace&, const Makhoul&, const Machine&);
template CosineLaunch<double> make_cpu_packs(const ExecutionSpace&, const Makhoul&, const Machine&);

}  // namespace crunch::detail
