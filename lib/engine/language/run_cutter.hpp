#pragma once

#include "engine/ops/indexing/indices.hpp"

namespace crunch::language {

/// The bytes of its source that a place of a gather's or a mask's grid should have, given the Builder's
/// `room`.
[[nodiscard]] Index run_bytes_within(Index room);

/// Groups rows, each of which needs a run of a source, into the places of a grid. See graph/runs.hpp.
class RunCutter {
 public:
  struct Limits {
    /// Of the source's elements in one place, and of those among them that lie unneeded between two rows'
    /// runs.
    Index elements;
    Index gap;
    Index rows;
  };

  RunCutter(Shape source, Limits limits) : source_(std::move(source)), limits_(limits) {}

  /// Rows come in rising order, and may be left out.
  void add(graph::Range rows, graph::Range needed);
  void add(Index row, graph::Range needed) { add({row, 1}, needed); }

  /// For each place so far: the flat elements that it needs, and its rows.
  [[nodiscard]] const std::vector<graph::Range>& needed() const { return needed_; }
  [[nodiscard]] const std::vector<graph::Range>& rows() const { return rows_; }

  /// The boxes around `needed`.
  [[nodiscard]] ops::RunsPointer source_runs() const;

 private:
  Shape source_;
  Limits limits_;
  std::vector<graph::Range> needed_;
  std::vector<graph::Range> rows_;
};

}  // namespace crunch::language
