#include "engine/language/run_cutter.hpp"

#include <algorithm>
#include <bit>

namespace crunch::language {

Index run_bytes_within(Index room) {
  return static_cast<Index>(
      std::bit_floor(static_cast<std::size_t>(std::clamp<Index>(room / 8, 16 << 10, 1 << 20))));
}

void RunCutter::add(graph::Range rows, graph::Range needed) {
  const Index end = rows.start + rows.count;
  if (!rows_.empty() && end - rows_.back().start <= limits_.rows) {
    const graph::Range both = needed_.back().around(needed);
    const bool adds_nothing = both.count == needed_.back().count;
    if (adds_nothing || (both.count - needed_.back().count - needed.count <= limits_.gap &&
                         graph::boxed(both, source_).count <= limits_.elements)) {
      needed_.back() = both;
      rows_.back().count = end - rows_.back().start;
      return;
    }
  }
  needed_.push_back(needed);
  rows_.push_back(rows);
}

ops::RunsPointer RunCutter::source_runs() const {
  std::vector<graph::Range> boxes = needed_;
  for (graph::Range& box : boxes) box = graph::boxed(box, source_);
  return std::make_shared<graph::Runs>(std::move(boxes), source_);
}

}  // namespace crunch::language
