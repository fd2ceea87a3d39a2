#include <bit>
#include <cstring>

#include "crunch/core/divisor.hpp"
#include "crunch/scan/gpu/tile_sums.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/flat_arrays.hpp"
#include "crunch/team/detail/instructions/relaxed.hpp"

namespace crunch::detail {
namespace {

/// A team takes one block of some lines, a tile at a time.
template <class Sums, bool WritesSums>
struct BlockKernel {
  using S = typename Sums::S;
  static constexpr int max_lanes = sweep_lanes;
  static constexpr int registers = 48;

  Sums work;
  Index blocks;
  /// The teams that share a block.
  Divisor across;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const SumSweep& sweep = work.sweep;
    // The second sweep goes backwards, to find the end of the first in the cache.
    const Division team =
        across.divide(WritesSums ? lanes.team().count - 1 - lanes.team().rank : lanes.team().rank);
    const Index first = team.quotient * sweep.plan.block;
    const auto end = static_cast<int>(std::min<Index>(sweep.terms.count - first, +sweep.plan.block));
    const int times = work.tile.times();
    Private<typename Sums::Own, max_lanes> own;
    Private<SumsBefore<S>, max_lanes> before;
    const auto place_of = [&](const Worker& lane) { return own[lane].place + team.quotient * work.stride(); };
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      own[lane] =
          work.begin(Index{team.remainder} * work.tile.lines() + work.tile.line_of(lane), first, end, blocks);
      work.load(lane, own[lane], 0, scratch);
      if (WritesSums && sweep.starts != nullptr && own[lane].place >= 0)
        before[lane].blocks = static_cast<const S*>(sweep.starts)[place_of(lane)];
    });
    CRUNCH_ROLLED
    for (int time = 0; time < end; time += times) {
      const auto load_next = [&](const Worker& lane) CRUNCH_INLINED {
        if (time + times < end) work.load(lane, own[lane], time + times, scratch);
      };
      lanes.phase([](const Worker& /*lane*/) CRUNCH_INLINED { await_copies(); });
      lanes.phase([&](const Worker& lane)
                      CRUNCH_INLINED { work.template add_run<!WritesSums>(lane, own[lane], time, scratch); });
      if constexpr (!WritesSums) lanes.each(load_next);
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { work.add_group(lane, own[lane], scratch); });
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        if (!work.leads(lane)) return;
        if (WritesSums) work.hand_out(lane, before[lane], scratch);
        before[lane].tiles += work.add_groups(lane, scratch);
      });
      if constexpr (WritesSums) {
        lanes.barrier();
        lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
          work.take_groups(lane, own[lane], scratch);
          work.write_run(lane, own[lane], time, scratch);
        });
        lanes.each([&](const Worker& lane) CRUNCH_INLINED {
          work.store(lane, own[lane], time, scratch);
          load_next(lane);
        });
      }
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (!WritesSums && work.leads(lane) && own[lane].place >= 0)
        static_cast<S*>(sweep.totals)[place_of(lane)] = before[lane].tiles;
    });
  }
};

/// Whole lines in one sweep: a decoupled look-back with a fixed order of additions. A team holds one tile,
/// and posts its total. It then waits for the sum up to the block that is a `window` earlier, and for the
/// totals of the tiles since. Teams take their tiles in the order in which they begin, so none waits for one
/// that isn't running.
template <class Sums>
struct ChainedKernel {
  static constexpr int max_lanes = sweep_lanes;
  static constexpr int registers = 48;
  /// What the board holds at first. It is a NaN that is never posted.
  static constexpr std::uint64_t missing = ~std::uint64_t{0};

  Sums work;
  Divisor across;
  int window;
  /// A block has 2^block_bits tiles.
  int block_bits;

  [[nodiscard]] CRUNCH_INLINE std::uint64_t* entry(BoardColumn column, int number, Index line) const {
    return work.sweep.board + 1 +
           (Index{number} * board_columns + static_cast<int>(column)) * work.sweep.lines.count() + line;
  }

  CRUNCH_INLINE static void post(std::uint64_t* entry, double value) {
    std::uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    store_relaxed(entry, bits == missing ? bits - 1 : bits);
  }

