// A CPU's team transforms as many lines as a SIMD pack is wide, each in its own element of the pack.

#include "crunch/cosine/detail/methods.hpp"
#include "crunch/fft/cpu/passes.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The lines of one pack. A short last pack repeats a line.
template <class R>
class PackedLines {
 public:
  static constexpr int width = Pack<R>::width;

  PackedLines(const CosineLines<R>& lines, int first, int count)
      : length_(lines.makhoul.length()), stride_(lines.inner.value()), count_(count) {
    for (int line = 0; line < width; ++line) starts_[line] = lines.start(first + std::min(line, count - 1));
  }

  /// Calls `put(j, pack)` with the j-th element of each line.
  template <class Put>
  CRUNCH_INLINE void gather(const R* in, const Put& put) const {
    for (int j = 0; j < length_ && stride_ == 1; j += width) {
      const int size = std::min(width, length_ - j);
      Pack<R> square[width];
      CRUNCH_UNROLL
      for (int line = 0; line < width; ++line) {
        const R* const from = in + starts_[line] + j;
        square[line] = size == width ? Pack<R>::load(from) : Pack<R>::load(from, size);
      }
      transpose(square);
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) {
        if (i < size) put(j + i, square[i]);
      }
    }
    for (int j = 0; j < length_ && stride_ > 1; ++j, in += stride_) {
      Pack<R> pack;
      if (are_side_by_side()) {
        pack = Pack<R>::load(in + starts_[0]);
      } else {
        for (int line = 0; line < width; ++line) pack.values[line] = in[starts_[line]];
      }
      put(j, pack);
    }
  }

  template <class Get>
  CRUNCH_INLINE void scatter(R* out, const Get& get) const {
    for (int j = 0; j < length_ && stride_ == 1; j += width) {
      const int size = std::min(width, length_ - j);
      Pack<R> square[width];
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) square[i] = i < size ? get(j + i) : Pack<R>{};
      transpose(square);
      CRUNCH_UNROLL
      for (int line = 0; line < width; ++line) {
        if (line < count_) square[line].store(out + starts_[line] + j, size);
      }
    }
    for (int j = 0; j < length_ && stride_ > 1; ++j, out += stride_) {
      const Pack<R> pack = get(j);
      if (are_side_by_side()) {
        pack.store(out + starts_[0]);
      } else {
        for (int line = 0; line < count_; ++line) out[starts_[line]] = pack.values[line];
      }
    }
  }

  /// Through the lines of a later pack, in the so many `advances` of a transform.
  [[nodiscard]] Lookahead::Walk walk(const R* array, int advances) const {
    constexpr Index least_lead_bytes = 2048;
    if (stride_ >= width) return {array + starts_[0], pack_bytes, stride_ * Index{sizeof(R)}};
    const Index bytes = Index{length_} * pack_bytes;
    return {array + starts_[0], std::max(bytes, least_lead_bytes), ceil_div(bytes, advances)};
  }

 private:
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

  void load_samples(const PackedLines<R>& own, Scratch scratch) const {
    const Makhoul makhoul = lines.makhoul;
    Pack<R>* const reals = &scratch[points]->re;
    for (int i = 0; i < makhoul.points() && !makhoul.is_paired(); ++i) scratch[points][i].im = {};
    own.gather(lines.in,
               [&](unsigned j, Pack<R> sample) CRUNCH_INLINED { reals[makhoul.place(j)] = sample; });
    negate_odd_samples(reals);
  }

  void store_samples(const PackedLines<R>& own, Scratch scratch) const {
    const Makhoul makhoul = lines.makhoul;
    Pack<R>* const reals = &scratch[points]->re;
    negate_odd_samples(reals);
    own.scatter(lines.out, [&](unsigned j) CRUNCH_INLINED { return reals[makhoul.place(j)]; });
  }

  void negate_odd_samples(Pack<R>* reals) const {
    for (int j = 1; j < lines.makhoul.length() && lines.makhoul.is_sine(); j += 2)
      reals[lines.makhoul.place(j)] = -reals[lines.makhoul.place(j)];
  }

  /// The values of y wait in the scratch of the transform, which is free before and after it.
  void load_values(const PackedLines<R>& own, Scratch scratch) const {
    const Makhoul makhoul = lines.makhoul;
    Pack<R>* const values = scratch[Slot<Pack<R>>{}];
    own.gather(lines.in, [&](int j, Pack<R> value) CRUNCH_INLINED { values[j] = value; });
    if (makhoul.is_sine()) std::reverse(values, values + makhoul.length());
    for (int k = 0; k < makhoul.pairs(); ++k) {
      makhoul.to_bins(k, weights[k], makhoul.values_of(k, [&](int i) CRUNCH_INLINED { return values[i]; }),
                      scratch[points], 1);
    }
  }

  void store_values(const PackedLines<R>& own, Scratch scratch) const {
    const Makhoul makhoul = lines.makhoul;
    Pack<R>* const values = scratch[Slot<Pack<R>>{}];
    for (int k = 0; k < makhoul.pairs(); ++k) {
      makhoul.from_bins(k, weights[k], scratch[points], 1,
                        [&](int i, Pack<R> value) CRUNCH_INLINED { values[i] = value; });
    }
    if (makhoul.is_sine()) std::reverse(values, values + makhoul.length());
    own.scatter(lines.out, [&](int j) CRUNCH_INLINED { return values[j]; });
  }
};

}  // namespace

template <class R>
CosineLaunch<R> make_cpu_cosine(const ExecutionSpace& tables_space, const Radices& radices,
                                const Machine& machine) {
  const MixedTables<R> tables(tables_space, radices);
  const MixedShape shape = mixed_shape({radices, sizeof(PackPoint<R>)}, machine);
  return [=](const ExecutionSpace& space, const CosineLines<R>& lines, const MirrorWeights<R>* weights) {
    ScratchLayout layout;
    layout.add<std::byte>(shape.scratch_bytes);
    const CosinePacks<R> kernel{lines, tables.plan(shape), weights,
                                layout.add<PackPoint<R>>(lines.makhoul.points())};
    launch_teams("crunch::cosine::packs", space,
                 {workers_for<Mapping::direct>(kernel.tiles()), 1, layout.bytes()}, kernel);
  };
}

template CosineLaunch<float> make_cpu_cosine(const ExecutionSpace&, const Radices&, const Machine&);
template CosineLaunch<double> make_cpu_cosine(const ExecutionSpace&, const Radices&, const Machine&);

}  // namespace crunch::detail
