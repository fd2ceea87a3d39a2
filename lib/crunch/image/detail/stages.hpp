#pragma once

#include "crunch/image/detail/plan.hpp"

namespace crunch::detail {

/// A pass before its tile is known. Its terms count in row-major order through the options' `window()`.
struct Stage {
  std::vector<Term> terms{};
  /// The place in the window that lies as far along each axis as any of its terms.
  int reach = 0;
  /// The place in the window that is one step of a run.
  int step = 0;
  int pairs = 0;
  double sign = 1;
  double divisor = 1;
  /// So many of its last terms read the box itself, and not the stage before.
  int from_box = 0;
};

struct Stages {
  TileMethod method;
  std::vector<Stage> list;
};

/// How the outputs are computed. This alone fixes the order of arithmetic.
[[nodiscard]] Stages stages_for(Type type, const NeighbourhoodOptions& options, const Machine& machine,
                                bool is_direct);

}  // namespace crunch::detail
