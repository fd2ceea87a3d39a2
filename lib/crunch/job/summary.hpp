#pragma once

#include "crunch/h5/attributes.hpp"
#include "crunch/job/runner.hpp"
#include "crunch/job/verify.hpp"

namespace crunch::job {

/// What a rank tells the leader at the end.
struct RankSummary {
  double startup_seconds = 0;
  double verify_seconds = 0;
  Work work{};
  Verdict verdict{};
};

/// That of all ranks, each of which calls it. Counts add up. Of the times, the longest holds.
[[nodiscard]] RankSummary combine(RankSummary mine, const Schedule& schedule, const ranks::World& world);

[[nodiscard]] h5::Attributes facts_of(const RankSummary& summary, bool was_verified);

/// Warns of each input's gaps, and returns how many there are in all.
Index tell_gaps(const Schedule& schedule, const Inputs& inputs, const stream::Tally& tally);

}  // namespace crunch::job
