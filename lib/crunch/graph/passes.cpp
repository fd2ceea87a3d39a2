#include "crunch/graph/passes.hpp"

namespace crunch::graph {
namespace {

Pass pass_of(const Graph& graph, CallId id) {
  const Call& call = graph.calls()[id];
  const Grid& grid = call.node->grid();
  const Shape extents = grid.region().count;
  Pass pass{.grid = grid, .reads = call.operands, .writes = call.results, .arrays = grid.operands};
  Step step{id, along_first_axes(extents, extents.size())};
  for (int i = 0; i < std::ssize(grid.operands); ++i) step.operands.push_back(i);
  for (const Binding& result : grid.results) {
    step.results.push_back(static_cast<int>(pass.arrays.size()));
    pass.arrays.push_back(result);
  }
  pass.written = step.results;
  pass.steps = {step};
  return pass;
}

}  // namespace

std::vector<Pass> cut_into_passes(const Graph& graph) {
  std::vector<Pass> passes;
  std::size_t reads = 0;
  for (CallId call = 0; call < std::ssize(graph.calls()); ++call) {
    passes.emplace_back(pass_of(graph, call)).first_read = reads;
    reads += passes.back().reads.size();
  }
  return passes;
}

}  // namespace crunch::graph
