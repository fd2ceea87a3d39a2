#include "crunch/stream/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "crunch/sys/failure.hpp"

namespace crunch::stream {
namespace {

constexpr std::array<std::pair<const char*, double StageSeconds::*>, 5> stages{
    {{"read", &StageSeconds::read},
     {"upload", &StageSeconds::upload},
     {"compute", &StageSeconds::compute},
     {"download", &StageSeconds::download},
     {"write", &StageSeconds::write}}};

std::string what_becomes_of_gaps(const Input& input) {
  std::string text;
  for (const h5::Source* source : input.sources) {
    const std::string part = source->what_becomes_of_gaps();
    if (text.find(part) == std::string::npos) text += part;
  }
  return text;
}

}  // namespace

RankSummary combine(const std::vector<RankSummary>& ranks) {
  RankSummary all;
  for (const RankSummary& rank : ranks) {
    all.startup_seconds = std::max(all.startup_seconds, rank.startup_seconds);
    all.verify_seconds = std::max(all.verify_seconds, rank.verify_seconds);
    for (const auto& [name, seconds] : stages) {
      all.work.seconds.*seconds = std::max(all.work.seconds.*seconds, rank.work.seconds.*seconds);
    }
    all.work.tally += rank.work.tally;
    all.work.bytes_reused += rank.work.bytes_reused;
    all.verdict += rank.verdict;
  }
  return all;
}

h5::Attributes facts_of(const RankSummary& summary, bool was_verified) {
  const Work& work = summary.work;
  h5::Attributes facts{{"seconds_startup", summary.startup_seconds},
                       {"bytes_reused", work.bytes_reused},
                       {"non_finite", work.tally.non_finite},
                       {"gaps", std::reduce(work.tally.gaps.begin(), work.tally.gaps.end())}};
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

void warn_of_gaps(const Inputs& inputs, const Tally& tally) {
  for (std::size_t i = 0; i < inputs.streamed().size(); ++i) {
    const Input& input = inputs.streamed()[i];
    if (tally.gaps[i] == 0) continue;
    sys::warn(fmt::format("{} has {} gap{}{}", input.name(), tally.gaps[i], tally.gaps[i] == 1 ? "" : "s",
                          what_becomes_of_gaps(input)));
  }
}

}  // namespace crunch::stream
