// A result is the start of its block plus the sum within the block. Where lines are interleaved, a team takes
// many of them, and its loop over those is vectorised.

#include "crunch/scan/detail/cumsum.hpp"

#include "crunch/scan/cpu/squares.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// One block of some lines.
template <class T>
struct BlockOfLines {
  using S = RunningSum<T>;

  const T* x;
  /// The place of the block's first time, which the array may lack.
  T* y;
  /// The sums that are wanted. For totals, both are the length of the block.
  Index begin;
  Index end;
  /// Of the block, in the arrays of totals and of starts.
  Index place;

  BlockOfLines() = default;
  BlockOfLines(const SumSweep& sweep, Index outer, Index block, Index first_inner) {
    const auto offset = [&](Index times, Index time) {
      return (outer * times + time) * sweep.lines.inner + first_inner;
    };
    const Index shift = sweep.terms.first + block * sweep.plan.block - sweep.sums.first;
    x = static_cast<const T*>(sweep.terms.data) + offset(sweep.terms.count, block * sweep.plan.block);
    place = offset(sweep.blocks(), block);
    begin = end = std::min(sweep.plan.block, sweep.terms.count - block * sweep.plan.block);
    y = nullptr;
    if (sweep.totals != nullptr) return;
    y = static_cast<T*>(sweep.sums.data) + offset(sweep.sums.count, shift);
    end = std::clamp<Index>(sweep.sums.count - shift, 0, end);
    begin = std::clamp<Index>(-shift, 0, end);
  }

  [[nodiscard]] S start(const SumSweep& sweep, Index line) const {
    return sweep.starts != nullptr ? static_cast<const S*>(sweep.starts)[place + line] : no_sum<S>;
  }
};

/// For lines that are contiguous, or only a few interleaved. A strand is one block of one line.
template <class T>
struct RowSums {
  using S = RunningSum<T>;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr int width = Doubles::width;

  SumSweep sweep;
  /// A multiple of `width`.
  Index team_strands;

  /// Takes a pack of strands side by side as far as they all go, and returns how far that is.
  Index add_abreast(const BlockOfLines<T> (&blocks)[width], S (&sums)[width]) const {
    const Index inner = sweep.lines.inner;
    const bool writes = sweep.totals == nullptr;
    Index end = blocks[0].end;
    S starts[width];
    for (int i = 0; i < width; ++i) {
      end = writes && blocks[i].begin > 0 ? 0 : std::min(end, blocks[i].end);
      starts[i] = blocks[i].start(sweep, 0);
    }
    const Doubles start = Doubles::load(starts);
    Doubles sum = Doubles::load(sums);
    Index time = 0;
    for (; time + width <= end; time += width) {
      Square square;
      load_square<T>(square, inner, [&](int i) CRUNCH_INLINED { return blocks[i].x + time * inner; });
      CRUNCH_UNROLL
      for (Doubles& terms : square) terms = start + (sum = sum + terms);
      if (writes)
        store_square<T>(square, inner, [&](int i) CRUNCH_INLINED { return blocks[i].y + time * inner; });
    }
    sum.store(sums);
    return time;
  }

  /// The rest of one strand, which has that `sum` before `time`.
  void add_alone(const BlockOfLines<T>& block, Index time, S sum) const {
    const S start = block.start(sweep, 0);
    const Index step = sweep.lines.inner;
    for (; time < block.begin; ++time) sum += block.x[time * step];
    for (; time < block.end; ++time) {
      sum += block.x[time * step];
      block.y[time * step] = static_cast<T>(start + sum);
    }
    if (sweep.totals != nullptr) static_cast<S*>(sweep.totals)[block.place] = sum;
  }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index inner = sweep.lines.inner;
    const Index count = sweep.blocks();
    const Index end = std::min((lanes.team().rank + 1) * team_strands, sweep.lines.count() * count);
    for (Index first = lanes.team().rank * team_strands; first < end; first += width) {
      const Index used = std::min<Index>(end - first, width);
      BlockOfLines<T> blocks[width];
      S sums[width];
      for (int i = 0; i < used; ++i) {
        const Index number = (first + i) / inner;
        blocks[i] = {sweep, number / count, number % count, (first + i) % inner};
        sums[i] = no_sum<S>;
      }
      Index time = 0;
      if constexpr (std::is_floating_point_v<T>) {
        if (used == width && inner <= 2) time = add_abreast(blocks, sums);
      }
      for (int i = 0; i < used; ++i) add_alone(blocks[i], time, sums[i]);
    }
  }
};

template <class T>
struct ColumnSums {
  using S = RunningSum<T>;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr Index team_lines = 1024;

  SumSweep sweep;

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index inner = sweep.lines.inner;
    const Index across = ceil_div(inner, team_lines);
    const Index first = lanes.team().rank % across * team_lines;
    const Index number = lanes.team().rank / across;
    const BlockOfLines<T> block(sweep, number / sweep.blocks(), number % sweep.blocks(), first);
    const Index lines = std::min(team_lines, inner - first);
    S starts[team_lines];
    S sums[team_lines];
    for (Index i = 0; i < lines; ++i) {
      starts[i] = block.start(sweep, i);
      sums[i] = no_sum<S>;
    }
    for (Index t = 0; t < block.begin; ++t) {
      for (Index i = 0; i < lines; ++i) sums[i] += block.x[t * inner + i];
    }
    for (Index t = block.begin; t < block.end; ++t) {
      for (Index i = 0; i < lines; ++i) {
        sums[i] += block.x[t * inner + i];
        block.y[t * inner + i] = static_cast<T>(starts[i] + sums[i]);
      }
    }
    if (sweep.totals != nullptr) std::copy_n(sums, lines, static_cast<S*>(sweep.totals) + block.place);
  }
};

}  // namespace

void sweep_on_cpu(const ExecutionSpace& space, const SumSweep& sweep) {
  constexpr Index few_lines = 4;
  const Index blocks = sweep.lines.outer * sweep.blocks();
  with_term_type(sweep.type, [&]<class T>(T /*zero*/) {
    if (sweep.lines.inner > few_lines) {
      launch_teams("crunch::cumsum::columns", space,
                   {blocks * ceil_div(sweep.lines.inner, ColumnSums<T>::team_lines)}, ColumnSums<T>{sweep});
    } else {
      const Index team_strands = round_up(ceil_div(sweep.plan.block, sweep.terms.count), Doubles::width);
      launch_teams("crunch::cumsum::rows", space, {ceil_div(blocks * sweep.lines.inner, team_strands)},
                   RowSums<T>{sweep, team_strands});
    }
  });
}

}  // namespace crunch::detail
