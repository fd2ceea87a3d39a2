#pragma once

// A GPU's team takes its lines through the passes of detail/column_plan.hpp.

#include "crunch/cosine/detail/methods.hpp"
#include "crunch/cosine/gpu/first_pass.hpp"
#include "crunch/cosine/gpu/join_pass.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"

namespace crunch::detail {

template <class R, bool Transposed>
struct CosineInScratch {
  static constexpr int max_lanes = column_lanes(sizeof(R));
  static constexpr int registers = 16 * sizeof(R);
  static constexpr bool large_scratch = true;

  CosineLines<R> lines;
  ColumnPlan<R> plan;
  ReadAhead ahead;
  /// Few large teams would all load at once, and leave the memory idle while they compute. So each asks for
  /// later lines only once its own are in.
  bool reads_ahead_late;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    if (!reads_ahead_late) ahead.request(lanes);
    if (plan.access == LineAccess::staged) stage_in(lanes, scratch);
    outer_pass<!Transposed>(lanes.opaque(), scratch);
    lanes.barrier();
    if (reads_ahead_late) ahead.request(lanes);
    CRUNCH_ROLLED
    for (int i = 1; i < plan.pass_count; ++i) {
      lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
        inner_pass(lane, plan.passes[Transposed ? plan.pass_count - i : i], scratch[Slot<Complex<R>>{}]);
      });
    }
    outer_pass<Transposed>(lanes.opaque(), scratch);
    if (plan.access == LineAccess::staged) stage_out(lanes, scratch);
  }

  template <bool MovesSamples>
  CRUNCH_INLINE void outer_pass(const Lanes& lanes, Scratch scratch) const {
    const TeamLines<R> own = own_lines(lanes, scratch);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if constexpr (MovesSamples) {
        FirstPass<R, Transposed>{own}(lane);
      } else {
        join_pass<R, Transposed>(lane, own);
      }
    });
  }

  CRUNCH_INLINE void stage_in(const Lanes& lanes, Scratch scratch) const {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_staged(lane, lanes, scratch, lines.in,
                      [](R* staged, const R* x) CRUNCH_INLINED { copy_async(staged, x); });
      await_copies();
    });
  }

  CRUNCH_INLINE void stage_out(const Lanes& lanes, Scratch scratch) const {
    lanes.barrier();
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_staged(lane, lanes, scratch, lines.out,
                      [](const R* staged, R* y) CRUNCH_INLINED { *y = *staged; });
    });
  }

  /// Each step finds them anew, so that nothing of one step stays in registers during the next.
  [[nodiscard]] CRUNCH_INLINE TeamLines<R> own_lines(const Lanes& lanes, Scratch scratch) const {
    const int first = opaque(lanes.team().rank) * plan.lines;
    const int count = std::min(+plan.lines, lines.count - first);
    Complex<R>* const points = scratch[Slot<Complex<R>>{}];
    R* const staged = reinterpret_cast<R*>(scratch[plan.staged]);
    if (plan.access == LineAccess::staged)
      return {plan, staged, staged, 0, count, lines.inner, plan.staged_pitch(), points};
    return {plan, lines.in, lines.out, first, count, lines.inner, plan.length.value(), points};
  }

  /// Calls `body(staged, element)` for the lane's elements of the team's lines in `array`. A lane
  /// takes the same sample of several lines.
  template <class Element, class Body>
  CRUNCH_INLINE void for_each_staged(const Worker& lane, const Lanes& lanes, Scratch scratch, Element* array,
                                     const Body& body) const {
    const int first = lanes.team().rank * plan.lines;
    const int count = std::min(+plan.lines, lines.count - first);
    const int step = plan.length.divide(lane.count).quotient;
    const auto [own, j] = plan.length.divide(lane.rank);
    if (own == step) return;
    R* staged = reinterpret_cast<R*>(scratch[plan.staged]) + own * plan.staged_pitch() + j;
    array += Index{first} * plan.length.value() + lane.rank;
    CRUNCH_UNROLL_BY(4)
    for (int line = own; line < count; line += step) {
      body(staged, array);
      staged += step * plan.staged_pitch();
      advance(array, step * plan.length.value());
    }
  }

  /// A block has fallen apart into groups of radix * span rows. Neighbouring lanes take the same butterfly of
  /// neighbouring blocks.
  CRUNCH_INLINE void inner_pass(const Worker& lane, const ColumnPass& pass, Complex<R>* points) const {
    with_constant<2, max_butterfly + 1>(pass.radix, [&]<int Radix>(Constant<Radix>) CRUNCH_INLINED {
      for_each_index(lane, pass.team_butterflies, [&](int index) CRUNCH_INLINED {
        const int step = opaque(pass.step.value());
        const int span = opaque(pass.span);
        const Division block = plan.by_blocks.divide(index);
        const Division group = pass.step.divide(block.quotient);
        Complex<R>* const place =
            points + block.remainder * plan.pitch + group.quotient * Radix * step + group.remainder;
        Complex<R> legs[Radix];
        const auto twiddle_legs = [&]() CRUNCH_INLINED {
          const int row = plan.complex_columns.divide(group.remainder).quotient;
          apply_twiddles(legs, plan.pass_twiddles + pass.twiddles + row, span);
        };
        CRUNCH_UNROLL
        for (int leg = 0; leg < Radix; ++leg) legs[leg] = place[leg * step];
        if (Transposed && span > 1) twiddle_legs();
        butterfly<R, Radix>(legs);
        if (!Transposed && span > 1) twiddle_legs();
        CRUNCH_UNROLL
        for (int leg = 0; leg < Radix; ++leg) place[leg * step] = legs[leg];
      });
    });
  }
};

}  // namespace crunch::detail
