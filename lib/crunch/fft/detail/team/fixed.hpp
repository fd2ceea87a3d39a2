#pragma once

#include "crunch/fft/detail/plans/fixed_plan.hpp"
#include "crunch/fft/detail/team/butterfly.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch {

/// The passes of a FixedPlan, over the points that the lanes hold: `team_fft` taken apart, for callers that
/// work on those registers before or after `run`.
template <class R, class Plan>
struct FixedPasses {
  static constexpr int count = Plan::shape.radices.count;
  static constexpr int last = count - 1;
  static constexpr int held = Plan::shape.held;
  static constexpr unsigned columns = Plan::shape.columns;
  static constexpr unsigned lanes_per_line = Plan::shape.lanes_per_line;
  static constexpr int group_words = Plan::shape.group_pitch() * columns;
  static constexpr bool in_turn = Plan::shape.in_turn;

  template <int Pass>
  struct Sizes {
    static constexpr int radix = Plan::shape.radices[Pass];
    static constexpr int butterflies = Plan::shape.butterflies(Pass);
    static constexpr int rounds = Plan::shape.rounds(Pass);
    static constexpr unsigned span = Plan::shape.span(Pass);
    static constexpr int leg_pitch = Plan::shape.leg_pitch(Pass);
    static constexpr int twiddle_offset = Plan::shape.twiddle_offset(Pass);
  };

  using Points = Private<Complex<R>[held], Plan::lanes>;

  CRUNCH_INLINE static int group(const Worker& lane) { return lane.rank / (columns * lanes_per_line); }
  CRUNCH_INLINE static int column(const Worker& lane) { return lane.rank % columns; }
  CRUNCH_INLINE static int position(const Worker& lane) { return lane.rank / columns % lanes_per_line; }
  CRUNCH_INLINE static int line(const Worker& lane) { return group(lane) * columns + column(lane); }

  /// Calls `body(butterfly, slot)` for the lane's butterflies; their legs are held from `slot` on.
  template <int Pass, class Body>
  CRUNCH_INLINE static void for_each_butterfly(const Worker& lane, const Body& body) {
    using Size = Sizes<Pass>;
    CRUNCH_UNROLL
    for (int round = 0; round < Size::rounds; ++round) {
      const int butterfly = position(lane) + round * lanes_per_line;
      const bool whole_round = (round + 1) * lanes_per_line <= Size::butterflies;
      if (whole_round || butterfly < Size::butterflies) body(butterfly, round * Size::radix);
    }
  }

