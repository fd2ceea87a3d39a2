#pragma once

#include "engine/job/runner.hpp"
#include "engine/job/verify.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/publishing/range_verdict.hpp"

// Turns what the ranks did and counted into the facts of the report.
namespace crunch::job {

/// What a rank tells the leader at the end.
struct RankSummary {
  double startup_seconds = 0;
  Work work{};
};

/// `tally`, with each list as long as it can get in this job.
[[nodiscard]] Tally at_full_length(Tally tally, const Schedule& schedule);

/// Every rank calls it. Counts add up, and of the times the longest holds.
[[nodiscard]] RankSummary combine(const RankSummary& mine, const Schedule& schedule,
                                  const ranks::World& world);

[[nodiscard]] h5::Attributes facts_of(const RankSummary& summary);

/// Every rank calls it, with its own verdict and the time that this took.
[[nodiscard]] h5::Attributes facts_of(const Verdict& mine, double seconds, const ranks::World& world);

/// The calls of which the `tally` has seen a sample.
[[nodiscard]] output::SampledCalls sampled_calls(const Schedule& schedule, const Tally& tally);

/// The `non_finite` and `underflowed` of each result, by its path.
[[nodiscard]] std::map<std::string, h5::Attributes> counts_of_results(const Schedule& schedule,
                                                                      const Tally& tally);

/// Warns of each input's gaps, and returns how many there are in all.
Index tell_gaps(const Schedule& schedule, const Inputs& inputs, const Tally& tally);

}  // namespace crunch::job
