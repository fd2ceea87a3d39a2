#pragma once

// A GPU's team copies its lines to scratch as points, transforms them there, and writes them back. Which end
// has the samples and which the values of y is a run-time choice, so both directions share the passes.

#include "crunch/cosine/detail/methods.hpp"
#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/detail/team/mixed.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"

namespace crunch::detail {

/// How the lanes of a team cover its lines. Neighbouring lanes take what is neighbouring in memory.
struct LaneGrid {
  /// The lanes along a line, and the lines that they take at once. The first is even, so a lane has only even
  /// samples or only odd ones.
  int along;
  int across;
  /// The one of these two that neighbouring lanes step through.
  Divisor nearest;
  Walk walk;

  struct Place {
    int line;
    int index;
  };

  [[nodiscard]] CRUNCH_INLINE Place operator()(const Worker& lane) const {
    const auto [far, near] = nearest.divide(lane.rank);
    return walk == Walk::along ? Place{far, near} : Place{near, far};
  }
};

template <class R, class Plan>
struct CosineInScratch {
  static constexpr bool is_mixed = std::is_same_v<Plan, MixedPlan<R>>;
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = mixed_registers(sizeof(Complex<R>));
  static constexpr bool large_scratch = true;

  CosineLines<R> lines;
  Plan plan;
  const MirrorWeights<R>* weights;
  /// A team may hold more lines than the plan transforms at once, to cover whole sectors across them.
  int team_lines;
  LaneGrid sample_grid;
  LaneGrid pair_grid;
  Slot<Complex<R>> points;

  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const { return {.end = lines.count, .size = team_lines}; }
  [[nodiscard]] CRUNCH_INLINE int pitch() const { return lines.makhoul.points() | 1; }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), [&](const Tile<int>& own) CRUNCH_INLINED {
      Complex<R>* const held = scratch[points];
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        lines.makhoul.is_transposed() ? load_values(lane, own, held) : load_samples(lane, own, held);
      });
      CRUNCH_ROLLED
      for (int first = 0; first < own.size(); first += plan.lines)
        transform(lanes.opaque(), held + first * pitch(), std::min(+plan.lines, own.size() - first), scratch);
      if constexpr (!is_mixed) lanes.barrier();
      lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
        lines.makhoul.is_transposed() ? store_samples(lane, own, held) : store_values(lane, own, held);
      });
    });
  }

  CRUNCH_INLINE void transform(const Lanes& lanes, Complex<R>* held, int count, Scratch scratch) const {
    const auto load = [&](int line) CRUNCH_INLINED {
      return [from = held + line * pitch()](int i) CRUNCH_INLINED { return from[i]; };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      return [to = held + line * pitch()](int k, const Complex<R>& bin) CRUNCH_INLINED { to[k] = bin; };
    };
    team_fft(lanes, plan, count, load, store, scratch);
  }

  /// Calls `body(real, sample)` for each of the lane's samples, with its place in scratch and in `array`.
  template <class Element, class Body>
  CRUNCH_INLINE void for_each_sample(const Worker& lane, const Tile<int>& own, Complex<R>* held,
                                     Element* array, const Body& body) const {
    const Makhoul& makhoul = lines.makhoul;
    const auto [first_line, first] = sample_grid(lane);
    const int along = sample_grid.along;
    const int step = (first % 2 == 0 ? along : -along) / (makhoul.is_paired() ? 2 : 1);
    const Index stride = Index{along} * lines.inner.value();
    CRUNCH_ROLLED
    for (int line = first_line; line < own.size(); line += sample_grid.across) {
      R* const reals = &held[line * pitch()].re;
      int place = makhoul.place(first);
      Element* sample = array + lines.start(own.begin + line) + Index{first} * lines.inner.value();
      CRUNCH_UNROLL_BY(4)
      for (int j = first; j < makhoul.length(); j += along, place += step, sample += stride)
        body(reals + place, sample);
    }
  }

  [[nodiscard]] CRUNCH_INLINE bool negates(const Worker& lane) const {
    return lines.makhoul.is_sine() && sample_grid(lane).index % 2 == 1;
  }

  CRUNCH_INLINE void load_samples(const Worker& lane, const Tile<int>& own, Complex<R>* held) const {
    for_each_sample(lane, own, held, lines.in,
                    [](R* real, const R* sample) CRUNCH_INLINED { copy_async(real, sample); });
    if (!lines.makhoul.is_paired())
      for_each_sample(lane, own, held, lines.in, [](R* real, const R*) CRUNCH_INLINED { real[1] = 0; });
    await_copies();
    if (negates(lane))
      for_each_sample(lane, own, held, lines.in, [](R* real, const R*) CRUNCH_INLINED { *real = -*real; });
  }

  CRUNCH_INLINE void store_samples(const Worker& lane, const Tile<int>& own, Complex<R>* held) const {
    const R sign = negates(lane) ? -1 : 1;
    for_each_sample(lane, own, held, lines.out,
                    [&](const R* real, R* sample) CRUNCH_INLINED { *sample = sign * *real; });
  }

  [[nodiscard]] CRUNCH_INLINE MirrorWeights<R> weights_of(int k) const {
    using Part = Packet<R>;
    struct Parts {
      Part parts[sizeof(MirrorWeights<R>) / sizeof(Part)];
    } all;
    CRUNCH_UNROLL
    for (unsigned i = 0; i < sizeof(all) / sizeof(Part); ++i)
      all.parts[i] = read_only(reinterpret_cast<const Part*>(weights + k) + i);
    MirrorWeights<R> result;
    memcpy(&result, &all, sizeof(all));
    return result;
  }

  /// A lane gets the values of several pairs before it puts any, to have their loads in flight together.
  CRUNCH_INLINE void load_values(const Worker& lane, const Tile<int>& own, Complex<R>* held) const {
    constexpr int depth = 4;
    const Makhoul& makhoul = lines.makhoul;
    const auto [first_line, first] = pair_grid(lane);
    const int stride = lines.bin_stride();
    CRUNCH_ROLLED
    for (int line = first_line; line < own.size(); line += pair_grid.across) {
      const R* const y = lines.in + lines.start(own.begin + line) + lines.first_bin();
      const auto get = [&](int i) CRUNCH_INLINED { return y[Index{i} * stride]; };
      CRUNCH_ROLLED
      for (int round = first; round < makhoul.pairs(); round += depth * pair_grid.along) {
        MirrorPair<R> values[depth];
        const auto for_each_pair = [&](const auto& body) CRUNCH_INLINED {
          CRUNCH_UNROLL
          for (int i = 0; i < depth; ++i) {
            if (const int k = round + i * pair_grid.along; k < makhoul.pairs()) body(k, values[i]);
          }
        };
        for_each_pair([&](int k, MirrorPair<R>& pair) CRUNCH_INLINED { pair = makhoul.values_of(k, get); });
        for_each_pair([&](int k, const MirrorPair<R>& pair) CRUNCH_INLINED {
          makhoul.to_bins(k, weights_of(k), pair, held + line * pitch(), 1);
        });
      }
    }
  }

  CRUNCH_INLINE void store_values(const Worker& lane, const Tile<int>& own, const Complex<R>* held) const {
    const auto [first_line, first] = pair_grid(lane);
    const int stride = lines.bin_stride();
    CRUNCH_ROLLED
    for (int line = first_line; line < own.size(); line += pair_grid.across) {
      R* const y = lines.out + lines.start(own.begin + line) + lines.first_bin();
      const auto put = [&](int i, R value) CRUNCH_INLINED { y[Index{i} * stride] = value; };
      CRUNCH_UNROLL_BY(2)
      for (int k = first; k < lines.makhoul.pairs(); k += pair_grid.along)
        lines.makhoul.from_bins(k, weights_of(k), held + line * pitch(), 1, put);
    }
  }
};

}  // namespace crunch::detail
