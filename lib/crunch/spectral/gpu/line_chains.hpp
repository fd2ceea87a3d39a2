#pragma once

#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/spectral/detail/segment_transform.hpp"

namespace crunch::detail {

/// Assigns the chains of a batch to the lines of a FixedPlan. The last team's spare lines repeat the last
/// chain.
template <class R, class Plan>
struct LineChains {
  Batch<3> batch;

  [[nodiscard]] CRUNCH_INLINE ChainAt operator()(const Lanes& lanes, const Worker& lane) const {
    return batch(std::min(number(lanes, lane), batch.count - 1));
  }

  [[nodiscard]] CRUNCH_INLINE bool is_spare(const Lanes& lanes, const Worker& lane) const {
    return number(lanes, lane) >= batch.count;
  }

 private:
  CRUNCH_INLINE static int number(const Lanes& lanes, const Worker& lane) {
    return lanes.team().rank * Plan::lines + FixedPasses<R, Plan>::line(lane);
  }
};

}  // namespace crunch::detail
