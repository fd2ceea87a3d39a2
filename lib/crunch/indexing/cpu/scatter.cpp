// Each team owns a stretch of the result, which it first copies. It then goes through all places in their
// order, so the last wins without any atomics.

#include <cstring>

#include "crunch/indexing/detail/scattered_rows.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/threads.hpp"

namespace crunch::detail {
namespace {

/// With `Bytes`, that is the length of a row.
template <int Bytes>
struct RowScatterer {
  static constexpr int max_lanes = 1;
  static constexpr int places_at_once = 512;
  /// A row is asked for so many turns before it is written.
  static constexpr int ahead = 24;

  ScatteredRows rows;
  Index team_rows;

  /// Writes the rows from `begin` up to `end`, of one outer place.
  void write(Index outer, Index begin, Index end) const {
    const ScatterShape shape = rows.shape;
    const Index row_bytes = Bytes > 0 ? Bytes : rows.row_bytes();
    const Index value_stride = shape.has_one_value ? 0 : row_bytes;
    const std::byte* const values = rows.values + outer * rows.value_rows() * row_bytes;
    const Index offset = (outer * shape.held + begin) * row_bytes;
    std::byte* const out = rows.out + offset;
    std::memcpy(out, rows.source + offset, (end - begin) * row_bytes);
    for (Index first = 0; first < shape.count; first += places_at_once) {
      // The team's own places are listed without a branch, since it would go either way at random.
      std::uint64_t targets[places_at_once];
      Index numbers[places_at_once];
      int own = 0;
      for (Index p = first, last = std::min(first + places_at_once, shape.count); p < last; ++p) {
        targets[own] = static_cast<std::uint64_t>(rows.places[p]) - (shape.first + begin);
        numbers[own] = p;
        own += targets[own] < static_cast<std::uint64_t>(end - begin) ? 1 : 0;
      }
      for (int k = 0; k < own; ++k) {
        if (k + ahead < own) __builtin_prefetch(out + targets[k + ahead] * row_bytes, 1);
        std::memcpy(out + targets[k] * row_bytes, values + numbers[k] * value_stride, row_bytes);
      }
    }
  }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index held = rows.shape.held;
    const Index first = lanes.team().rank * team_rows;
    const Index end = std::min(first + team_rows, rows.shape.outer * held);
    for (Index outer = first / held; outer * held < end; ++outer)
      write(outer, std::max<Index>(first - outer * held, 0), std::min(end - outer * held, held));
  }
};

template <int Bytes>
void launch_scatterer(const ExecutionSpace& space, const ScatteredRows& rows) {
  constexpr Index bytes_worth_a_thread = 256 << 10;
  const Index all = rows.shape.outer * rows.shape.held;
  const Index team_rows =
      std::max(ceil_div(all, Index{host_threads()}), ceil_div(bytes_worth_a_thread, rows.row_bytes()));
  launch_teams("crunch::scatter", space, {ceil_div(all, team_rows)}, RowScatterer<Bytes>{rows, team_rows});
}

}  // namespace

void scatter_on_cpu(const ExecutionSpace& space, const ScatteredRows& rows) {
  if (16 % rows.row_bytes() != 0) return launch_scatterer<0>(space, rows);
  with_word(rows.row_bytes(), [&]<class W>(W /*word*/) { launch_scatterer<sizeof(W)>(space, rows); });
}

}  // namespace crunch::detail
