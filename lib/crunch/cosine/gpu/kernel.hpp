#pragma once

// A GPU's team copies its lines to scratch as points, transforms them there, and writes them back. Which end
// has the samples and which the values of y is a run-time choice, so both directions share the passes.

#include "crunch/cosine/gpu/samples.hpp"
#include "crunch/cosine/gpu/values.hpp"
#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/detail/team/mixed.hpp"

namespace crunch::detail {

template <class R, class Plan>
struct CosineInScratch {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = mixed_registers(sizeof(Complex<R>));
  static constexpr bool large_scratch = true;

  CosineLines<R> lines;
  Plan plan;
  const MirrorWeights<R>* weights;
  /// A team may hold more lines than the plan transforms at once, to cover whole sectors across them.
  int team_lines;
  CosineLayout layout;
  Slot<Complex<R>> points;

  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const { return {.end = lines.count, .size = team_lines}; }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    load(lanes, own_lines(lanes, scratch), scratch);
    lanes.barrier();
    const TeamLines<R> own = own_lines(lanes, scratch);
    CRUNCH_ROLLED
    for (int first = 0; first < own.count; first += plan.lines)
      transform(lanes.opaque(), own.points(first), std::min(+plan.lines, own.count - first), scratch);
    // A mixed plan closes its last phase itself.
    if constexpr (!std::is_same_v<Plan, MixedPlan<R>>) lanes.barrier();
    store(lanes.opaque(), own_lines(lanes, scratch), scratch);
  }

  /// Each step finds them anew, so that nothing of one step stays in registers during the next.
  [[nodiscard]] CRUNCH_INLINE TeamLines<R> own_lines(const Lanes& lanes, Scratch scratch) const {
    const int first = opaque(lanes.team().rank) * team_lines;
    return {lines, layout, first, std::min(+team_lines, lines.count - first), scratch[points]};
  }

  CRUNCH_INLINE void load(const Lanes& lanes, const TeamLines<R>& own, Scratch scratch) const {
    if (!lines.makhoul.is_transposed()) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { load_samples(lane, own); });
    } else if (layout.stages_values) {
      load_staged_values(lanes, own, weights, scratch[Slot<R>{}]);
    } else {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { load_values(lane, own, weights); });
    }
  }

  CRUNCH_INLINE void transform(const Lanes& lanes, Complex<R>* held, int count, Scratch scratch) const {
    const auto from = [&](int line) CRUNCH_INLINED {
      return [own = held + line * layout.pitch](int i) CRUNCH_INLINED { return own[i]; };
    };
    const auto to = [&](int line) CRUNCH_INLINED {
      return [own = held + line * layout.pitch](int k, const Complex<R>& bin)
                 CRUNCH_INLINED { own[k] = bin; };
    };
    team_fft(lanes, plan, count, from, to, scratch);
  }

  CRUNCH_INLINE void store(const Lanes& lanes, const TeamLines<R>& own, Scratch scratch) const {
    if (lines.makhoul.is_transposed()) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { store_samples(lane, own); });
    } else if (layout.stages_values) {
      store_staged_values(lanes, own, weights, scratch[Slot<R>{}]);
    } else {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        bins_to_values(lane, own, weights, ValuesInMemory<R, R>{own, lines.out});
      });
    }
  }
};

}  // namespace crunch::detail
