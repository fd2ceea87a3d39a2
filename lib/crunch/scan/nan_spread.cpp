#include "crunch/scan/nan_spread.hpp"

#include <cmath>
#include <limits>

#include "crunch/scan/recursive_plan.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

/// The offsets are an outer place, a segment and an inner place, of real lines.
template <class R>
struct SpreadInSegment {
  static constexpr int registers = 64;
  static constexpr Index never = std::numeric_limits<Index>::max();

  NanSpread job;

  [[nodiscard]] CRUNCH_INLINE Index first_spoilt_time(Index line) const {
    const FirstNotFinite& found = job.found;
    if (found.places == nullptr) return never;
    const Index place = found.places[job.type.is_complex ? line / 2 : line] - found.initial;
    if (place == found.head + found.tail) return never;
    if (job.spoils_whole_line) return 0;
    // The filter itself spoils the next outputs. It knows how soon a NaN in the initial state reaches them.
    constexpr Index delay = RecursivePlan::granule / 2;
    return (place < found.head ? std::max<Index>(place, 0) : found.tail_start + place - found.head) + delay;
  }

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    const Index inner = job.lines.inner;
    const Index begin = std::max((job.y.first / job.segment + at[1]) * job.segment, job.y.first);
    const Index end = std::min(begin - begin % job.segment + job.segment, job.y.end());
    const auto output = [&](Index time) CRUNCH_INLINED -> R& {
      return static_cast<R*>(job.y.data)[(at[0] * job.y.count + time - job.y.first) * inner + at[2]];
    };
    const auto is_sample_nan = [&](Index time) CRUNCH_INLINED {
      const Index held = std::clamp<Index>(time - job.edge - job.x.first, 0, job.x.count - 1);
      return std::isnan(static_cast<const R*>(job.x.data)[(at[0] * job.x.count + held) * inner + at[2]]);
    };
    const Index spoilt = first_spoilt_time(at[0] * inner + at[2]);
    for (Index time = std::max(begin, spoilt); time < end; ++time) {
      if (std::isfinite(output(time))) output(time) = std::numeric_limits<R>::quiet_NaN();
    }
    if (job.fault == nullptr || spoilt < end || std::isfinite(output(end - 1))) return;
    // While the samples stay NaN, as those of a dead channel do, there is nothing to forget.
    if (!is_sample_nan(end - 1) || (job.spoils_whole_line && !is_sample_nan(begin - 1))) job.fault->note(0);
  }
};

template <class R>
struct NoteNotFinite {
  static constexpr int max_lanes = on_gpu ? 256 : 1;
  static constexpr int registers = 40;
  static constexpr int team_values = on_gpu ? 4096 : 32768;

  const R* values;
  Index count;
  Fault* fault;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index first = Index{lanes.team().rank} * team_values;
    const auto own = static_cast<int>(std::min<Index>(count - first, +team_values));
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      int found = 0;
      CRUNCH_UNROLL_BY(8)
      for (int i = lane.rank; i < own; i += max_lanes) found |= !std::isfinite(values[first + i]);
      if (found != 0) fault->note(0);
    });
  }
};

}  // namespace

void note_not_finite(const ExecutionSpace& space, Type type, const void* values, Index count, Fault* fault) {
  const auto launch = [&]<class R>(R /*zero*/) {
    using Kernel = NoteNotFinite<R>;
    launch_teams("crunch::note_not_finite", space,
                 {ceil_div(count, Index{Kernel::team_values}), Kernel::max_lanes},
                 Kernel{static_cast<const R*>(values), count, fault});
  };
  type.is_double ? launch(f64{}) : launch(f32{});
}

void spread_nans(const ExecutionSpace& space, const NanSpread& spread) {
  if (spread.y.count == 0) return;
  NanSpread of_reals = spread;
  of_reals.lines = spread.lines.of_reals(spread.type);
  const Index segments = ceil_div(spread.y.end(), spread.segment) - spread.y.first / spread.segment;
  const auto launch = [&]<class R>(R /*zero*/) {
    launch_elementwise("crunch::spread_nans", space,
                       coordinates<3>({of_reals.lines.outer, segments, of_reals.lines.inner}),
                       SpreadInSegment<R>{of_reals});
  };
  spread.type.is_double ? launch(f64{}) : launch(f32{});
}

}  // namespace crunch
