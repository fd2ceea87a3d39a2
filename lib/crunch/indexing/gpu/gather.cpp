// The result is one flat array of packets, and each lane fetches a few of them. So rows of any length keep
// all lanes busy, and all stores are coalesced. A window may begin at any element, so a packet is put
// together from the widest words that the source's alignment allows.

#include <bit>

#include "crunch/core/divisor.hpp"
#include "crunch/indexing/detail/gather_rows.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

template <class W, int Words>
struct GatherKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 56;
  static constexpr int packets_per_lane = 4;
  static constexpr int team_packets = max_lanes * packets_per_lane;
  using Moved = Packet<W, Words>;

  GatheredRows rows;
  Divisor row_packets;
  Divisor places;
  int packets;

  /// Null for a bad index.
  [[nodiscard]] CRUNCH_INLINE const W* source_of(int packet, Index index) const {
    const Index place = rows.place_of(index);
    if (place < 0) return nullptr;
    const auto [row, column] = row_packets.divide(packet);
    return reinterpret_cast<const W*>(rows.source + places.divide(row).quotient * rows.source_outer_stride +
                                      place * rows.source_place_stride +
                                      Index{column} * Index{sizeof(Moved)});
  }

  [[nodiscard]] CRUNCH_INLINE Index index_of(int packet) const {
    return rows
        .indices[rows.indexed_bytes > 0 ? packet
                                        : places.divide(row_packets.divide(packet).quotient).remainder];
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      // A lane past the end repeats the last packet, so that no branch stands between the loads.
      const auto packet_at = [&](int turn) CRUNCH_INLINED {
        return std::min(lanes.team().rank * team_packets + turn * max_lanes + lane.rank, packets - 1);
      };
      Index indices[packets_per_lane];
      Moved moved[packets_per_lane]{};
      CRUNCH_UNROLL
      for (int turn = 0; turn < packets_per_lane; ++turn) indices[turn] = index_of(packet_at(turn));
      CRUNCH_UNROLL
      for (int turn = 0; turn < packets_per_lane; ++turn) {
        if (const W* const source = source_of(packet_at(turn), indices[turn])) {
          CRUNCH_UNROLL
          for (int word = 0; word < Words; ++word) moved[turn].values[word] = source[word];
        }
      }
      CRUNCH_UNROLL
      for (int turn = 0; turn < packets_per_lane; ++turn) {
        reinterpret_cast<Moved*>(rows.out)[packet_at(turn)] = moved[turn];
        if (rows.place_of(indices[turn]) < 0) rows.fault->note(indices[turn]);
      }
    });
  }
};

template <class W, int Words>
void launch_gather(const ExecutionSpace& space, const Machine& machine, const GatheredRows& rows) {
  using Kernel = GatherKernel<W, Words>;
  const Index row_packets = rows.row_bytes / Index{sizeof(typename Kernel::Moved)};
  const Kernel kernel{rows, Divisor(static_cast<int>(row_packets)), Divisor(static_cast<int>(rows.places)),
                      static_cast<int>(rows.outer * rows.places * row_packets)};
  launch_teams("crunch::gather", space,
               {ceil_div(kernel.packets, Kernel::team_packets), Kernel::max_lanes, 0, machine.lane_order},
               kernel);
}

/// The widest access, of up to 16 bytes, at all multiples of these sizes from `start`.
Index alignment_of(const std::byte* start, Index sizes) {
  return Index{1} << std::countr_zero(reinterpret_cast<std::uintptr_t>(start) | sizes | 16);
}

/// Two gathers that do the same, with about half of the result each.
std::pair<GatheredRows, GatheredRows> halves_of(const GatheredRows& rows) {
  GatheredRows front = rows;
  GatheredRows back = rows;
  if (rows.outer > 1) {
    back.outer -= front.outer /= 2;
    back.source += front.outer * rows.source_outer_stride;
  } else if (rows.places > 1) {
    back.places -= front.places /= 2;
    if (rows.indexed_bytes == 0) back.indices += front.places;
  } else {
    back.row_bytes -= front.row_bytes = round_up(rows.row_bytes / 2, 16);
    back.source += front.row_bytes;
  }
  const Index front_bytes = front.outer * front.places * front.row_bytes;
  back.out += front_bytes;
  if (rows.indexed_bytes > 0) back.indices += front_bytes / rows.indexed_bytes;
  return {front, back};
}

}  // namespace

void gather_on_gpu(const ExecutionSpace& space, const Machine& machine, const GatheredRows& rows) {
  const Index packet = rows.indexed_bytes > 0 ? rows.indexed_bytes : alignment_of(rows.out, rows.row_bytes);
  const Index word =
      rows.indexed_bytes > 0 ? packet : alignment_of(rows.source, rows.source_place_stride | packet);
  // The kernel counts packets with an int.
  if (rows.outer * rows.places * rows.row_bytes / (packet == 16 ? packet : word) > 1 << 30) {
    const auto [front, back] = halves_of(rows);
    gather_on_gpu(space, machine, front);
    return gather_on_gpu(space, machine, back);
  }
  with_word(word, [&]<class W>(W /*word*/) {
    if (packet == 16) return launch_gather<W, 16 / sizeof(W)>(space, machine, rows);
    launch_gather<W, 1>(space, machine, rows);
  });
}

}  // namespace crunch::detail