  /// Calls `body(index, slot)` for the lane's points: its inputs for pass 0, its outputs for the last.
  template <int Pass, class Body>
  CRUNCH_INLINE static void for_each_point(const Worker& lane, const Body& body) {
    for_each_butterfly<Pass>(lane, [&](int butterfly, int slot) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int leg = 0; leg < Sizes<Pass>::radix; ++leg) {
        body(butterfly + leg * Sizes<Pass>::butterflies, slot + leg);
      }
    });
  }

  /// A lane that sits a round out must not seem to keep its old points, or they stay in registers.
  template <class Part>
  CRUNCH_INLINE static void clear(Complex<R> (&points)[held], const Part& part) {
    CRUNCH_UNROLL
    for (int slot = 0; slot < held; ++slot) part(points[slot]) = {};
  }

  /// Hands `part` of each output of `Pass` to the lane that takes it into the next pass. The caller
  /// closes the phase of reading.
  ///
  /// In Stockham's order, a pass of radix r and span s puts leg l of butterfly b at the point
  ///
  ///     x = (b / s) s r + l s + b % s,   so that   l = x / s % r   and   b = x / (s r) * s + x % s.
  ///
  /// We write it to column b of row l instead, which neighbouring lanes do without conflicts, and leave the
  /// arithmetic to the reader. Leg m of its butterfly c is the point x = c + m B, where B is the number of
  /// butterflies in the next pass. Since s r divides B, all legs lie in the row of x = c, B / r columns
  /// apart.
  template <int Pass, class Word, class Part>
  CRUNCH_INLINE static void exchange(const Lanes& lanes, Points& points, Word* words, const Part& part) {
    using From = Sizes<Pass>;
    using To = Sizes<Pass + 1>;
    const auto own = [&](const Worker& lane, int position) CRUNCH_INLINED {
      return words + group(lane) * group_words + position * int{columns} + column(lane);
    };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_butterfly<Pass>(lane, [&](int butterfly, int slot) CRUNCH_INLINED {
        Word* const row = own(lane, butterfly);
        CRUNCH_UNROLL
        for (int leg = 0; leg < From::radix; ++leg) {
          row[leg * From::leg_pitch * int{columns}] = part(points[lane][slot + leg]);
        }
      });
    });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      clear(points[lane], part);
      for_each_butterfly<Pass + 1>(lane, [&](unsigned butterfly, int slot) CRUNCH_INLINED {
        const Word* const row = own(lane, butterfly / From::span % From::radix * From::leg_pitch +
                                              butterfly / To::span * From::span + butterfly % From::span);
        CRUNCH_UNROLL
        for (int leg = 0; leg < To::radix; ++leg) {
          part(points[lane][slot + leg]) = row[leg * (To::butterflies / From::radix) * int{columns}];
        }
      });
    });
  }

  template <int Pass = 0>
  CRUNCH_INLINE static void run(const Lanes& lanes, const Plan& plan, Points& points, Scratch scratch) {
    using Size = Sizes<Pass>;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_butterfly<Pass>(lane, [&](unsigned index, int slot) CRUNCH_INLINED {
        Complex<R>* const legs = points[lane] + slot;
        if constexpr (Pass > 0) {
          twiddle<Size::radix>(legs, plan.twiddles + Size::twiddle_offset + index % Size::span, Size::span);
        }
        butterfly<R, Size::radix>(legs);
      });
    });
    // Only now, so that the butterflies overlap the reads of the exchange before them.
    if constexpr (Pass > 0) lanes.barrier();
    if constexpr (Pass < last) {
      if constexpr (in_turn) {
        exchange<Pass>(lanes, points, scratch[Slot<R>{}], [](Complex<R>& v) -> R& { return v.re; });
        lanes.barrier();
        exchange<Pass>(lanes, points, scratch[Slot<R>{}], [](Complex<R>& v) -> R& { return v.im; });
      } else {
        exchange<Pass>(lanes, points, scratch[Slot<Complex<R>>{}], [](Complex<R>& v) -> auto& { return v; });
      }
      run<Pass + 1>(lanes, plan, points, scratch);
    }
  }
};

/// Transforms `count` lines, from 1 to `plan.lines`. For line t, it reads point i as `load(t)(i)`, and
/// calls `store(t)(k, value)` once for each bin. Every load is done before the first store, so the two may
/// share memory. All `plan.lanes` lanes must call it, with `plan.scratch_bytes` of scratch.
///
/// With this plan `store` may also write to that scratch.
template <class R, int N, Walk W, class Load, class Store>
CRUNCH_INLINE void team_fft(const Lanes& lanes, const FixedPlan<R, N, W>& plan, int count, const Load& load,
                            const Store& store, Scratch scratch) {
  using Passes = FixedPasses<R, FixedPlan<R, N, W>>;
  typename Passes::Points points{};
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    const auto input = load(std::min(Passes::line(lane), count - 1));
    Passes::template for_each_point<0>(
        lane, [&](int i, int slot) CRUNCH_INLINED { points[lane][slot] = input(i); });
  });
  Passes::run(lanes, plan, points, scratch);
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    if (Passes::line(lane) >= count) return;
    const auto output = store(Passes::line(lane));
    Passes::template for_each_point<Passes::last>(
        lane, [&](int k, int slot) CRUNCH_INLINED { output(k, points[lane][slot]); });
  });
}

}  // namespace crunch
