#include "engine/job/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/failure.hpp"
#include "engine/stream/range_sampler.hpp"

namespace crunch::job {
namespace {

using stream::StageSeconds;

constexpr std::array<std::pair<const char*, double StageSeconds::*>, 5> stages{
    {{"read", &StageSeconds::read},
     {"upload", &StageSeconds::upload},
     {"compute", &StageSeconds::compute},
     {"download", &StageSeconds::download},
     {"write", &StageSeconds::write}}};

/// The calls of a chain, or else `call` alone.
std::vector<graph::Part> parts_of(const graph::Call& call) {
  const graph::FusedCalls* const fused = graph::chained_calls_of(*call.node);
  return fused != nullptr ? fused->parts : std::vector{graph::Part{call.node, call.name, {}}};
}

bool has_false_zeros(const RangeFindings& findings) {
  // A few tiny factors, as in the tail of a pulse, are lost beside the others anyway.
  const bool has_tiny_factors = 100 * findings.count(RangeFindings::may_underflow) > findings.seen();
  return findings.vanished() > 0 && has_tiny_factors && !findings.is_tail();
}

/// For each call: whether its zeros may be values that underflowed, in it or in a call before it. A tail that
/// fades out of the range doesn't count.
std::vector<bool> calls_with_false_zeros(const graph::Graph& graph, const Tally& tally) {
  std::vector<bool> are_false(graph.calls().size());
  for (const auto& [number, findings] : tally.findings) {
    if (has_false_zeros(findings)) are_false[number / graph::FusedCalls::most_parts] = true;
  }
  const auto is_spoilt = [&](graph::ValueId operand) {
    const auto origin = graph.origin(operand);
    return origin && are_false[*origin];
  };
  for (std::size_t call = 0; call < are_false.size(); ++call) {
    if (std::ranges::any_of(graph.calls()[call].operands, is_spoilt)) are_false[call] = true;
  }
  return are_false;
}

}  // namespace

Tally at_full_length(Tally tally, const Schedule& schedule) {
  tally.gaps.resize(schedule.read_count());
  tally.outputs.resize(schedule.graph.outputs().size());
  for (graph::CallId call = 0; call < std::ssize(schedule.graph.calls()); ++call) {
    for (auto part = static_cast<int>(parts_of(schedule.graph.calls()[call]).size()); part-- > 0;)
      tally.findings.try_emplace(stream::findings_number(call, part));
  }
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
  for (const auto& [number, findings] : tally.findings) {
    if (findings.seen() == 0) continue;
    constexpr int most_parts = graph::FusedCalls::most_parts;
    const graph::Part part = parts_of(schedule.graph.calls()[number / most_parts])[number % most_parts];
    sampled[static_cast<int>(number)] = {part.name, part.node->grid().results[0].type.is_double, findings};
  }
  return sampled;
}

std::map<std::string, h5::Attributes> counts_of_results(const Schedule& schedule, const Tally& tally) {
  const graph::Graph& graph = schedule.graph;
  const std::vector<bool> are_zeros_false = calls_with_false_zeros(graph, tally);
  std::map<std::string, h5::Attributes> counts;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const graph::Output& output = graph.outputs()[i];
    const Census& census = tally.outputs[i];
    const bool counts_zeros =
        graph.value(output.value).type.is_floating() && are_zeros_false[graph.origin(output.value).value()];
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
