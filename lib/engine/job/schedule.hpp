#pragma once

#include "engine/graph/passes.hpp"
#include "engine/job/options.hpp"

namespace crunch::job {

/// What a Python script has done before its job begins.
struct ScriptFacts {
  /// The functions that NumPy or SciPy ran.
  std::vector<std::string> host_calls{};
  Index bytes_read = 0;
  /// Of the inputs that the job doesn't read again.
  Index gaps = 0;
  double seconds = 0;
};

/// What a front end makes of the user's words, once it has opened the inputs.
struct Task {
  graph::Graph graph;
  /// Every option that changes a value, as text. With the inputs, it tells one job from another.
  std::string settings;
  std::vector<std::string> warnings{};
  /// The program's text. Empty for a subcommand.
  std::string program{};
  /// Whether the output's path is a group, in which each output is a result of its own.
  bool writes_group = false;
  std::optional<ScriptFacts> script{};
  /// For --shard: what lets `merge` compile the program again without its inputs. It may be empty.
  std::vector<std::string> recipe{};
};

/// A job's passes, and which region of each is computed by whom.
struct Schedule {
  graph::Graph graph;
  std::string program;
  /// The path of the result, or of the group of results. An output's dataset is this and the output's suffix.
  std::string name;
  bool writes_group = false;
  std::vector<graph::Pass> passes{};
  /// For each pass: the region of its grid that this run computes, and this rank's share of that.
  std::vector<Region> regions{};
  std::vector<Region> shares{};
  /// For each value that a pass writes: that pass, and the value's number among its `writes`.
  std::map<graph::ValueId, std::pair<std::size_t, std::size_t>> writers{};

  /// With --shard, for each output: what its dataset tells `merge` beyond the usual. It may be empty.
  std::vector<h5::Attributes> shard_attributes{};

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

  /// For each pass, its number as the user counts them. A new one begins only where a value is read again, or
  /// read back, that has over a quarter of the bytes of the largest input.
  [[nodiscard]] std::vector<Index> pass_numbers() const;

  /// A text that differs between two runs if their passes do. Neither can then resume the other.
  [[nodiscard]] std::string signature() const;
};

[[nodiscard]] Schedule schedule_of(const Task& task, const Inputs& inputs, const JobOptions& options,
                                   ranks::Share rank);

/// The extents of the chunks that a pass reads, along the axes of its grid.
[[nodiscard]] Shape grain_of(const graph::Graph& graph, const graph::Pass& pass, const Inputs& inputs);

}  // namespace crunch::job
