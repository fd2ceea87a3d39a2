#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct SolveSettings {
  bool is_positive = false;
  /// Whether B holds vectors. Left open, `right_hand_sides` decides.
  std::optional<bool> vectors{};
  double ridge = 0;
  bool column_major = false;
  /// Lifts the limit on the columns of B.
  bool is_of_any_width = false;
};

[[nodiscard]] NodePointer make_solve(const Value& a, const Value& b, const SolveSettings& settings,
                                     Messages& messages);

}  // namespace crunch::ops
