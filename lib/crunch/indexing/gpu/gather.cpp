// The result is one flat array of packets, and each lane fetches a few of them. So rows of any length keep
// all lanes busy, and all stores are coalesced. A window may begin at any element, so a packet is put
// together from the widest words that the source's alignment allows.

#include "crunch/core/divisor.hpp"
#include "crunch/indexing/detail/gather_rows.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// With `Straddles`, a packet may have the end of one row and the start of the next. No row is shorter than
/// one.
template <class W, int Words, bool Straddles>
struct GatherKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;
  static constexpr int packets_per_lane = 4;
  static constexpr int team_packets = max_lanes * packets_per_lane;
  using Moved = Packet<W, Words>;

  GatheredRows rows;
  Divisor row_words;
  Divisor places;
  int words;

  [[nodiscard]] CRUNCH_INLINE int packets() const { return ceil_div(words, Words); }

  [[nodiscard]] CRUNCH_INLINE Index index_of(int packet, int row) const {
    return rows.indices[rows.indexed_bytes > 0 ? packet : places.divide(row).remainder];
  }

  /// The first row stands in for a bad one.
  [[nodiscard]] CRUNCH_INLINE const W* source_of(int row, Index index) const {
    return reinterpret_cast<const W*>(rows.source + places.divide(row).quotient * rows.source_outer_stride +
                                      std::max<Index>(rows.place_of(index), 0) * rows.source_place_stride);
  }

  /// The row in which a packet ends. The last packet may end beyond the last row.
  [[nodiscard]] CRUNCH_INLINE int last_row_of(int packet) const {
    return row_words.divide(std::min(packet * Words + Words, words) - 1).quotient;
  }

  [[nodiscard]] CRUNCH_INLINE Moved fetch(int packet, Index index, Index last_index) const {
    const auto [row, column] = row_words.divide(packet * Words);
    const int left = Straddles ? row_words.value() - column : Words;
    const W* const front = source_of(row, index) + column;
    const W* const back = left < Words ? source_of(last_row_of(packet), last_index) - left : front;
    Moved moved;
    CRUNCH_UNROLL
    for (int word = 0; word < Words; ++word) moved.values[word] = (word < left ? front : back)[word];
    return moved;
  }

  CRUNCH_INLINE void store(int packet, const Moved& moved) const {
    Moved& target = reinterpret_cast<Moved*>(rows.out)[packet];
    if constexpr (Straddles) {
      if (const int count = words - packet * Words; count < Words) {
        CRUNCH_UNROLL
        for (int word = 0; word < Words; ++word) {
          if (word < count) target.values[word] = moved.values[word];
        }
        return;
      }
    }
    target = moved;
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      // A lane past the end repeats the last packet, so that no branch stands between the loads.
      const auto packet_at = [&](int turn) CRUNCH_INLINED {
        return std::min(lanes.team().rank * team_packets + turn * max_lanes + lane.rank, packets() - 1);
      };
      Index indices[packets_per_lane];
      Index last_indices[packets_per_lane];
      Moved moved[packets_per_lane];
      CRUNCH_UNROLL
      for (int turn = 0; turn < packets_per_lane; ++turn) {
        const int packet = packet_at(turn);
        indices[turn] = index_of(packet, row_words.divide(packet * Words).quotient);
        last_indices[turn] = Straddles ? index_of(packet, last_row_of(packet)) : indices[turn];
      }
      CRUNCH_UNROLL
      for (int turn = 0; turn < packets_per_lane; ++turn)
        moved[turn] = fetch(packet_at(turn), indices[turn], last_indices[turn]);
      CRUNCH_UNROLL
      for (int turn = 0; turn < packets_per_lane; ++turn) {
        store(packet_at(turn), moved[turn]);
        // Each row is the last of some packet, since none is shorter than one.
        if (rows.place_of(last_indices[turn]) < 0) rows.fault->note(last_indices[turn]);
      }
    });
  }
};

template <class W, int Words, bool Straddles>
void launch_gather(const ExecutionSpace& space, const Machine& machine, const GatheredRows& rows) {
  using Kernel = GatherKernel<W, Words, Straddles>;
  const Index row_words = rows.row_bytes / Index{sizeof(W)};
  const Kernel kernel{rows, Divisor(static_cast<int>(row_words)), Divisor(static_cast<int>(rows.places)),
                      static_cast<int>(rows.outer * rows.places * row_words)};
  launch_teams("crunch::gather", space,
               {ceil_div(kernel.packets(), Kernel::team_packets), Kernel::max_lanes, 0, machine.lane_order},
               kernel);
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
  const Index word = rows.indexed_bytes > 0 ? rows.indexed_bytes
                                            : std::min(widest_word(rows.source, rows.source_place_stride),
                                                       widest_word(rows.out, rows.row_bytes));
  // The kernel counts words with an int.
  if (rows.outer * rows.places * rows.row_bytes / word > 1 << 30) {
    const auto [front, back] = halves_of(rows);
    gather_on_gpu(space, machine, front);
    return gather_on_gpu(space, machine, back);
  }
  const bool has_packets = rows.indexed_bytes == 0 && rows.row_bytes >= 16 && widest_word(rows.out, 0) == 16;
  with_word(word, [&]<class W>(W /*word*/) {
    constexpr int words = 16 / sizeof(W);
    if (!has_packets) return launch_gather<W, 1, false>(space, machine, rows);
    if (rows.row_bytes % 16 == 0) return launch_gather<W, words, false>(space, machine, rows);
    launch_gather<W, words, (words > 1)>(space, machine, rows);
  });
}

}  // namespace crunch::detail
