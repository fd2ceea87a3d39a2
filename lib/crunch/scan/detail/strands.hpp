#pragma once

// A strand is one segment of one line: what a lane of a GPU, or an element of a CPU's pack, goes through.
// Steps count in the filter's direction, from the first sample of the edge.

#include <algorithm>

#include "crunch/scan/lines.hpp"
#include "crunch/scan/recursive_plan.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::detail {

/// One sweep over some segments of real lines.
struct StrandSweep {
  Type type;
  LineLayout lines;
  Stretch x;
  /// Empty for a sweep that only leaves states.
  Stretch y;

  Index samples;
  Index edge;
  Extension extension;
  bool is_backward;

  int order;
  int sections;
  const double* coefficients;
  int segment;
  /// How much earlier than its segment a strand begins.
  int lead;
  Index first_segment;
  Index segments;

  /// One of these is the state before step 0, or else that is zero. An `initial` state has `given_width`.
  const double* steady = nullptr;
  const void* initial = nullptr;
  int given_width = 0;

  /// The end states of the first sweep, as `[width, outer, end_segments, inner]`. A sweep without `powers`
  /// writes them, if they are set, and one with `powers` starts from them.
  double* ends = nullptr;
  Index first_end = 0;
  Index end_segments = 0;
  const double* powers = nullptr;
  int terms = 0;

  void* final_state = nullptr;

  [[nodiscard]] CRUNCH_INLINE int width() const { return sections * order; }
  [[nodiscard]] CRUNCH_INLINE Index times() const { return samples + 2 * edge; }
  [[nodiscard]] CRUNCH_INLINE Index strands() const { return lines.count() * segments; }
  [[nodiscard]] CRUNCH_INLINE Index time_of(Index step) const {
    return is_backward ? times() - 1 - step : step;
  }
  /// From the element of a step to that of the next.
  [[nodiscard]] CRUNCH_INLINE Index stride() const { return is_backward ? -lines.inner : lines.inner; }
};

/// Steps that count from the start of a strand's segment.
struct Steps {
  int begin = 0;
  int end = 0;

  [[nodiscard]] CRUNCH_INLINE bool has(int step) const { return step >= begin && step < end; }
  [[nodiscard]] CRUNCH_INLINE bool has_all(int first, int count) const {
    return first >= begin && first + count <= end;
  }
};

template <class R>
class Strand {
 public:
  Strand() = default;

  /// Neighbours in memory have neighbouring numbers. One past the last has no steps.
  CRUNCH_INLINE Strand(const StrandSweep& sweep, Index number)
      : x(static_cast<const R*>(sweep.x.data)), y(static_cast<R*>(sweep.y.data)) {
    if (number >= sweep.strands()) return;
    const Index row = number / sweep.lines.inner;
    inner_ = number - row * sweep.lines.inner;
    outer_ = row / sweep.segments;
    segment_ = sweep.first_segment + row - outer_ * sweep.segments;
    const Index time = sweep.time_of(segment_ * sweep.segment);
    const auto steps_of = [&](Index first, Index count, int least) CRUNCH_INLINED {
      const Index begin = sweep.is_backward ? time - (first + count - 1) : first - time;
      const auto within = [&](Index step) {
        return static_cast<int>(std::clamp<Index>(step, least, sweep.segment));
      };
      return Steps{within(begin), within(begin + count)};
    };
    all = steps_of(0, sweep.times(), -sweep.lead);
    stored = steps_of(sweep.edge, sweep.samples, -sweep.lead);
    wanted = steps_of(sweep.y.first, sweep.y.count, 0);
    x += offset(sweep, sweep.x.count, time - sweep.edge - sweep.x.first);
    if (y != nullptr) y += offset(sweep, sweep.y.count, time - sweep.y.first);
  }

  /// The sample of any of its steps, be it stored or in the edge.
  [[nodiscard]] CRUNCH_INLINE R sample(const StrandSweep& sweep, int step) const {
    const Index time = sweep.time_of(segment_ * sweep.segment + step) - sweep.edge;
    const Index end = std::clamp<Index>(time, 0, sweep.samples - 1);
    const auto at = [&](Index place) CRUNCH_INLINED {
      return x[step * sweep.stride() + (place - time) * sweep.lines.inner];
    };
    if (time == end || sweep.extension == Extension::constant) return at(end);
    return sweep.extension == Extension::even ? at(2 * end - time) : 2 * at(end) - at(2 * end - time);
  }

