#pragma once

#include "crunch/solve/detail/cholesky_work.hpp"
#include "crunch/solve/detail/factor_limits.hpp"
#include "crunch/solve/team_panels.hpp"

namespace crunch::detail::cholesky_kernels {

template <class T>
struct CholeskyInPanels : PanelLimits<T> {
  CholeskyWork<T> all;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = all.plan.n;
    using Own = Panel<T, Assume::positive>;
    const Offsets<operand_count> at = all.batch(lanes.team().rank);
    const PanelItem<T> item{
        all.a_walk.view(all.a + at[matrix]), all.ridge, {all.work + at[number] * n * n, n}, nullptr};
    const StridedView<T, 2> result = all.l_walk.view(all.l + at[factor]);
    const auto write = [&](const Own& panel, const Worker& lane) CRUNCH_INLINED {
      panel.for_each_cell(lane, panel.first(), n, [&](int i, int j) CRUNCH_INLINED {
        if (j < i && j < panel.end()) result.set({i, j}, panel(i, j));
      });
      for (int i = panel.first(); i < panel.end(); ++i) {
        for_each_index(lane, n - i - 1, [&](int j) CRUNCH_INLINED { result.set({i, i + 1 + j}, T{}); });
      }
      for_each_index(lane, panel.end() - panel.first(), [&](int row) CRUNCH_INLINED {
        const int i = panel.first() + row;
        result.set({i, i}, scalar_cast<T>(std::sqrt(real_part(panel(i, i)))));
      });
    };
    const Own whole = team_factor_in_panels<Assume::positive>(lanes, n, item, scratch[Slot<T>{}], write);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) all.outcomes[at[outcome]] = whole.judge();
      if (whole.judge() != Outcome::failed) return;
      all.l_walk.store(lane, {n, n}, result.data,
                       [](int /*i*/, int /*j*/) CRUNCH_INLINED { return not_a_number<T>(); });
    });
  }
};

}  // namespace crunch::detail::cholesky_kernels
