// The elementwise kernel of a GPU. One kernel serves all programs whose widest elements have one size,
// whether their results are stored or reduced.

#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/arrays/gpu/interpreter.hpp"
#include "crunch/arrays/gpu/tile_reduction.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

template <int Bytes>
struct MapKernel {
  static constexpr int max_lanes = 128;
  static constexpr int registers = 80;
  static constexpr int size = Interpreter<Bytes>::size;
  /// Those of AnyReducer whose values are no wider than the elements.
  static constexpr int reducers = Bytes == 4 ? 2 : Bytes == 8 ? 8 : 9;

  Interpreter<Bytes> interpreter;
  int result_bytes;
  PacketArray<size> result{};
  bool reduces = false;
  TileReduction reduction{};
  AnyReducer reducer{};

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    CRUNCH_ROLLED
    for (int done = 0;; done += reduction.tiles.round_terms) {
      Private<LaneValues, max_lanes> values;
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        const Firsts firsts = reduces ? firsts_in_round(lanes, lane, done) : firsts_in_array(lanes, lane);
        values[lane] = {};
        if (std::min(std::min(firsts.of[0], firsts.of[1]), std::min(firsts.of[2], firsts.of[3])) >=
            interpreter.count())
          return;
        values[lane] = interpreter.run(firsts, lane.rank, scratch[Slot<Words>{}]);
        if (reduces) return;
        // Found again, so that they needn't stay in registers.
        const Firsts again = firsts_in_array(lanes, {opaque(lane.rank), lanes.count()});
        result.store(again, interpreter.is_ragged(again), values[lane]);
      });
      if (!reduces) return;
      const TileReduction::Round round = reduction.round(opaque(lanes.team().rank), done);
      lanes.barrier();
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { fill_tile(round, lane, values[lane], scratch); });
      with_constant<0, reducers>(static_cast<int>(reducer.index()), [&](auto number) CRUNCH_INLINED {
        reduction.take(lanes, round, *std::get_if<decltype(number)::value>(&reducer), scratch);
      });
      if (round.is_last()) return;
    }
  }

  /// Among those of the team. A warp has successive ones.
  CRUNCH_INLINE static int packet_of(const Worker& lane, int p) {
    return (lane.rank / warp_lanes * lane_packets + p) * warp_lanes + lane.rank % warp_lanes;
  }

  CRUNCH_INLINE static Firsts firsts_in_array(const Lanes& lanes, const Worker& lane) {
    Firsts firsts;
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p)
      firsts.of[p] = (lanes.team().rank * lanes.count() * lane_packets + packet_of(lane, p)) * size;
    return firsts;
  }

  [[nodiscard]] CRUNCH_INLINE Firsts firsts_in_round(const Lanes& lanes, const Worker& lane, int done) const {
    const TileReduction::Round round = reduction.round(lanes.team().rank, done);
    Firsts firsts;
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) {
      const int first = reduction.first_of(round, packet_of(lane, p));
      firsts.of[p] = first >= 0 ? first : round_up(interpreter.count(), size);
    }
    return firsts;
  }

  CRUNCH_INLINE void fill_tile(const TileReduction::Round& round, const Worker& lane,
                               const LaneValues& values, Scratch scratch) const {
    with_bytes<Bytes>(result_bytes, [&](auto bytes) CRUNCH_INLINED {
      if constexpr (decltype(bytes)::value >= 4) {
        using Whole = Raw<size* decltype(bytes)::value>;
        CRUNCH_UNROLL
        for (int p = 0; p < lane_packets; ++p) {
          const int place = reduction.place_of(round, packet_of(lane, p));
          if (place << reduction.tiles.log_packet >= reduction.tiles.tile_values) continue;
          scratch[Slot<Whole>{}][place] = element_of<Whole>(values.packets[p], 0);
        }
      }
    });
  }
};

template <int Bytes>
void launch_map(const ExecutionSpace& space, const Machine& machine, const Map& map,
                const MapReduction* reduction) {
  using Kernel = MapKernel<Bytes>;
  Kernel kernel{Interpreter<Bytes>(map), map.program->result_bytes};
  // The rest of a team's scratch is for a reduction's columns.
  constexpr int most_slot_bytes = Program::max_slots * warp_lanes * int{sizeof(LaneValues)};
  Launch launch{.lanes = Kernel::max_lanes, .lane_order = machine.lane_order};
  while (kernel.interpreter.scratch_bytes(launch.lanes) > most_slot_bytes) launch.lanes /= 2;
  launch.scratch_bytes = kernel.interpreter.scratch_bytes(launch.lanes);
  if (reduction == nullptr) {
    kernel.result = PacketArray<Kernel::size>(map.arrays.back());
    launch.teams = ceil_div(map.count, launch.lanes * lane_packets * Kernel::size);
    return launch_teams("crunch::map::lanes", space, launch, kernel);
  }
  const Tiles tiles = plan_tiles(*reduction, launch.lanes * lane_packets, Kernel::size);
  const int value_bytes = kernel.result_bytes / reduction->parts;
  const int held = tiles.holds_columns() ? tiles.columns() : 0;
  ScratchLayout layout;
  layout.add<std::byte>(
      std::max(launch.scratch_bytes, round_up(tiles.tile_values, 1 << tiles.log_packet) * value_bytes));
  kernel.reduces = true;
  kernel.reduction = {tiles,
                      reduction->blocks.outer_pitch,
                      reduction->blocks.block_pitch,
                      reduction->origin,
                      layout.add<std::byte>(held * value_bytes),
                      layout.add<int>(held)};
  kernel.reducer = reduction->reducer;
  launch.teams = tiles.teams();
  launch.scratch_bytes = layout.bytes();
  launch_teams("crunch::map_and_reduce::lanes", space, launch, kernel);
}

}  // namespace

void map_on_gpu(const ExecutionSpace& space, const Machine& machine, const Map& map,
                const MapReduction* reduction) {
  if (map.program->widest_bytes <= 4) return launch_map<4>(space, machine, map, reduction);
  if (map.program->widest_bytes <= 8) return launch_map<8>(space, machine, map, reduction);
  launch_map<16>(space, machine, map, reduction);
}

}  // namespace crunch::detail::arrays
