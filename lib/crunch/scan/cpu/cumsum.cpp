// A result is the start of its block plus the sum within the block. Where lines are interleaved, a team takes
// many of them, and its loop over those is vectorised.

#include "crunch/scan/detail/cumsum.hpp"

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
  /// Among the totals and the starts.
  Index place;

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

/// For one line after another, with its sum in a register.
template <class T>
struct RowSums {
  using S = RunningSum<T>;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;

  SumSweep sweep;
  /// A team takes several blocks if they are short.
  Index team_blocks;

  void add(const BlockOfLines<T>& block) const {
    const S start = block.start(sweep, 0);
    const Index step = sweep.lines.inner;
    S sum = no_sum<S>;
    for (Index t = 0; t < block.begin; ++t) sum += block.x[t * step];
    for (Index t = block.begin; t < block.end; ++t) {
      sum += block.x[t * step];
      block.y[t * step] = static_cast<T>(start + sum);
    }
    if (sweep.totals != nullptr) static_cast<S*>(sweep.totals)[block.place] = sum;
  }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index first = lanes.team().rank * team_blocks;
    const Index blocks = sweep.blocks();
    for (Index i = first; i < std::min(first + team_blocks, sweep.lines.outer * blocks); ++i) {
      for (Index line = 0; line < sweep.lines.inner; ++line) add({sweep, i / blocks, i % blocks, line});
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
      const Index team_blocks = ceil_div(sweep.plan.block, sweep.terms.count);
      launch_teams("crunch::cumsum::rows", space, {ceil_div(blocks, team_blocks)},
                   RowSums<T>{sweep, team_blocks});
    }
  });
}

}  // namespace crunch::detail
