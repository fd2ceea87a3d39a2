#include "crunch/filter/zero_taps.hpp"

#include <cmath>
#include <limits>

#include "crunch/team/launch.hpp"

namespace crunch {
namespace {

/// Nearly all samples are finite, so a team only looks through some of them, in the order of memory.
template <class R>
struct ZeroTapsKernel {
  static constexpr int max_lanes = on_gpu ? 256 : 1;
  static constexpr int registers = 64;
  static constexpr int team_reals = 4096;

  FilterOptions options;
  ZeroTaps zeros;
  FilteredLines arrays;
  int parts;
  Index reals;

  /// Spoils the outputs in which a sample meets the taps with the numbers from `first_tap` up to `end_tap`.
  CRUNCH_INLINE void spoil(Index sample, Index first_tap, Index end_tap) const {
    const LineLayout& lines = arrays.lines;
    const Stretch& x = arrays.x;
    const Stretch& y = arrays.y;
    const Index row = sample / lines.inner;
    const Index position = (x.first + row % x.count) * options.up - options.offset;
    const auto output_at = [&](Index tap) CRUNCH_INLINED {
      return std::clamp(ceil_div(std::max<Index>(position + tap, 0), options.down), y.first, y.end());
    };
    for (Index output = output_at(first_tap); output < output_at(end_tap); ++output) {
      const Index place = (row / x.count * y.count + output - y.first) * lines.inner + sample % lines.inner;
      for (int part = 0; part < parts; ++part)
        static_cast<R*>(y.data)[place * parts + part] = std::numeric_limits<R>::quiet_NaN();
    }
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index first = Index{lanes.team().rank} * team_reals;
    const auto count = static_cast<int>(std::min<Index>(reals - first, +team_reals));
    const R* const x = static_cast<const R*>(arrays.x.data) + first;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      int found = 0;
      CRUNCH_UNROLL_BY(8)
      for (int i = lane.rank; i < count; i += max_lanes) found |= !std::isfinite(x[i]);
      for (int i = lane.rank; found != 0 && i < count; i += max_lanes) {
        if (std::isfinite(x[i])) continue;
        spoil((first + i) / parts, -zeros.before, 0);
        spoil((first + i) / parts, options.taps, options.taps + zeros.after);
      }
    });
  }
};

}  // namespace

void apply_zero_taps(const ExecutionSpace& space, const FilterOptions& options, ZeroTaps zeros,
                     const FilteredLines& arrays) {
  const auto parts = static_cast<int>(arrays.type.parts());
  const Index reals = arrays.lines.count() * arrays.x.count * parts;
  const auto launch = [&]<class R>(R /*zero*/) {
    using Kernel = ZeroTapsKernel<R>;
    launch_teams("crunch::filter::zero_taps", space,
                 {ceil_div(reals, Index{Kernel::team_reals}), Kernel::max_lanes},
                 Kernel{options, zeros, arrays, parts, reals});
  };
  arrays.type.is_double ? launch(f64{}) : launch(f32{});
}

}  // namespace crunch
