#pragma once

#include "crunch/arrays/detail/tiles.hpp"
#include "crunch/arrays/gpu/packets.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail::arrays {

/// The steps of a team that reduces what it computes, as tiles.hpp describes them.
struct TileReduction {
  Tiles tiles{};
  Index outer_pitch = 0;
  Index block_pitch = 0;
  Term origin{};
  /// The tile takes the place of the interpreter's slots, and these follow it.
  Slot<std::byte> held_values{};
  Slot<int> held_places{};

  /// One round of one team.
  struct Round {
    /// The corner of the box, and its extents.
    int outer;
    int term;
    int inner;
    int outers;
    int terms;
    int width;
    /// Its terms in the rounds before, and in this one.
    int done;
    int rows;
    /// The number of this round's first value.
    int first;

    [[nodiscard]] CRUNCH_INLINE bool is_last() const { return done + rows == terms; }
  };

  [[nodiscard]] CRUNCH_INLINE Round round(int team, int done) const {
    const auto [above, across] = tiles.across_inner.divide(team);
    const auto [outer_box, along] = tiles.across_terms.divide(above);
    const int outer = outer_box * tiles.box_outer;
    const int term = along * tiles.box_terms;
    const int inner = across * tiles.box_inner.value();
    const int terms = std::min(tiles.box_terms, tiles.terms - term);
    return {outer,
            term,
            inner,
            std::min(tiles.box_outer, tiles.outer - outer),
            terms,
            std::min(tiles.box_inner.value(), tiles.inner - inner),
            done,
            std::min(tiles.round_terms, terms - done),
            (outer * tiles.terms + term + done) * tiles.inner + inner};
  }

  /// After its last element.
  [[nodiscard]] CRUNCH_INLINE int end_of(const Round& round) const {
    return (round.first + ((round.outers - 1) * tiles.terms + round.rows - 1) * tiles.inner + round.width) >>
           tiles.log_parts;
  }

  /// The first element of the packet with this number. Those that the round doesn't need repeat its last.
  [[nodiscard]] CRUNCH_INLINE int first_of(const Round& round, int packet) const {
    const auto [run, within] = tiles.run_packets.divide(packet);
    const int start = (round.first + std::min(run, round.rows - 1) * tiles.inner) >> tiles.log_packet;
    const int last = ((end_of(round) << tiles.log_parts) - 1) >> tiles.log_packet;
    return std::min(start + within, last) << (tiles.log_packet - tiles.log_parts);
  }

  /// Where it lies in the tile, in packets.
  [[nodiscard]] CRUNCH_INLINE int place_of(const Round& round, int packet) const {
    const int run = tiles.run_packets.divide(packet).quotient;
    return packet + ((within_packet(round.first) + run * within_packet(tiles.inner)) >> tiles.log_packet);
  }

  /// Gives each column its terms from the tile. After the last round, it stores the results.
  template <class Reducer>
  CRUNCH_INLINE void take(const Lanes& lanes, const Round& round, const Reducer& reducer,
                          Scratch scratch) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int column = lane.rank; column < tiles.columns(); column += lanes.count())
        take_column(round, column, reducer, scratch);
    });
    if (!tiles.holds_columns()) return;
    lanes.barrier();
    if (!round.is_last()) return;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int result = lane.rank; result < tiles.columns() >> tiles.log_strands; result += lanes.count()) {
        merge_strands(round, result, reducer, scratch);
      }
    });
  }

 private:
  /// A block of an item, within the box.
  struct Item {
    int outer;
    int term;
    int inner;

    [[nodiscard]] CRUNCH_INLINE bool is_in(const Round& round) const {
      return outer < round.outers && term < round.terms && inner < round.width;
    }
  };

  [[nodiscard]] CRUNCH_INLINE int within_packet(int value) const {
    return value & ((1 << tiles.log_packet) - 1);
  }

  [[nodiscard]] CRUNCH_INLINE Item item_of(int line, int inner) const {
    const auto [outer, block] = tiles.box_blocks.divide(line);
    return {outer, block << tiles.log_block(), inner};
  }

  [[nodiscard]] CRUNCH_INLINE Term first_term(const Round& round, const Item& item) const {
    const int term = round.term + item.term;
    return {0,
            origin[term_result] + (round.outer + item.outer) * outer_pitch +
                (term >> tiles.log_block()) * block_pitch + round.inner + item.inner,
            origin[term_place] + term};
  }

  template <class Reducer>
  CRUNCH_INLINE void take_column(const Round& round, int column, const Reducer& reducer,
                                 Scratch scratch) const {
    using Value = typename Reducer::Value;
    const auto [above, inner] = tiles.box_inner.divide(column);
    const int strand = above & ((1 << tiles.log_strands) - 1);
    const Item item = item_of(above >> tiles.log_strands, inner);
    if (!item.is_in(round)) return;
    Value* const values = reinterpret_cast<Value*>(scratch[held_values]);
    Value value = round.done > 0 ? values[column] : neutral_of<Reducer>();
    int place = Reducer::has_places && round.done > 0 ? scratch[held_places][column] : 0;
    const Value* next = scratch[Slot<Value>{}] + within_packet(round.first) + inner +
                        (item.outer * tiles.terms + item.term + strand) * tiles.pitch;
    const int terms = std::min(round.rows - item.term, 1 << tiles.log_block());
    const int end = (round.done + terms - strand + (1 << tiles.log_strands) - 1) >> tiles.log_strands;
    const int step = tiles.pitch << tiles.log_strands;
    CRUNCH_UNROLL_BY(8)
    for (int depth = round.done >> tiles.log_strands; depth < end; ++depth, next += step) {
      Reducer::take(value, place, reducer.term(*next), depth);
    }
    if (!tiles.holds_columns()) return reducer.store(first_term(round, item), value, place);
    values[column] = value;
    if constexpr (Reducer::has_places) scratch[held_places][column] = place;
  }

  template <class Reducer>
  CRUNCH_INLINE void merge_strands(const Round& round, int result, const Reducer& reducer,
                                   Scratch scratch) const {
    const auto [line, inner] = tiles.box_inner.divide(result);
    const Item item = item_of(line, inner);
    if (!item.is_in(round)) return;
    const auto* const values = reinterpret_cast<const typename Reducer::Value*>(scratch[held_values]);
    const auto place_at = [&](int column) CRUNCH_INLINED {
      return Reducer::has_places ? scratch[held_places][column] << tiles.log_strands : 0;
    };
    int column = (line << tiles.log_strands) * tiles.box_inner.value() + inner;
    auto value = values[column];
    int place = place_at(column);
    CRUNCH_UNROLL_BY(4)
    for (int strand = 1; strand < 1 << tiles.log_strands; ++strand) {
      column += tiles.box_inner.value();
      Reducer::merge(value, place, values[column], place_at(column) + strand);
    }
    reducer.store(first_term(round, item), value, place);
  }
};

}  // namespace crunch::detail::arrays
