// A team takes one block of some lines, a tile at a time. A lane has a run of 64 bytes of one line, and eight
// runs are a group. With the sums of all that comes before at each level, a result is
//
//     blocks + (groups + (runs + terms))
//
// Each level adds in order, so the last result of a run is just what the next run starts from. The shape of
// the tile has no part in that, and may suit the slab.

#include "crunch/scan/detail/cumsum.hpp"

#include <bit>

#include "crunch/core/divisor.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

constexpr int sweep_lanes = 256;

/// How the lanes of a team lie over a tile, and the tile in scratch. It has 2^run_bits runs of each line.
///
/// `AlongRows` is for contiguous lines, whose runs go to neighbouring lanes. Otherwise neighbouring lanes
/// have neighbouring lines. Either way, a gap after each run keeps the lanes on different banks.
template <class T, bool AlongRows>
struct SweepTile {
  static constexpr int run = 64 / sizeof(T);
  static constexpr int gap = AlongRows ? Packet<T>::size : 1;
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

/// One block of one line in an array. Times count from the start of the block.
template <class T>
struct BlockWindow {
  T* origin;
  /// The times that the array has.
  int begin;
  int end;
};

template <class T, bool AlongRows, bool WritesSums>
struct SweepKernel {
  using S = RunningSum<T>;
  using Tile = SweepTile<T, AlongRows>;
  static constexpr int max_lanes = sweep_lanes;
  static constexpr int registers = 48;
  static constexpr int run = Tile::run;
  static constexpr int group = 8;

  SumSweep sweep;
  Tile tile;
  Index blocks;
  /// Along rows, neighbouring teams have neighbouring blocks, and otherwise neighbouring lines.
  Divisor neighbours;
  /// Whether packets are aligned, and lie wholly inside or outside the arrays.
  bool has_packets;
  Slot<S> run_totals;
  Slot<S> group_totals;
  Slot<T> terms;

  /// What a lane keeps.
  struct Own {
    BlockWindow<T> x;
    BlockWindow<T> y;
    /// Among the totals and the starts. Negative for a lane beyond the last line.
    Index place;
    /// The sums of all that comes before its run at each level. `groups` is that before the tile.
    S blocks;
    S groups;
    S runs;
  };

  [[nodiscard]] CRUNCH_INLINE Index stride() const { return AlongRows ? 1 : sweep.lines.inner; }

  [[nodiscard]] CRUNCH_INLINE Own begin(Index line, Index block) const {
    const Index outer = AlongRows ? line : line / stride();
    const auto offset = [&](Index times, Index time) {
      return (outer * (times - 1) + time) * stride() + line;
    };
    const bool has_line = line < sweep.lines.count();
    const auto window_of = [&](const Stretch& array) CRUNCH_INLINED -> BlockWindow<T> {
      const Index shift = sweep.terms.first + block * sweep.block - array.first;
      const auto within = [&](Index time) {
        return static_cast<int>(std::clamp<Index>(time, 0, +sweep.block));
      };
      return {static_cast<T*>(array.data) + offset(array.count, shift), within(-shift),
              has_line ? within(array.count - shift) : 0};
    };
    const Index place = has_line ? offset(blocks, block) : -1;
    const bool has_start = WritesSums && has_line && sweep.starts != nullptr;
    return {window_of(sweep.terms),
            window_of(sweep.sums),
            place,
            has_start ? static_cast<const S*>(sweep.starts)[place] : no_sum<S>,
            no_sum<S>,
            no_sum<S>};
  }

  /// Calls `move(place, address)` for the lane's share of its line in the tile at `time`, in pieces of the
  /// type `Piece`. The lanes of a line take neighbouring pieces.
  template <class Piece, class Move>
  CRUNCH_INLINE void move_pieces(const Worker& lane, const BlockWindow<T>& array, int time, T* held,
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
  CRUNCH_INLINE void move_tile(const Worker& lane, const BlockWindow<T>& array, int time, Scratch scratch,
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

  /// Beyond the end of a line, the tile holds anything. That spoils only sums that nobody wants, and a total.
  CRUNCH_INLINE void add_run(const Worker& lane, int count, Scratch scratch) const {
    S sum = no_sum<S>;
    if (WritesSums ? count > 0 : count >= run) {
      for_each_term<false>(lane, scratch, [&](int /*i*/, T term) CRUNCH_INLINED { sum += term; });
    } else if (count > 0) {
      for_each_term<false>(lane, scratch,
                           [&](int i, T term) CRUNCH_INLINED { sum += i < count ? term : -T{}; });
    }
    scratch[run_totals][lane.rank] = sum;
  }

  CRUNCH_INLINE void add_group(const Worker& lane, Own& own, Scratch scratch) const {
    const int number = tile.run_of(lane);
    const int place = number % group;
    const S* const first = scratch[run_totals] + lane.rank - place * tile.next();
    own.runs = no_sum<S>;
    CRUNCH_UNROLL
    for (int i = 0; i < group - 1; ++i) {
      if (i < place) own.runs += first[i * tile.next()];
    }
    if (place == group - 1 || number == tile.runs() - 1)
      scratch[group_totals][number / group * tile.lines() + tile.line_of(lane)] =
          own.runs + scratch[run_totals][lane.rank];
  }

  /// One lane of each line puts what comes before each group in the place of its total.
  CRUNCH_INLINE void add_groups(const Worker& lane, Own& own, Scratch scratch) const {
    constexpr int at_once = 8;
    if (tile.run_of(lane) > 0) return;
    S* totals = scratch[group_totals] + tile.line_of(lane);
    CRUNCH_ROLLED
    for (int left = ceil_div(tile.runs(), group); left > 0;
         left -= at_once, totals += at_once * tile.lines()) {
      S held[at_once];
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) held[i] = i < left ? totals[i * tile.lines()] : no_sum<S>;
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if (WritesSums && i < left) totals[i * tile.lines()] = own.groups;
        own.groups += held[i];
      }
    }
  }

