#pragma once

// The warps of a team hold neighbouring columns of a block, which together are a *panel*. Where a block is
// short, a warp has several crews, and each holds the same columns of another block.

#include <bit>

#include "crunch/tall/gpu/held_columns.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::tall {

template <class T, int Width>
class PanelKernel {
 public:
  static constexpr int max_lanes = most_team_lanes;
  static constexpr int registers = (Width + 1) * sizeof(T) <= 24 ? 128 : 255;

  explicit PanelKernel(const Sweep<T>& sweep)
      : sweep_(sweep),
        crew_(static_cast<int>(std::bit_ceil<unsigned>(ceil_div(sweep.pitch(), lane_rows)))),
        warps_(even_part(ceil_div(sweep.columns, Width), max_lanes / warp_lanes)),
        panels_(ceil_div(sweep.columns, warps_ * Width)),
        sets_(ceil_div(2, warps_)) {}

  /// With so many teams for each block.
  [[nodiscard]] Launch launch(int teams, const Machine& machine) const {
    return {Index{ceil_div(sweep_.batch.count, sets_ * warp_lanes / crew_)} * teams,
            sets_ * warps_ * warp_lanes, 0, machine.lane_order};
  }

  [[nodiscard]] int panels() const { return panels_; }

 protected:
  using Columns = HeldColumns<T, Width>;

  /// Where a lane works. Crews beyond the batch repeat its last block, and store the same values.
  struct Seat {
    Block<T> block;
    int warp;
  };

  /// Calls `body(lane, seat)` for each crew of the team with this `number` among those of one panel.
  template <class Body>
  CRUNCH_INLINE void each_crew(const Lanes& lanes, int number, const Body& body) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (!CRUNCH_ON_DEVICE && lane.rank % crew_ != 0) return;
      const int warp = lane.rank / warp_lanes;
      const int item = ((number * sets_ + warp / warps_) * warp_lanes + lane.rank % warp_lanes) / crew_;
      body(lane, Seat{sweep_.block(std::min(item, sweep_.batch.count - 1)), warp % warps_});
    });
  }

  Sweep<T> sweep_;
  int crew_;
  /// Of a panel.
  int warps_;
  int panels_;
  /// A team takes the panels of so many sets of blocks.
  int sets_;
};

/// A team takes the panels in turn. Each warp applies all earlier reflectors to its columns as they appear,
/// and then makes its own.
template <class T, int Width>
struct FactorPanels : PanelKernel<T, Width> {
  using Base = PanelKernel<T, Width>;
  using Base::Base;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Sweep<T>& sweep = this->sweep_;
    typename Base::Columns::Registers registers;
    Private<typename Base::Seat, Base::max_lanes> seats;
    this->each_crew(lanes, lanes.team().rank,
                    [&](const Worker& lane, const auto& seat) CRUNCH_INLINED { seats[lane] = seat; });
    CRUNCH_ROLLED
    for (int next = 0, turn = 0; next < sweep.columns; next += Width, turn = (turn + 1) % this->warps_) {
      lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
        if (!CRUNCH_ON_DEVICE && lane.rank % this->crew_ != 0) return;
        const auto& [block, warp] = seats[lane];
        const int first = next + (warp - turn) * Width;
        if (warp < turn || first >= sweep.columns) return;
        const typename Base::Columns held(registers, lane.rank, this->crew_, sweep, block, first);
        Window<T> rows = block.tall;
        if (block.is_head) rows.end = 0;
        if (turn == 0) held.load(rows);
        CRUNCH_ROLLED
        for (int j = turn == 0 ? 0 : next - Width; j < next; ++j) held.reflect(j, true);
        if (warp > turn) return;
        held.factor();
        if (block.is_head) held.load(block.tall);
        held.store(block.top);
      });
    }
  }
};

/// Stored reflectors leave the columns independent, so each panel has a team of its own.
template <class T, int Width>
struct ReflectPanels : PanelKernel<T, Width> {
  using Base = PanelKernel<T, Width>;
  using Base::Base;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Sweep<T>& sweep = this->sweep_;
    const bool projects = sweep.task == Task::project;
    const int team = lanes.team().rank;
    typename Base::Columns::Registers registers;
    this->each_crew(lanes, team / this->panels_, [&](const Worker& lane, const auto& seat) CRUNCH_INLINED {
      const int first = (team % this->panels_ * this->warps_ + seat.warp) * Width;
      if (first >= sweep.columns) return;
      const typename Base::Columns held(registers, lane.rank, this->crew_, sweep, seat.block, first);
      int count = sweep.reflectors();
      if (sweep.starts_as_identity()) {
        held.set_to_identity();
        count = std::min(count, first + Width);
      } else {
        held.load(projects ? seat.block.tall : seat.block.top);
      }
      CRUNCH_ROLLED
      for (int j = 0; j < count; ++j) held.reflect(projects ? j : count - 1 - j, projects);
      held.store(projects ? seat.block.top : seat.block.tall);
    });
  }
};

template <int Width, class T>
void launch_panels(const ExecutionSpace& space, const Machine& machine, const Sweep<T>& sweep) {
  if (sweep.task == Task::factor) {
    const FactorPanels<T, Width> kernel(sweep);
    launch_teams("crunch::householder::factor", space, kernel.launch(1, machine), kernel);
  } else {
    const ReflectPanels<T, Width> kernel(sweep);
    launch_teams("crunch::householder::reflect", space, kernel.launch(kernel.panels(), machine), kernel);
  }
}

}  // namespace crunch::tall
