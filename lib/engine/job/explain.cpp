#include "engine/job/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/sys/parse.hpp"
#include "engine/graph/fused_calls.hpp"
#include "engine/job/runner.hpp"

namespace crunch::job {
namespace {

/// The elements of the largest array of a call.
Index size_of(const graph::Call& call) {
  const graph::Grid& grid = call.node->grid();
  Index elements = 0;
  for (const auto* arrays : {&grid.operands, &grid.results}) {
    for (const graph::Binding& array : *arrays)
      elements = std::max(elements, array.part(grid.region()).size());
  }
  return elements;
}

/// How often, on average, the passes together compute the items of the large call that they repeat most.
/// Small calls, such as those for edges and constants, don't count.
double most_repeats(const Schedule& schedule) {
  const std::vector<graph::Call>& calls = schedule.graph.calls();
  const Index large = std::ranges::max(calls | std::views::transform(size_of)) / 16;
  std::vector<double> repeats(calls.size());
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    for (const graph::Step& step : schedule.passes[p].steps) {
      if (!step.call || size_of(calls[*step.call]) <= large || schedule.regions[p].size() == 0) continue;
      repeats[*step.call] += static_cast<double>(step.place.part(schedule.regions[p]).size()) /
                             static_cast<double>(std::max<Index>(element_count(step.place.shape), 1));
    }
  }
  return std::ranges::max(repeats);
}

/// The same for the elements of a value that one pass reads.
double most_reads(const Schedule& schedule) {
  double most = 0;
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    const graph::Pass& pass = schedule.passes[p];
    std::map<graph::ValueId, double> reads;
    for (std::size_t r = 0; r < pass.reads.size() && schedule.regions[p].size() > 0; ++r) {
      const graph::Binding& operand = pass.grid.operands[r];
      reads[pass.reads[r]] += static_cast<double>(operand.part(schedule.regions[p]).size()) /
                              static_cast<double>(std::max<Index>(element_count(operand.shape), 1));
      most = std::max(most, reads[pass.reads[r]]);
    }
  }
  return most;
}

/// A line for each kernel of `pass` that does the work of several calls. Those of a loop are counted.
std::string fused_lines(const graph::Graph& graph, const graph::Pass& pass) {
  std::vector<std::string> lines;
  std::map<std::string, int> counts;
  for (const graph::Step& step : pass.steps) {
    if (!step.call) continue;
    const graph::Call& call = graph.calls()[*step.call];
    const graph::FusedCalls* const fused = graph::fused_calls_of(*call.node);
    if (fused == nullptr) continue;
    std::string line = fmt::format("  fused into {}: {}", call.name, fused->description);
    if (counts[line]++ == 0) lines.push_back(std::move(line));
  }
  std::string text;
  for (const std::string& line : lines)
    text += line + (counts[line] > 1 ? fmt::format(" ({} times)\n", counts[line]) : "\n");
  return text;
}

}  // namespace

std::string explain(const Schedule& schedule, const Inputs& inputs) {
  const std::vector<Index> numbers = schedule.pass_numbers();
  std::string text;
  Index all_read = 0;
  Index all_written = 0;
  Index all_kept = 0;
  Index most_memory = 0;
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    const graph::Pass& pass = schedule.passes[p];
    Index kept = 0;
    for (const graph::ValueId value : pass.writes) {
      if (!schedule.graph.is_output(value))
        kept += schedule.held(value).size() * schedule.graph.value(value).type.bytes();
    }
    const Index read = input_bytes(schedule, p, inputs);
    const Index written = output_bytes(schedule, p, schedule.regions[p]);
    const Index memory = pass.slab_bytes(pass.grid.smallest_tile());
    text += fmt::format("pass {}: {} kernels over the grid {}{}; reads {}, writes {}, keeps {}\n", numbers[p],
                        pass.steps.size(), to_string(pass.grid.batch),
                        pass.grid.sum.extent > 1 ? fmt::format(" and a sum of {}", pass.grid.sum.extent) : "",
                        size_text(read), size_text(written), size_text(kept));
    text += fused_lines(schedule.graph, pass);
    all_read += read;
    all_written += written;
    all_kept += kept;
    most_memory = std::max(most_memory, memory);
  }
  text += fmt::format(
      "most times that a large call is computed: {:.2f}\nmost times that a pass reads a value: {:.2f}\n",
      most_repeats(schedule), most_reads(schedule));
  return text + fmt::format(
                    "passes: {}\nbytes read: {}\nbytes written: {}\nbytes kept between passes: {}\n"
                    "memory: {} for the smallest slab, beside the kernels' work space\n",
                    numbers.back(), all_read, all_written, all_kept, size_text(most_memory));
}

}  // namespace crunch::job