  CRUNCH_INLINE static double value_of(const std::uint64_t* entry, std::uint64_t bits) {
    while (bits == missing) bits = load_relaxed(entry);
    double value = 0;
    memcpy(&value, &bits, sizeof bits);
    return value;
  }

  /// Of the tiles before `tile`, in the block that is so many `blocks_back`.
  [[nodiscard]] CRUNCH_INLINE double earlier_total(int tile, int blocks_back, Index line) const {
    constexpr int at_once = 4;
    const int first = ((tile >> block_bits) - blocks_back) * (1 << block_bits);
    const int end = std::min(first + (1 << block_bits), tile);
    double sum = no_sum<double>;
    for (int number = first; blocks_back < window && number >= 0 && number < end; number += at_once) {
      std::uint64_t early[at_once] = {};
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if (number + i < end) early[i] = load_relaxed(entry(BoardColumn::total, number + i, line));
      }
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if (number + i < end) sum += value_of(entry(BoardColumn::total, number + i, line), early[i]);
      }
    }
    return sum;
  }

  /// For the leading lane, when each lane has put its `earlier_total` into scratch.
  CRUNCH_INLINE void look_back(const Worker& lane, int tile, Index line, double total,
                               Scratch scratch) const {
    constexpr int at_once = 8;
    const int block = tile >> block_bits;
    SumsBefore<double> before{no_sum<double>, work.sum_of(lane, 0, scratch)};
    if (block >= window)
      before.blocks = value_of(entry(BoardColumn::through_block, block - window, line), missing);
    CRUNCH_ROLLED
    for (int back = window - 1; back > 0; back -= at_once) {
      double held[at_once];
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i)
        held[i] = i < back ? work.sum_of(lane, back - i, scratch) : no_sum<double>;
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) before.blocks += held[i];
    }
    if ((tile + 1) >> block_bits > block)
      post(entry(BoardColumn::through_block, block, line), before.blocks + (before.tiles + total));
    work.hand_out(lane, before, scratch);
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    int* const ticket = reinterpret_cast<int*>(scratch[work.sums]);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) *ticket = static_cast<int>(atomic_add(work.sweep.board, 1) - missing);
    });
    const Division team = across.divide(*ticket);
    const int tile = team.quotient;
    const auto line_of = [&](const Worker& lane) {
      return Index{team.remainder} * work.tile.lines() + work.tile.line_of(lane);
    };
    Private<typename Sums::Own, max_lanes> own;
    // The leading lane has the tile's total, and each lane that of one of the window's blocks.
    Private<double, max_lanes> total;
    Private<double, max_lanes> earlier{};
    const auto leads = [&](const Worker& lane) { return work.leads(lane) && own[lane].place >= 0; };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      own[lane] = work.begin(line_of(lane), Index{tile} * work.tile.times(), work.tile.times(), 1);
      work.load(lane, own[lane], 0, scratch);
      await_copies();
    });
    lanes.phase([&](const Worker& lane)
                    CRUNCH_INLINED { work.template add_run<false>(lane, own[lane], 0, scratch); });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { work.add_group(lane, own[lane], scratch); });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (leads(lane))
        post(entry(BoardColumn::total, tile, line_of(lane)), total[lane] = work.add_groups(lane, scratch));
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      work.take_groups(lane, own[lane], scratch);
      if (own[lane].place >= 0) earlier[lane] = earlier_total(tile, work.tile.run_of(lane), line_of(lane));
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { scratch[work.sums][lane.rank] = earlier[lane]; });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (leads(lane)) look_back(lane, tile, line_of(lane), total[lane], scratch);
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { work.write_run(lane, own[lane], 0, scratch); });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { work.store(lane, own[lane], 0, scratch); });
  }
};