  /// Writes the state before its first step, whose values are `pitch` apart.
  CRUNCH_INLINE void start(const StrandSweep& sweep, double* state, int pitch) const {
    for (int k = 0; k < sweep.width(); ++k) state[k * pitch] = 0;
    if (all.end == 0) return;
    if (segment_ * sweep.segment + all.begin > 0) {
      if (sweep.powers != nullptr) add_earlier_ends(sweep, state, pitch);
    } else if (sweep.steady != nullptr) {
      const double first = sample(sweep, all.begin);
      for (int k = 0; k < sweep.width(); ++k) state[k * pitch] = sweep.steady[k] * first;
    } else if (sweep.initial != nullptr) {
      for (int k = 0; k < sweep.given_width; ++k)
        state[k * pitch] = static_cast<const R*>(sweep.initial)[offset(sweep, sweep.given_width, k)];
      shift(sweep, state, pitch, 1);
    }
  }

  /// Takes the state after its last step, if the sweep is for that.
  CRUNCH_INLINE void finish(const StrandSweep& sweep, double* state, int pitch) const {
    if (all.end == 0) return;
    if (sweep.final_state != nullptr) {
      shift(sweep, state, pitch, -1);
      for (int k = 0; k < sweep.given_width; ++k)
        static_cast<R*>(sweep.final_state)[offset(sweep, sweep.given_width, k)] =
            static_cast<R>(state[k * pitch]);
    } else if (sweep.ends != nullptr && sweep.powers == nullptr) {
      for (int k = 0; k < sweep.width(); ++k) own_end(sweep)[k * end_pitch(sweep)] = state[k * pitch];
    }
  }

  /// Where the sample and the output of step 0 would be, even if the arrays begin after that.
  const R* x = nullptr;
  R* y = nullptr;
  /// The steps that it takes, those whose samples are not in the edge, and those whose outputs are wanted.
  Steps all;
  Steps stored;
  Steps wanted;

 private:
  [[nodiscard]] CRUNCH_INLINE Index offset(const StrandSweep& sweep, Index times, Index time) const {
    return (outer_ * times + time) * sweep.lines.inner + inner_;
  }

  [[nodiscard]] CRUNCH_INLINE double* own_end(const StrandSweep& sweep) const {
    return sweep.ends + offset(sweep, sweep.end_segments, segment_ - sweep.first_end);
  }

  [[nodiscard]] CRUNCH_INLINE static Index end_pitch(const StrandSweep& sweep) {
    return sweep.lines.count() * sweep.end_segments;
  }

  /// From SciPy's state to the shifted one, or with a `sign` of -1 back.
  CRUNCH_INLINE static void shift(const StrandSweep& sweep, double* state, int pitch, double sign) {
    constexpr int values = RecursivePlan::section_values;
    for (int s = 0; sweep.order == 2 && s < sweep.sections; ++s) {
      const double by = sign * sweep.coefficients[s * values + values - 1];
      if (by != 0) state[(2 * s + 1) * pitch] += by * state[2 * s * pitch];
    }
  }

  /// A section's state depends only on those of the sections up to it.
  CRUNCH_INLINE void add_earlier_ends(const StrandSweep& sweep, double* state, int pitch) const {
    const int width = sweep.width();
    const auto terms = static_cast<int>(std::min<Index>(segment_, +sweep.terms));
    for (int row = 0; row < width; row += 2) {
      double first = 0;
      double second = 0;
      for (int column = 0; column < row + 2; ++column) {
        const double* const ends = own_end(sweep) + column * end_pitch(sweep);
        CRUNCH_UNROLL_BY(4)
        for (int term = terms - 1; term >= 0; --term) {
          const double end = ends[-(term + 1) * sweep.lines.inner];
          const double* const power = sweep.powers + (term * width + column) * width + row;
          first = mul_add(power[0], end, first);
          second = mul_add(power[1], end, second);
        }
      }
      state[row * pitch] = first;
      state[(row + 1) * pitch] = second;
    }
  }

  Index outer_ = 0;
  Index inner_ = 0;
  Index segment_ = 0;
};

void strands_on_cpu(const ExecutionSpace& space, const StrandSweep& sweep);
CRUNCH_GPU_CODE void strands_on_gpu(const ExecutionSpace& space, const StrandSweep& sweep, LaneOrder order);

}  // namespace crunch::detail
