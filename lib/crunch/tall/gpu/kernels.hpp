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

  PanelKernel(const Sweep<T>& sweep, int most_warps)
      : sweep_(sweep),
        crew_(static_cast<int>(std::bit_ceil<unsigned>(ceil_div(sweep.pitch(), lane_rows)))),
        warps_(even_part(ceil_div(sweep.columns, Width), most_warps)),
        panels_(ceil_div(sweep.columns, warps_ * Width)),
        sets_(ceil_div(2, warps_)) {}

  /// With so many teams for each block.
  [[nodiscard]] Launch launch(int teams, const Machine& machine) const {
    return {Index{ceil_div(sweep_.batch.count, sets_ * warp_lanes / crew_)} * teams,
            sets_ * warps_ * warp_lanes, sets_ * vector_sectors * int{sizeof(std::uint32_t)},
            machine.lane_order};
  }

  [[nodiscard]] int panels() const { return panels_; }

 protected:
  using Columns = HeldColumns<T, Width>;
  static constexpr int vector_sectors = RowBlocks::gpu_height * sizeof(T) / sector_bytes;

  struct Seat {
    /// A GPU's crews beyond the batch must join the shuffles, so they repeat its last block. On the host they
    /// rest, and the first lane of a crew plays all of it.
    bool plays;
    int item;
    int warp;
    IntoFirstCache ahead;
  };

  /// In the team with this `number` among those of one panel.
  [[nodiscard]] CRUNCH_INLINE Seat seat_of(const Worker& lane, int number, Scratch scratch) const {
    const int warp = lane.rank / warp_lanes;
    const int set = warp < warps_ ? 0 : 1;
    const int item = ((number * sets_ + set) * warp_lanes + lane.rank % warp_lanes) / crew_;
    const int lanes = warps_ * warp_lanes;
    return {CRUNCH_ON_DEVICE || (lane.rank % crew_ == 0 && item < sweep_.batch.count),
            std::min(item, sweep_.batch.count - 1),
            warp - set * warps_,
            {scratch[Slot<std::uint32_t>{}] + set * vector_sectors,
             {lane.rank - set * lanes, lanes, crew_ == warp_lanes}}};
  }

  /// Whether that team has nothing to do.
  [[nodiscard]] CRUNCH_INLINE bool spares_all(int number) const {
    if (sweep_.spared == nullptr) return false;
    const int items = sets_ * warp_lanes / crew_;
    CRUNCH_ROLLED
    for (int item = number * items; item < std::min((number + 1) * items, sweep_.batch.count); ++item) {
      if (!sweep_.spares(sweep_.batch(item))) return false;
    }
    return true;
  }

  Sweep<T> sweep_;
  int crew_;
  /// Of a panel.
  int warps_;
  int panels_;
  /// A team takes the panels of one set of blocks, or of two if a panel is a single warp.
  int sets_;
};

/// Within a panel, each warp applies the earlier reflectors to its columns as they appear, and then makes its
/// own.
///
/// Where there are many blocks, one team takes all panels of a block in turn. A few blocks would leave the
/// card idle that way, so they get a launch for each `stage`, with a team for each panel from that one on.
/// The later panels catch up with the reflectors so far, and then wait in the room of their own vectors. The
/// bits are the same.
template <class T, int Width>
struct FactorPanels : PanelKernel<T, Width> {
  using Base = PanelKernel<T, Width>;
  using Base::Base;

  static constexpr int all_stages = -1;
  int stage = all_stages;

