#include "engine/session/uses.hpp"

namespace crunch::session {

std::vector<graph::ValueId> Uses::operands_of(graph::ValueId value) const {
  if (is_linked(value)) return links_.at(value);
  const auto call = graph_.origin(value);
  return call ? graph_.calls()[*call].operands : std::vector<graph::ValueId>{};
}

void Uses::spread(std::vector<graph::ValueId> values, int Count::* which, int change) {
  counts_.resize(graph_.value_count());
  while (!values.empty()) {
    const graph::ValueId value = values.back();
    values.pop_back();
    Count& count = counts_[value];
    const int before = std::exchange(count.*which, count.*which + change);
    if (before > 0 && count.*which > 0) continue;
    if (change < 0) released_.push_back(value);
    if (which == &Count::wants && count.is_known) continue;
    for (const graph::ValueId operand : operands_of(value)) values.push_back(operand);
  }
}

void Uses::hold(graph::ValueId value) {
  spread({value}, &Count::wants, 1);
  spread({value}, &Count::descendants, 1);
}

void Uses::release(graph::ValueId value) {
  spread({value}, &Count::wants, -1);
  spread({value}, &Count::descendants, -1);
}

void Uses::set_known(graph::ValueId value, bool is_known) {
  counts_.resize(graph_.value_count());
  if (std::exchange(counts_[value].is_known, is_known) != is_known && wants(value) > 0)
    spread(operands_of(value), &Count::wants, is_known ? -1 : 1);
}

}  // namespace crunch::session
