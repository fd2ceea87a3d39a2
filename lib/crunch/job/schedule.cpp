#include "crunch/job/schedule.hpp"

#include <algorithm>

#include "crunch/stream/budget.hpp"

namespace crunch::job {

Schedule::Write Schedule::write_of(graph::ValueId value) const {
  for (std::size_t p = 0; p < passes.size(); ++p) {
    const auto found = std::ranges::find(passes[p].writes, value);
    if (found != passes[p].writes.end()) return {p, passes[p].grid.results[found - passes[p].writes.begin()]};
  }
  throw std::logic_error("no pass writes " + graph.value(value).name);
}

Region Schedule::held(graph::ValueId value) const {
  const Write write = write_of(value);
  return write.binding.part(regions[write.pass]);
}

std::optional<std::size_t> Schedule::input_of(graph::ValueId value) const {
  if (graph.origin(value)) return std::nullopt;
  return std::ranges::find(graph.inputs(), value) - graph.inputs().begin();
}

bool Schedule::has_outcomes() const {
  return std::ranges::any_of(graph.calls(),
                             [](const graph::Call& call) { return call.node->grid().outcomes.has_value(); });
}

Shape grain_of(const Schedule& schedule, const graph::Pass& pass, const Inputs& inputs) {
  std::vector<stream::Parts> reads;
  for (const graph::ValueId value : pass.reads) {
    const auto input = schedule.input_of(value);
    reads.push_back(input ? inputs.streamed()[*input].parts() : stream::Parts{});
  }
  return stream::grid_grain(pass.grid, reads);
}

Schedule schedule_of(graph::Graph graph, const Inputs& inputs, const JobOptions& options, ranks::Share rank) {
  Schedule schedule{std::move(graph), {}};
  schedule.passes = graph::cut_into_passes(schedule.graph);
  for (const graph::Pass& pass : schedule.passes) {
    const Shape grain = grain_of(schedule, pass, inputs);
    const ranks::Share shard =
        &pass == &schedule.passes.back() ? options.shard.value_or(ranks::Share{}) : ranks::Share{};
    schedule.regions.push_back(ranks::share_of(pass.grid.region(), grain, shard));
    schedule.shares.push_back(ranks::share_of(schedule.regions.back(), grain, rank));
  }
  return schedule;
}

}  // namespace crunch::job
