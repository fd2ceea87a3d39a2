#pragma once

// The running sums of a tile of some lines. A lane has a run of one line, and eight runs are a group. With
// the sums of all that comes before at each level, a result is
//
//     blocks + (tiles + (groups + (runs + terms)))
//
// Each level adds in order, so the last result of a run is just what the next run starts from.

#include "crunch/core/packet.hpp"
#include "crunch/scan/detail/cumsum.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {

/// How the lanes of a team lie over a tile, and the tile in scratch. It has 2^run_bits runs of each line.
///
/// `AlongRows` is for contiguous lines, whose runs go to neighbouring lanes. Otherwise neighbouring lanes
/// have neighbouring lines. Either way, a gap after each run keeps the lanes on different banks.
template <class T, bool AlongRows, int RunBytes>
struct SweepTile {
  static constexpr int run = RunBytes / sizeof(T);
  static constexpr int packet = Packet<T>::size;
  static constexpr int gap = AlongRows ? packet : 1;
  static constexpr int size = sweep_lanes * (run + gap);

  int run_bits;

  [[nodiscard]] CRUNCH_INLINE int runs() const { return 1 << run_bits; }
  [[nodiscard]] CRUNCH_INLINE int lines() const { return sweep_lanes >> run_bits; }
  [[nodiscard]] CRUNCH_INLINE int times() const { return run << run_bits; }
  /// From a run's lane to that of the next run, and from a term's place to that of the next.
  [[nodiscard]] CRUNCH_INLINE int next() const { return AlongRows ? 1 : lines(); }

  [[nodiscard]] CRUNCH_INLINE int line_of(const Worker& lane) const {
    return AlongRows ? lane.rank >> run_bits : lane.rank & (lines() - 1);
  }
  [[nodiscard]] CRUNCH_INLINE int run_of(const Worker& lane) const {
    return AlongRows ? lane.rank & (runs() - 1) : (lane.rank << run_bits) / unsigned{sweep_lanes};
  }

  /// Of a `time` of the lane's line.
  [[nodiscard]] CRUNCH_INLINE int place(const Worker& lane, unsigned time) const {
    const auto within = static_cast<int>(time + time / run * gap);
    return AlongRows ? (line_of(lane) * (run + gap) << run_bits) + within : within * lines() + line_of(lane);
  }
};

/// A part of one line in an array. Times count from the start of that part.
template <class T>
struct LinePart {
  T* origin;
  /// The times that the array has.
  int begin;
  int end;
};

/// What comes before a tile: the blocks, and the tiles of its own block.
template <class S>
struct SumsBefore {
  S blocks = no_sum<S>;
  S tiles = no_sum<S>;
};

template <class T, bool AlongRows, int RunBytes = long_run_bytes>
struct TileSums {
  using S = RunningSum<T>;
  using Tile = SweepTile<T, AlongRows, RunBytes>;
  static constexpr int run = Tile::run;
  static constexpr int group = 8;

  SumSweep sweep;
  Tile tile;
  /// Whether packets are aligned, and lie wholly inside or outside the arrays.
  bool has_packets;
  ScratchLayout layout{};
  /// One for each lane.
  Slot<S> sums = layout.add<S>(sweep_lanes);
  Slot<T> terms = layout.add<T>(Tile::size);

  /// What a lane keeps.
  struct Own {
    LinePart<T> x;
    LinePart<T> y;
    /// Among the totals and the starts, for the first block. Negative for a lane beyond the last line.
    Index place;
    S groups;
    S runs;
  };

  [[nodiscard]] CRUNCH_INLINE Index stride() const { return AlongRows ? 1 : sweep.lines.inner; }

  /// Whether the lane is the one that acts for its line.
  [[nodiscard]] CRUNCH_INLINE bool leads(const Worker& lane) const { return tile.run_of(lane) == 0; }

