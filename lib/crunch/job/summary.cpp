#include "crunch/job/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/sys/failure.hpp"

namespace crunch::job {
namespace {

using stream::StageSeconds;

constexpr std::array<std::pair<const char*, double StageSeconds::*>, 5> stages{
    {{"read", &StageSeconds::read},
     {"upload", &StageSeconds::upload},
     {"compute", &StageSeconds::compute},
     {"download", &StageSeconds::download},
     {"write", &StageSeconds::write}}};

}  // namespace

RankSummary combine(RankSummary mine, const Schedule& schedule, const ranks::World& world) {
  const auto longest = [&](double seconds) { return std::ranges::max(world.gather(seconds)); };
  RankSummary all{longest(mine.startup_seconds), longest(mine.verify_seconds)};
  for (const auto& [name, seconds] : stages) all.work.seconds.*seconds = longest(mine.work.seconds.*seconds);
  mine.work.tally.gaps.resize(schedule.read_count());
  for (const auto& numbers : world.gather(mine.work.tally.numbers()))
    all.work.tally += stream::Tally::from(numbers);
  for (const Index bytes : world.gather(mine.work.bytes_reused)) all.work.bytes_reused += bytes;
  for (const Verdict& verdict : world.gather(mine.verdict)) all.verdict += verdict;
  return all;
}

h5::Attributes facts_of(const RankSummary& summary, bool was_verified) {
  const Work& work = summary.work;
  h5::Attributes facts{{"seconds_startup", summary.startup_seconds},
                       {"bytes_reused", work.bytes_reused},
                       {"non_finite", work.tally.non_finite},
                       {"underflowed", work.tally.underflowed}};
  for (const auto& [name, seconds] : stages) facts[std::string("seconds_") + name] = work.seconds.*seconds;
  if (was_verified) {
    facts.insert({{"seconds_verify", summary.verify_seconds},
                  {"verify_error", summary.verdict.error},
                  {"verify_tolerance", summary.verdict.tolerance},
                  {"verify_items", summary.verdict.items},
                  {"verify_values", summary.verdict.values}});
    if (summary.verdict.items > 0 && summary.verdict.values == 0) {
      sys::warn("--verify found no finite value to check");
    }
  }
  return facts;
}

Index tell_gaps(const Schedule& schedule, const Inputs& inputs, const stream::Tally& tally) {
  // An input that is read several times shows the same gaps each time.
  std::vector<Index> gaps(inputs.streamed().size());
  for (const graph::Pass& pass : schedule.passes) {
    for (std::size_t i = 0; i < pass.reads.size(); ++i) {
      const auto input = schedule.input_of(pass.reads[i]);
      if (input) gaps[*input] = std::max(gaps[*input], tally.gaps[pass.first_read + i]);
    }
  }
  Index all = 0;
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    if (gaps[i] == 0) continue;
    std::string fate;
    for (const DatasetSource* dataset : inputs.streamed()[i].datasets) {
      const std::string own = dataset->array().what_becomes_of_gaps();
      if (fate != own) fate += own;
    }
    sys::warn(fmt::format("{} has {} gap{}{}", inputs.streamed()[i].value.name, gaps[i],
                          gaps[i] == 1 ? "" : "s", fate));
    all += gaps[i];
  }
  return all;
}

}  // namespace crunch::job