/// For interleaved lines of a few terms, a lane takes a line.
template <class T>
struct ShortLinesKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;

  SumSweep sweep;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const Index line = Index{lanes.team().rank} * max_lanes + lane.rank;
      if (line >= sweep.lines.count()) return;
      const Index step = sweep.lines.inner;
      const auto count = static_cast<int>(sweep.sums.end());
      const T* x = static_cast<const T*>(sweep.terms.data) + sweep.lines.offset(line, sweep.terms.count);
      T* y = static_cast<T*>(sweep.sums.data) + sweep.lines.offset(line, sweep.sums.count) -
             sweep.sums.first * step;
      T terms[short_line];
      CRUNCH_UNROLL
      for (int i = 0; i < short_line && i < count; ++i, x += step) terms[i] = *x;
      RunningSum<T> sum = no_sum<RunningSum<T>>;
      CRUNCH_UNROLL
      for (int i = 0; i < short_line && i < count; ++i, y += step) {
        sum += terms[i];
        if (i >= sweep.sums.first) *y = static_cast<T>(sum);
      }
    });
  }
};

template <class Sums>
Sums sums_for(const SumSweep& sweep) {
  constexpr Index width = Sums::Tile::packet;
  const auto is_in_packets = [&](const Stretch& array) {
    return reinterpret_cast<std::uintptr_t>(array.data) % 16 == 0 && array.first % width == 0 &&
           array.count % width == 0;
  };
  return {sweep,
          {std::countr_zero<unsigned>(sweep.plan.runs)},
          is_in_packets(sweep.terms) && is_in_packets(sweep.sums)};
}

template <class Sums, bool WritesSums>
void launch_blocks(const ExecutionSpace& space, const SumSweep& sweep, LaneOrder order) {
  const Sums work = sums_for<Sums>(sweep);
  const Index across = ceil_div(sweep.lines.count(), work.tile.lines());
  launch_teams(WritesSums ? "crunch::cumsum::sums" : "crunch::cumsum::totals", space,
               {across * sweep.blocks(), sweep_lanes, work.layout.bytes(), order},
               BlockKernel<Sums, WritesSums>{work, sweep.blocks(), Divisor(static_cast<int>(across))});
}

template <class Sums>
void launch_chained(const ExecutionSpace& space, const SumSweep& sweep, LaneOrder order) {
  const Index words = sweep.plan.board_words(sweep.lines.count(), sweep.terms.count);
  fill_elements("crunch::cumsum::clear", space, sweep.board, words, ~std::uint64_t{0});
  const Sums work = sums_for<Sums>(sweep);
  const Index across = ceil_div(sweep.lines.count(), work.tile.lines());
  const int times = work.tile.times();
  const Index block_tiles = sweep.plan.block / times;
  // So many tiles must get their sums side by side, to keep up with the memory.
  constexpr Index abreast = 256;
  const Index window = std::min<Index>(ceil_div(abreast, across * block_tiles), sweep.plan.runs);
  launch_teams("crunch::cumsum::chained", space,
               {across * ceil_div(sweep.terms.count, times), sweep_lanes, work.layout.bytes(), order},
               ChainedKernel<Sums>{work, Divisor(static_cast<int>(across)), static_cast<int>(window),
                                   std::countr_zero<std::uint64_t>(block_tiles)});
}

template <class T, bool AlongRows>
void launch_sweep(const ExecutionSpace& space, const SumSweep& sweep, LaneOrder order) {
  using Sums = TileSums<T, AlongRows>;
  if constexpr (std::is_floating_point_v<T>) {
    if (sweep.board != nullptr) return launch_chained<Sums>(space, sweep, order);
  }
  if (sweep.totals != nullptr) return launch_blocks<Sums, false>(space, sweep, order);
  if constexpr (AlongRows) {
    if (sweep.plan.run < Sums::run)
      return launch_blocks<TileSums<T, true, long_run_bytes / 2>, true>(space, sweep, order);
  } else if (sweep.plan.run == 0) {
    return launch_teams("crunch::cumsum::short", space,
                        {ceil_div(sweep.lines.count(), ShortLinesKernel<T>::max_lanes),
                         ShortLinesKernel<T>::max_lanes, 0, order},
                        ShortLinesKernel<T>{sweep});
  }
  launch_blocks<Sums, true>(space, sweep, order);
}

}  // namespace

void sweep_on_gpu(const ExecutionSpace& space, const SumSweep& sweep, LaneOrder order) {
  with_term_type(sweep.type, [&]<class T>(T /*zero*/) {
    (sweep.plan.is_along_rows ? launch_sweep<T, true> : launch_sweep<T, false>)(space, sweep, order);
  });
}

}  // namespace crunch::detail