  /// Of the lane that has the run with this `number` in the same line.
  CRUNCH_INLINE S& sum_of(const Worker& lane, int number, Scratch scratch) const {
    return scratch[sums][lane.rank + (number - tile.run_of(lane)) * tile.next()];
  }

  /// For `count` times of a `line`, from the `first` that the terms have. They are `blocks` blocks.
  [[nodiscard]] CRUNCH_INLINE Own begin(Index line, Index first, Index count, Index blocks) const {
    const Index outer = AlongRows ? line : line / stride();
    const auto offset = [&](Index times, Index time) {
      return (outer * (times - 1) + time) * stride() + line;
    };
    const bool has_line = line < sweep.lines.count();
    const auto part_of = [&](const Stretch& array) CRUNCH_INLINED -> LinePart<T> {
      const Index shift = sweep.terms.first + first - array.first;
      const auto within = [&](Index time) { return static_cast<int>(std::clamp<Index>(time, 0, count)); };
      return {static_cast<T*>(array.data) + offset(array.count, shift), within(-shift),
              has_line ? within(array.count - shift) : 0};
    };
    return {part_of(sweep.terms), part_of(sweep.sums), has_line ? offset(blocks, 0) : -1, no_sum<S>,
            no_sum<S>};
  }

  /// Calls `move(place, address)` for the lane's share of its line in the tile at `time`, in pieces of the
  /// type `Piece`. The lanes of a line take neighbouring pieces.
  template <class Piece, class Move>
  CRUNCH_INLINE void move_pieces(const Worker& lane, const LinePart<T>& array, int time, T* held,
                                 const Move& move) const {
    constexpr int width = sizeof(Piece) / sizeof(T);
    const int step = width << tile.run_bits;
    int t = tile.run_of(lane) * width;
    T* address = array.origin + (time + t) * stride();
    const auto take = [&](int place) CRUNCH_INLINED {
      move(reinterpret_cast<Piece*>(held + place), reinterpret_cast<Piece*>(address));
      address += step * stride();
    };
    if (time >= array.begin && time + tile.times() <= array.end) {
      CRUNCH_UNROLL
      for (int i = 0; i < run / width; ++i) take(tile.place(lane, t + i * step));
      return;
    }
    const int end = std::min(array.end - time, tile.times());
    CRUNCH_ROLLED
    for (; t < std::min(array.begin - time, end); t += step) address += step * stride();
    CRUNCH_ROLLED
    for (; t < end; t += step) take(tile.place(lane, t));
  }

  template <class Move>
  CRUNCH_INLINE void move_tile(const Worker& lane, const LinePart<T>& array, int time, Scratch scratch,
                               const Move& move) const {
    if (AlongRows && has_packets) return move_pieces<Packet<T>>(lane, array, time, scratch[terms], move);
    move_pieces<T>(lane, array, time, scratch[terms], move);
  }

  CRUNCH_INLINE void load(const Worker& lane, const Own& own, int time, Scratch scratch) const {
    move_tile(lane, own.x, time, scratch,
              [](auto* place, const auto* from) CRUNCH_INLINED { copy_async(place, from); });
  }

  /// Calls `body(i, term)` for the lane's run. If `Changes`, the terms are written back.
  template <bool Changes, class Body>
  CRUNCH_INLINE void for_each_term(const Worker& lane, Scratch scratch, const Body& body) const {
    using Piece = Packet<T, AlongRows ? Packet<T>::size : 1>;
    auto* place = reinterpret_cast<Piece*>(scratch[terms] + tile.place(lane, tile.run_of(lane) * run));
    CRUNCH_UNROLL
    for (int first = 0; first < run; first += Piece::size, place += tile.next()) {
      Piece piece = *place;
      CRUNCH_UNROLL
      for (int i = 0; i < Piece::size; ++i) body(first + i, piece.values[i]);
      if constexpr (Changes) *place = piece;
    }
  }

