// The elementwise kernel of a GPU, until a chain is compiled. One kernel serves all programs whose widest
// elements have one size, whether their results are stored or reduced. c64 has its own, apart from f64 and
// i64, with half the code and fewer registers.

#include "crunch/arrays/compiled/compiler.hpp"
#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/arrays/gpu/interpreter.hpp"
#include "crunch/arrays/gpu/tile_reduction.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

template <int Bytes, int PartBytes>
struct MapKernel {
  static constexpr int max_lanes = 128;
  static constexpr int registers = PartBytes == 4 ? 72 : 80;
  static constexpr int size = Interpreter<Bytes, PartBytes>::size;
  /// Those of AnyReducer whose values are no wider than the elements.
  static constexpr int reducers = PartBytes == 4 ? 2 : Bytes == 8 ? 8 : 9;

  Interpreter<Bytes, PartBytes> interpreter;
  int result_bytes;
  PacketArray<size> result{};
  bool reduces = false;
  TileReduction reduction{};
  AnyReducer reducer{};

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    interpreter.prepare(lanes, scratch);
    CRUNCH_ROLLED
    for (int done = 0;; done += reduction.tiles.round_terms) {
      Private<LaneValues, max_lanes> values;
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        const Work work = reduces ? work_in_round(lanes, lane, done) : work_in_array(lanes, lane);
        values[lane] = interpreter.run(work.firsts, work.end, lane.rank, scratch);
        if (reduces) return;
        // Found again, so that it needn't stay in registers.
        const Work again = work_in_array(lanes, {opaque(lane.rank), lanes.count()});
        result.store(again.firsts, interpreter.count(), interpreter.is_ragged(again.end), values[lane]);
      });
      if (!reduces) return;
      const TileReduction::Round round = reduction.round(opaque(lanes.team().rank), done);
      const Scratch tile = scratch.from({Interpreter<Bytes, PartBytes>::slot_bytes});
      lanes.barrier();
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { fill_tile(round, lane, values[lane], tile); });
      with_constant<0, reducers>(static_cast<int>(reducer.index()), [&](auto number) CRUNCH_INLINED {
        reduction.take(lanes, round, *std::get_if<decltype(number)::value>(&reducer), tile);
      });
      if (round.is_last()) return;
    }
  }

  /// A lane's packets, and where the elements of its team end.
  struct Work {
    Firsts firsts;
    int end;
  };

  /// Among those of the team. A warp has successive ones.
  CRUNCH_INLINE static int packet_of(const Worker& lane, int p) {
    return (lane.rank & -warp_lanes) * (lane_packets - 1) + lane.rank + p * warp_lanes;
  }

  CRUNCH_INLINE static Work work_in_array(const Lanes& lanes, const Worker& lane) {
    const int packets = lanes.count() * lane_packets;
    Work work{{}, (lanes.team().rank + 1) * packets * size};
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p)
      work.firsts[p] = (lanes.team().rank * packets + packet_of(lane, p)) * size;
    return work;
  }

  [[nodiscard]] CRUNCH_INLINE Work work_in_round(const Lanes& lanes, const Worker& lane, int done) const {
    const TileReduction::Round round = reduction.round(lanes.team().rank, done);
    Work work{{}, reduction.end_of(round)};
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) work.firsts[p] = reduction.first_of(round, packet_of(lane, p));
    return work;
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

template <int Bytes, int PartBytes>
void launch_map(const ExecutionSpace& space, const Machine& machine, const Map& map,
                const MapReduction* reduction) {
  using Kernel = MapKernel<Bytes, PartBytes>;
  static_assert(sizeof(Kernel) <= 3800,
                "with its policy, it must fit the 4096 bytes of a kernel's arguments");
  Kernel kernel{Interpreter<Bytes, PartBytes>(map), map.program->result_bytes};
  // The rest of a team's scratch is for a reduction's columns.
  constexpr int most_slot_bytes = Program::max_slots * warp_lanes * int{sizeof(LaneValues)};
  Launch launch{.lanes = Kernel::max_lanes, .lane_order = machine.lane_order};
  while (kernel.interpreter.scratch_bytes(launch.lanes) > most_slot_bytes) launch.lanes /= 2;
  const int slot_bytes = kernel.interpreter.scratch_bytes(launch.lanes);
  launch.scratch_bytes = Interpreter<Bytes, PartBytes>::slot_bytes;
  if (reduction == nullptr) {
    launch.scratch_bytes += slot_bytes;
    kernel.result = PacketArray<Kernel::size>(map.arrays.back());
    launch.teams = ceil_div(map.count, launch.lanes * lane_packets * Kernel::size);
    return launch_teams("crunch::map::lanes", space, launch, kernel);
  }
  const Tiles tiles = plan_tiles(*reduction, launch.lanes * lane_packets, Kernel::size);
  const int value_bytes = kernel.result_bytes / reduction->parts;
  const int held = tiles.holds_columns() ? tiles.columns() : 0;
  ScratchLayout layout;
  layout.add<std::byte>(
      std::max(slot_bytes, round_up(tiles.tile_values, 1 << tiles.log_packet) * value_bytes));
  kernel.reduces = true;
  kernel.reduction = {tiles,
                      reduction->blocks.outer_pitch,
                      reduction->blocks.block_pitch,
                      reduction->origin,
                      layout.add<std::byte>(held * value_bytes),
                      layout.add<int>(held)};
  kernel.reducer = reduction->reducer;
  launch.teams = tiles.teams();
  launch.scratch_bytes += layout.bytes();
  if (launch.scratch_bytes > portable_scratch_bytes)
    refuse("crunch::map_and_reduce::lanes", launch, "its plan is too large");
  launch_teams("crunch::map_and_reduce::lanes", space, launch, kernel);
}

}  // namespace

void map_on_gpu(const ExecutionSpace& space, const Machine& machine, const Map& map,
                const MapReduction* reduction) {
#ifdef KOKKOS_ENABLE_CUDA
  if (const auto launch = compiled_launcher(space.cuda_device(), map, reduction)) {
    const ProfiledKernel profiled("crunch::map::compiled", space);
    return launch(space.cuda_stream());
  }
#endif
  const Program& program = *map.program;
  // A copy of f64 is one of c64, but a reducer knows the difference.
  const bool is_single = program.widest_part_bytes <= 4 &&
                         (reduction == nullptr || reduction->reducer.index() < MapKernel<8, 4>::reducers);
  if (program.widest_bytes <= 4) return launch_map<4, 4>(space, machine, map, reduction);
  if (is_single) return launch_map<8, 4>(space, machine, map, reduction);
  if (program.widest_bytes <= 8) return launch_map<8, 8>(space, machine, map, reduction);
  launch_map<16, 8>(space, machine, map, reduction);
}

}  // namespace crunch::detail::arrays
