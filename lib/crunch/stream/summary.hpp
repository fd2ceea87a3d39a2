#pragma once

#include "crunch/h5/attributes.hpp"
#include "crunch/stream/flow.hpp"
#include "crunch/stream/verify.hpp"

namespace crunch::stream {

/// What a rank tells the leader at the end.
struct RankSummary {
  double startup_seconds = 0;
  double verify_seconds = 0;
  Work work{};
  Verdict verdict{};
};

/// Counts add up. Of the times, the longest holds.
[[nodiscard]] RankSummary combine(const std::vector<RankSummary>& ranks);

[[nodiscard]] h5::Attributes facts_of(const RankSummary& summary, bool was_verified);

void warn_of_gaps(const Inputs& inputs, const Tally& tally);

}  // namespace crunch::stream