  /// A lane loads to just the places that it stores from, so no barrier is needed in between.
  CRUNCH_INLINE void store(const Worker& lane, const Own& own, int time, Scratch scratch) const {
    move_tile(lane, own.y, time, scratch, [](const auto* place, auto* to) CRUNCH_INLINED { *to = *place; });
  }

  [[nodiscard]] CRUNCH_INLINE int terms_left(const Worker& lane, const Own& own, int time) const {
    return own.x.end - time - tile.run_of(lane) * run;
  }

  /// Beyond the end of a line, the tile holds anything. That spoils only sums that nobody wants, unless the
  /// line's total `IsWanted`.
  template <bool IsWanted>
  CRUNCH_INLINE void add_run(const Worker& lane, const Own& own, int time, Scratch scratch) const {
    const int count = terms_left(lane, own, time);
    S sum = no_sum<S>;
    if (count >= (IsWanted ? run : 1)) {
      for_each_term<false>(lane, scratch, [&](int /*i*/, T term) CRUNCH_INLINED { sum += term; });
    } else if (IsWanted && count > 0) {
      for_each_term<false>(lane, scratch,
                           [&](int i, T term) CRUNCH_INLINED { sum += i < count ? term : -T{}; });
    }
    scratch[sums][lane.rank] = sum;
  }

  /// The last lane of a group puts the group's total in the place of its own.
  CRUNCH_INLINE void add_group(const Worker& lane, Own& own, Scratch scratch) const {
    const int place = tile.run_of(lane) % group;
    const S* const first = scratch[sums] + lane.rank - place * tile.next();
    own.runs = no_sum<S>;
    CRUNCH_UNROLL
    for (int i = 0; i < group - 1; ++i) {
      if (i < place) own.runs += first[i * tile.next()];
    }
    if (place == group - 1) scratch[sums][lane.rank] = own.runs + scratch[sums][lane.rank];
  }

  /// The leading lane puts what comes before each group in the place of its total, and gets the tile's.
  [[nodiscard]] CRUNCH_INLINE S add_groups(const Worker& lane, Scratch scratch) const {
    constexpr int at_once = 4;
    const int step = group * tile.next();
    S* totals = &sum_of(lane, group - 1, scratch);
    S sum = no_sum<S>;
    CRUNCH_UNROLL_BY(2)
    for (int left = tile.runs() / group; left > 0; left -= at_once, totals += at_once * step) {
      S held[at_once];
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) held[i] = i < left ? totals[i * step] : no_sum<S>;
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if (i < left) totals[i * step] = sum;
        sum += held[i];
      }
    }
    return sum;
  }

  /// Each lane then takes what comes before its own group. Only a line of less than a tile has less than a
  /// group.
  CRUNCH_INLINE void take_groups(const Worker& lane, Own& own, Scratch scratch) const {
    if (tile.runs() >= group) own.groups = sum_of(lane, tile.run_of(lane) | (group - 1), scratch);
  }

  /// Passes what comes before the tile from the leading lane to the others.
  CRUNCH_INLINE void hand_out(const Worker& lane, SumsBefore<S> before, Scratch scratch) const {
    if (tile.runs() < group) return;
    sum_of(lane, 0, scratch) = before.blocks;
    sum_of(lane, 1, scratch) = before.tiles;
  }

  CRUNCH_INLINE void write_run(const Worker& lane, const Own& own, int time, Scratch scratch) const {
    if (terms_left(lane, own, time) <= 0) return;
    SumsBefore<S> before;
    if (tile.runs() >= group) before = {sum_of(lane, 0, scratch), sum_of(lane, 1, scratch)};
    S sum = no_sum<S>;
    for_each_term<true>(lane, scratch, [&](int /*i*/, T& term) CRUNCH_INLINED {
      sum += term;
      term = static_cast<T>(before.blocks + (before.tiles + (own.groups + (own.runs + sum))));
    });
  }
};

}  // namespace crunch::detail
