#include "engine/job/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/failure.hpp"

namespace crunch::job {
namespace {

using stream::StageSeconds;

constexpr std::array<std::pair<const char*, double StageSeconds::*>, 5> stages{
    {{"read", &StageSeconds::read},
     {"upload", &StageSeconds::upload},
     {"compute", &StageSeconds::compute},
     {"download", &StageSeconds::download},
     {"write", &StageSeconds::write}}};

/// For each call: whether its zeros may be values that underflowed, in it or in a call before it. A tail that
/// fades out of the range doesn't count.
std::vector<bool> calls_with_false_zeros(const graph::Graph& graph, const Tally& tally) {
  std::vector<bool> are_false;
  for (const graph::Call& call : graph.calls()) {
    const RangeFindings& findings = tally.findings.at(std::ssize(are_false));
    const auto is_spoilt = [&](graph::ValueId operand) {
      const auto origin = graph.origin(operand);
      return origin && are_false[*origin];
    };
    // A few tiny factors, as in the tail of a pulse, are lost beside the others anyway.
    const bool has_tiny_factors = 100 * findings.count(RangeFindings::may_underflow) > findings.seen();
    are_false.push_back((findings.vanished() > 0 && has_tiny_factors && !findings.is_tail()) ||
                        std::ranges::any_of(call.operands, is_spoilt));
  }
  return are_false;
}

}  // namespace

Tally at_full_length(Tally tally, const Schedule& schedule) {
  tally.gaps.resize(schedule.read_count());
  tally.outputs.resize(schedule.graph.outputs().size());
  for (Index call = 0; call < std::ssize(schedule.graph.calls()); ++call) tally.findings.try_emplace(call);
  return tally;
}

RankSummary combine(const RankSummary& mine, const Schedule& schedule, const ranks::World& world) {
  const auto longest = [&](double seconds) { return std::ranges::max(world.gather(seconds)); };
  RankSummary all{longest(mine.startup_seconds)};
  for (const auto& [name, seconds] : stages) all.work.seconds.*seconds = longest(mine.work.seconds.*seconds);
  for (const auto& numbers : world.gather(at_full_length(mine.work.tally, schedule).numbers()))
    all.work.tally += Tally::from(numbers);
  for (const auto count : {&Work::bytes_reused, &Work::bytes_not_read, &Work::bytes_spilled}) {
    for (const Index bytes : world.gather(mine.work.*count)) all.work.*count += bytes;
  }
  return all;
}

h5::Attributes facts_of(const RankSummary& summary) {
  h5::Attributes facts{{"seconds_startup", summary.startup_seconds},
                       {"bytes_reused", summary.work.bytes_reused}};
  for (const auto& [name, seconds] : stages)
    facts[std::string("seconds_") + name] = summary.work.seconds.*seconds;
  return facts;
}

h5::Attributes facts_of(const Verdict& mine, double seconds, const ranks::World& world) {
  Verdict all;
  for (const Verdict& verdict : world.gather(mine)) all += verdict;
  return {{"seconds_verify", std::ranges::max(world.gather(seconds))},
          {"verify_error", all.error},
          {"verify_tolerance", all.tolerance},
          {"verify_items", all.items},
          {"verify_values", all.values}};
}

output::SampledCalls sampled_calls(const Schedule& schedule, const Tally& tally) {
  output::SampledCalls sampled;
  for (const auto& [id, findings] : tally.findings) {
    const graph::Call& call = schedule.graph.calls()[id];
    if (findings.seen() > 0)
      sampled[static_cast<int>(id)] = {call.name, call.node->grid().results[0].type.is_double, findings};
  }
  return sampled;
}

std::map<std::string, h5::Attributes> counts_of_results(const Schedule& schedule, const Tally& tally) {
  const graph::Graph& graph = schedule.graph;
  const std::vector<bool> has_false_zeros = calls_with_false_zeros(graph, tally);
  std::map<std::string, h5::Attributes> counts;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const graph::Output& output = graph.outputs()[i];
    const Census& census = tally.outputs[i];
    const bool counts_zeros =
        graph.value(output.value).type.is_floating() && has_false_zeros[graph.origin(output.value).value()];
    h5::Attributes& own = counts[schedule.name + (schedule.writes_group ? output.suffix : "")];
    const auto add = [&](const char* name, Index count) {
      own[name] = h5::find<Index>(own, name).value_or(0) + count;
    };
    add("non_finite", census.non_finite);
    add("underflowed", census.subnormal + (counts_zeros ? census.zero : 0));
  }
  return counts;
}

Index tell_gaps(const Schedule& schedule, const Inputs& inputs, const Tally& tally) {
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
