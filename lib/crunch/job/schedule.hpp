#pragma once

#include "crunch/graph/passes.hpp"
#include "crunch/job/options.hpp"

namespace crunch::job {

/// A job's passes, and which region of each is computed by whom.
struct Schedule {
  graph::Graph graph;
  std::vector<graph::Pass> passes;
  /// For each pass: the region of its grid that this run computes, and this rank's share of that.
  std::vector<Region> regions{};
  std::vector<Region> shares{};

  struct Write {
    std::size_t pass;
    const graph::Binding& binding;
  };

  /// Where an output, or a value that a later pass reads, is written.
  [[nodiscard]] Write write_of(graph::ValueId value) const;

  /// The part of such a value that this run computes.
  [[nodiscard]] Region held(graph::ValueId value) const;

  /// The number of a value among the graph's inputs. Nothing if it is computed.
  [[nodiscard]] std::optional<std::size_t> input_of(graph::ValueId value) const;

  [[nodiscard]] std::size_t read_count() const {
    return passes.back().first_read + passes.back().reads.size();
  }
  [[nodiscard]] bool has_outcomes() const;
};

[[nodiscard]] Schedule schedule_of(graph::Graph graph, const Inputs& inputs, const JobOptions& options,
                                   ranks::Share rank);

/// The extents of the chunks that a pass reads, along the axes of its grid.
[[nodiscard]] Shape grain_of(const Schedule& schedule, const graph::Pass& pass, const Inputs& inputs);

}  // namespace crunch::job