  CRUNCH_INLINE void write_run(const Worker& lane, const Own& own, Scratch scratch) const {
    const S groups = scratch[group_totals][tile.run_of(lane) / group * tile.lines() + tile.line_of(lane)];
    S sum = no_sum<S>;
    for_each_term<true>(lane, scratch, [&](int /*i*/, T& term) CRUNCH_INLINED {
      sum += term;
      term = static_cast<T>(own.blocks + (groups + (own.runs + sum)));
    });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    // The second sweep goes backwards, to find the end of the first in the cache.
    const Division team =
        neighbours.divide(WritesSums ? lanes.team().count - 1 - lanes.team().rank : lanes.team().rank);
    const Index block = AlongRows ? team.remainder : team.quotient;
    const Index first_line = Index{AlongRows ? team.quotient : team.remainder} * tile.lines();
    const auto end = static_cast<int>(std::min<Index>(sweep.terms.count - block * sweep.block, +sweep.block));
    Private<Own, max_lanes> own;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      own[lane] = begin(first_line + tile.line_of(lane), block);
      load(lane, own[lane], 0, scratch);
    });
    CRUNCH_ROLLED
    for (int time = 0; time < end; time += tile.times()) {
      const auto count_of = [&](const Worker& lane) {
        return own[lane].x.end - time - tile.run_of(lane) * run;
      };
      const auto load_next = [&](const Worker& lane) CRUNCH_INLINED {
        if (time + tile.times() < end) load(lane, own[lane], time + tile.times(), scratch);
      };
      lanes.phase([](const Worker& /*lane*/) CRUNCH_INLINED { await_copies(); });
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { add_run(lane, count_of(lane), scratch); });
      if constexpr (!WritesSums) lanes.each(load_next);
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { add_group(lane, own[lane], scratch); });
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { add_groups(lane, own[lane], scratch); });
      if constexpr (WritesSums) {
        lanes.barrier();
        lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
          if (count_of(lane) > 0) write_run(lane, own[lane], scratch);
        });
        // A lane loads to just the places that it has stored from, so no barrier is needed in between.
        lanes.each([&](const Worker& lane) CRUNCH_INLINED {
          move_tile(lane, own[lane].y, time, scratch,
                    [](const auto* place, auto* to) CRUNCH_INLINED { *to = *place; });
          load_next(lane);
        });
      }
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (!WritesSums && tile.run_of(lane) == 0 && own[lane].place >= 0)
        static_cast<S*>(sweep.totals)[own[lane].place] = own[lane].groups;
    });
  }
};

/// The runs of each line in a tile.
Index tile_runs(const SumSweep& sweep, Index run) {
  constexpr Index enough_teams = 4096;
  const auto power_from = [](Index n) { return static_cast<Index>(std::bit_ceil<std::uint64_t>(n)); };
  Index runs = std::min(power_from(ceil_div(sweep.terms.count, run)),
                        sweep_lanes / power_from(std::min<Index>(sweep.lines.inner, warp_lanes)));
  // With fewer runs, a tile has fewer groups to add in order, and the last tile of a line wastes less.
  while (runs > warp_lanes &&
         sweep.lines.count() * runs / sweep_lanes > std::max(enough_teams / sweep.blocks(), Index{64}))
    runs /= 2;
  return runs;
}

template <class T, bool AlongRows, bool WritesSums>
void launch_sweep(const ExecutionSpace& space, const SumSweep& sweep, LaneOrder order) {
  using Tile = SweepTile<T, AlongRows>;
  const Tile tile{std::countr_zero<std::uint64_t>(tile_runs(sweep, Tile::run))};
  const Index across = ceil_div(sweep.lines.count(), tile.lines());
  const auto is_in_packets = [](const Stretch& array) {
    return reinterpret_cast<std::uintptr_t>(array.data) % sizeof(Packet<T>) == 0 &&
           array.first % Packet<T>::size == 0 && array.count % Packet<T>::size == 0;
  };
  ScratchLayout layout;
  const SweepKernel<T, AlongRows, WritesSums> kernel{
      sweep,
      tile,
      sweep.blocks(),
      Divisor(static_cast<int>(AlongRows ? sweep.blocks() : across)),
      is_in_packets(sweep.terms) && is_in_packets(sweep.sums),
      layout.add<RunningSum<T>>(sweep_lanes),
      layout.add<RunningSum<T>>(sweep_lanes),
      layout.add<T>(Tile::size)};
  launch_teams(WritesSums ? "crunch::cumsum::sums" : "crunch::cumsum::totals", space,
               {across * sweep.blocks(), sweep_lanes, layout.bytes(), order}, kernel);
}

}  // namespace

void sweep_on_gpu(const ExecutionSpace& space, const SumSweep& sweep, LaneOrder order) {
  with_term_type(sweep.type, [&]<class T>(T /*zero*/) {
    const auto along_rows =
        sweep.totals == nullptr ? launch_sweep<T, true, true> : launch_sweep<T, true, false>;
    const auto across =
        sweep.totals == nullptr ? launch_sweep<T, false, true> : launch_sweep<T, false, false>;
    (sweep.lines.inner == 1 ? along_rows : across)(space, sweep, order);
  });
}

}  // namespace crunch::detail