  [[nodiscard]] CRUNCH_INLINE int teams_per_block() const { return stage <= 0 ? 1 : this->panels_ - stage; }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Sweep<T>& sweep = this->sweep_;
    const int panel_width = this->warps_ * Width;
    const int number = lanes.team().rank / teams_per_block();
    if (this->spares_all(number)) return;
    const int later = lanes.team().rank % teams_per_block();
    const int begin = std::max(stage, 0) * panel_width;
    const int end =
        stage == all_stages ? sweep.columns : std::min(begin + (later > 0 ? 1 : panel_width), sweep.columns);
    const int applied = std::max(begin - panel_width, 0);
    typename Base::Columns::Registers registers;
    Private<typename Base::Seat, Base::max_lanes> seats;
    Private<Block<T>, Base::max_lanes> blocks;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      seats[lane] = this->seat_of(lane, number, scratch);
      blocks[lane] = sweep.block(seats[lane].item);
    });
    CRUNCH_ROLLED
    for (int next = begin, turn = 0; next < end;
         next += Width, turn = turn + 1 == this->warps_ ? 0 : turn + 1) {
      // The columns from `next` on have their turn. Warps that have had theirs wait for the next panel.
      const auto each_waiting = [&](const auto& body) CRUNCH_INLINED {
        lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
          const int first = next + later * panel_width + (seats[lane].warp - turn) * Width;
          if (!seats[lane].plays || first < next || first >= sweep.columns) return;
          body(typename Base::Columns(registers, lane.rank, this->crew_, sweep, blocks[lane], first),
               seats[lane], first == next);
        });
      };
      each_waiting([&](const auto& held, const auto& seat, bool has_turn) CRUNCH_INLINED {
        if (turn == 0 && applied > 0) {
          held.resume();
        } else if (turn == 0) {
          const Block<T> block = sweep.block(opaque(seat.item));
          held.load(block.is_head ? Window<T>{} : Window<T>{block.tall});
        }
        held.reflect(turn == 0 ? applied : next - Width, next, true, seat.ahead);
        if (later > 0) held.suspend();
        if (has_turn) held.factor();
      });
      lanes.barrier();
      each_waiting([&](const auto& held, const auto& seat, bool has_turn) CRUNCH_INLINED {
        if (!has_turn) return;
        // Finding the block again costs less than the registers that would keep all of it.
        const Block<T> block = sweep.block(opaque(seat.item));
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

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Sweep<T>& sweep = this->sweep_;
    const bool projects = sweep.task == Task::project;
    const int team = lanes.team().rank;
    if (this->spares_all(team / this->panels_)) return;
    typename Base::Columns::Registers registers;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const auto seat = this->seat_of(lane, team / this->panels_, scratch);
      const int first = (team % this->panels_ * this->warps_ + seat.warp) * Width;
      if (!seat.plays || first >= sweep.columns) return;
      const Block<T> block = sweep.block(seat.item);
      const typename Base::Columns held(registers, lane.rank, this->crew_, sweep, block, first);
      int count = sweep.reflectors();
      if (sweep.starts_as_identity()) {
        held.set_to_identity();
        count = std::min(count, first + Width);
      } else {
        held.load(projects ? Window<T>{block.tall} : Window<T>{block.top});
      }
      held.reflect(0, count, projects, seat.ahead);
      const Block<T> again = sweep.block(opaque(seat.item));
      held.store(projects ? Window<T>{again.top} : Window<T>{again.tall});
    });
  }
};

/// How many warps a panel has. None of it changes a bit.
struct PanelChoice {
  int warps;
  bool is_staged;
};

template <int Width, class T>
void launch_panels(const ExecutionSpace& space, const Machine& machine, const Sweep<T>& sweep,
                   PanelChoice choice) {
  if (sweep.task != Task::factor) {
    const ReflectPanels<T, Width> kernel(sweep, choice.warps);
    return launch_teams("crunch::householder::reflect", space, kernel.launch(kernel.panels(), machine),
                        kernel);
  }
  FactorPanels<T, Width> kernel(sweep, choice.warps);
  for (int stage = 0; stage < (choice.is_staged ? kernel.panels() : 1); ++stage) {
    if (choice.is_staged) kernel.stage = stage;
    launch_teams("crunch::householder::factor", space, kernel.launch(kernel.teams_per_block(), machine),
                 kernel);
  }
}

}  // namespace crunch::tall
