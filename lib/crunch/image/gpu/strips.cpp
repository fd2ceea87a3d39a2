// A separable filter of floats, down the columns of a picture and then along its rows. The sums are in
// double, and have the bits of the sums in runs.
//
// A team walks down a strip of the picture, a few rows at a time. Each lane reads one column straight from
// memory, and keeps the unfinished sums of that column in its registers. So an element is read and widened
// once, and only the finished rows pass through scratch, where lanes take runs along them.

#include "crunch/image/detail/strips.hpp"

#include "crunch/core/packet.hpp"
#include "crunch/image/detail/tiles.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The weights travel with the launch, so that an instruction can name one as its operand.
template <int Most>
struct LineWeights {
  int count;
  double scale;
  double values[Most]{};

  LineWeights(const TilePlan& plan, const TilePass& pass) : count(pass.singles), scale(1 / pass.divisor) {
    for (int t = 0; t < count; ++t) values[t] = plan.terms[pass.first_term + t].weight;
  }

  [[nodiscard]] LineWeights reversed() const {
    LineWeights result = *this;
    std::reverse(result.values, result.values + count);
    return result;
  }

  [[nodiscard]] CRUNCH_INLINE float rounded(double sum) const { return static_cast<float>(sum * scale); }
};

template <int Most>
struct StripSums {
  static constexpr int max_lanes = strip_lanes(Most);
  static constexpr int registers = strip_registers(Most);
  static constexpr bool large_scratch = true;

  /// What a lane keeps of its column.
  struct Column {
    /// Null beyond a constant edge.
    const float* source;
    /// They are on their way while the rows before them are summed.
    float next[strip_run];
    double unfinished[Most - 1];
  };

  TileWork work;
  StripLayout layout;
  /// In reverse: an element meets weight d of the sum that ends d rows below it.
  LineWeights<Most> down;
  LineWeights<Most> across;
  float fill;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Box box(work.grid, lanes.team().rank);
    const int outputs = box.outputs();
    Private<Column, max_lanes> columns{};
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const int column = lane.rank < work.grid.pitch.value() ? box.column(lane.rank) : no_column;
      columns[lane].source = column == no_column ? nullptr : static_cast<const float*>(work.in) + column;
      locate_rows(lane, box, scratch);
    });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { load(columns[lane], 0, scratch); });
    CRUNCH_ROLLED
    for (int row = 0; row < work.grid.rows; row += strip_run) {
      // A part of the picture may end long before the strip.
      if (row >= down.count && scratch[layout.targets][row] < 0) break;
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { sum_down(lane, columns[lane], row, scratch); });
      if (row + strip_run < down.count) continue;
      lanes.barrier();
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        if (lane.rank < round_up(outputs, strip_run)) sum_across(lane, scratch);
      });
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        if (lane.rank < outputs) store(lane, row, scratch);
      });
    }
  }

  /// The target of a row is that of the sums which end in it.
  CRUNCH_INLINE void locate_rows(const Worker& lane, const Box& box, Scratch scratch) const {
    for_each_index(lane, layout.rows, [&](int row) CRUNCH_INLINED {
      const RowPlace place = row < work.grid.rows ? box.row(row) : RowPlace{-1, -1};
      const int last = row + down.count - 1;
      scratch[layout.sources][row] = place.source;
      scratch[layout.targets][last < layout.rows ? last : last - layout.rows] = place.target;
    });
  }

  CRUNCH_INLINE void load(Column& column, int row, Scratch scratch) const {
    const auto sources = *reinterpret_cast<const Packet<Index, strip_run>*>(scratch[layout.sources] + row);
    CRUNCH_UNROLL
    for (int k = 0; k < strip_run; ++k)
      column.next[k] =
          column.source != nullptr && sources.values[k] >= 0 ? column.source[sources.values[k]] : fill;
  }

  CRUNCH_INLINE void sum_down(const Worker& lane, Column& column, int row, Scratch scratch) const {
    double elements[strip_run];
    CRUNCH_UNROLL
    for (int k = 0; k < strip_run; ++k) elements[k] = column.next[k];
    load(column, row + strip_run, scratch);
    double sums[strip_run + Most - 1]{};
    CRUNCH_UNROLL
    for (int k = 0; k + 1 < Most; ++k) sums[k] = column.unfinished[k];
    CRUNCH_UNROLL
    for (int d = Most - 1; d >= 0; --d) {
      if (d >= down.count) continue;
      CRUNCH_UNROLL
      for (int k = 0; k < strip_run; ++k) sums[k + d] = mul_add(elements[k], down.values[d], sums[k + d]);
    }
    CRUNCH_UNROLL
    for (int k = 0; k < strip_run; ++k)
      scratch[layout.between][k * strip_pitch + lane.rank] = down.rounded(sums[k]);
    CRUNCH_UNROLL
    for (int k = 0; k + 1 < Most; ++k) column.unfinished[k] = sums[k + strip_run];
  }

  /// Neighbouring lanes take neighbouring rows, whose packets lie in different banks.
  CRUNCH_INLINE void sum_across(const Worker& lane, Scratch scratch) const {
    const int first = lane.rank % strip_run * strip_pitch + lane.rank / strip_run * strip_run;
    const auto elements =
        *reinterpret_cast<const Packet<float, strip_run + Most - 1>*>(scratch[layout.between] + first);
    double sums[strip_run]{};
    CRUNCH_UNROLL
    for (int t = 0; t < Most; ++t) {
      if (t >= across.count) break;
      CRUNCH_UNROLL
      for (int k = 0; k < strip_run; ++k)
        sums[k] = mul_add(double{elements.values[t + k]}, across.values[t], sums[k]);
    }
    Packet<float, strip_run> results;
    CRUNCH_UNROLL
    for (int k = 0; k < strip_run; ++k) results.values[k] = across.rounded(sums[k]);
    *reinterpret_cast<Packet<float, strip_run>*>(scratch[layout.results] + first) = results;
  }

  CRUNCH_INLINE void store(const Worker& lane, int row, Scratch scratch) const {
    const auto targets = *reinterpret_cast<const Packet<Index, strip_run>*>(scratch[layout.targets] + row);
    float* const column = static_cast<float*>(work.out) + lane.rank;
    CRUNCH_UNROLL
    for (int k = 0; k < strip_run; ++k) {
      const float result = scratch[layout.results][k * strip_pitch + lane.rank];
      if (targets.values[k] >= 0) column[targets.values[k]] = result;
    }
  }
};

template <int Most>
void launch_strip_sums(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work) {
  const StripLayout layout(work.grid.rows);
  const StripSums<Most> kernel{work, layout, LineWeights<Most>(plan, plan.passes[0]).reversed(),
                               LineWeights<Most>(plan, plan.passes[1]), static_cast<float>(plan.fill)};
  const int lanes =
      round_up(round_up(work.grid.width.value(), strip_run) + kernel.across.count - 1, warp_lanes);
  launch_teams("crunch::image::strips", space,
               {work.grid.teams, lanes, layout.bytes, plan.machine.lane_order}, kernel);
}

}  // namespace

void launch_strips(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work) {
  const int terms = std::max(plan.passes[0].singles, plan.passes[1].singles);
  if (terms <= 9) return launch_strip_sums<9>(space, plan, work);
  if (terms <= 17) return launch_strip_sums<17>(space, plan, work);
  launch_strip_sums<max_strip_terms>(space, plan, work);
}

}  // namespace crunch::detail
