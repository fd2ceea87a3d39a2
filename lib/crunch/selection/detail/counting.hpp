#pragma once

// Counts the terms of rows by their bins. A team counts a part of a row in scratch, and then adds that to the
// totals. Counts are integers, so the order of the atomics doesn't show.

#include "crunch/core/divisor.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {

/// Calls `body(value)` for a worker's share of `count` values, with the loads of several on their way at
/// once.
template <int Ahead = 8, class T, class Body>
CRUNCH_INLINE void for_each_loaded(const Worker& worker, const T* values, Index stride, int count,
                                   const Body& body) {
  constexpr int ahead = on_gpu ? Ahead : 1;
  const Index step = worker.count * stride;
  int left = count - worker.rank;
  for (Index at = worker.rank * stride; left > 0; at += ahead * step, left -= ahead * worker.count) {
    T loaded[ahead] = {};
    CRUNCH_UNROLL
    for (int j = 0; j < ahead; ++j) {
      if (j * worker.count < left) loaded[j] = read_only(values + at + j * step);
    }
    CRUNCH_UNROLL
    for (int j = 0; j < ahead; ++j) {
      if (j * worker.count < left) body(loaded[j]);
    }
  }
}

/// Adds one to a count that only the lanes of this team share.
template <class Count>
CRUNCH_INLINE void count_in_team(Count* count) {
  if constexpr (on_gpu) {
    atomic_add(count, 1);
  } else {
    ++*count;
  }
}

/// Dense rows of `terms` values. Each is counted once for each of its `queries`, into `[row][query][width]`.
template <class T>
struct CountedRows {
  const T* x;
  Index rows;
  Index terms;
  Index queries;
  Index width;
  Index* counts;
};

/// `binning.of_item(item)` is a function from a value to its bin. One that is not below the width is left
/// out.
template <class T, class Binning>
struct CountKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 40;

  CountedRows<T> rows;
  Binning binning;
  /// The terms of a team, and how many such parts a row has.
  int part;
  Divisor parts;
  bool is_in_scratch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Division at = parts.divide(lanes.team().rank);
    const Index first = Index{at.remainder} * part;
    const T* const x = rows.x + at.quotient / rows.queries * rows.terms + first;
    const auto terms = static_cast<int>(std::min<Index>(part, rows.terms - first));
    const auto bin_of = binning.of_item(at.quotient);
    const auto width = static_cast<std::uint32_t>(rows.width);
    const auto for_each_bin = [&](const auto& count) CRUNCH_INLINED {
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_loaded(on_gpu ? Worker{lane.rank, max_lanes} : lane, x, 1, terms,
                        [&](T value) CRUNCH_INLINED {
                          const std::uint32_t bin = bin_of(value);
                          if (bin < width) count(bin);
                        });
      });
    };
    Index* const totals = rows.counts + at.quotient * rows.width;
    if (!is_in_scratch) {
      if (on_gpu || parts.value() > 1)
        return for_each_bin([&](std::uint32_t bin) CRUNCH_INLINED { atomic_add(totals + bin, 1); });
      return for_each_bin([&](std::uint32_t bin) CRUNCH_INLINED { count_in_team(totals + bin); });
    }
    int* const own = scratch[Slot<int>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for (std::uint32_t bin = lane.rank; bin < width; bin += lane.count) own[bin] = 0;
    });
    for_each_bin([&](std::uint32_t bin) CRUNCH_INLINED { count_in_team(own + bin); });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for (std::uint32_t bin = lane.rank; bin < width; bin += lane.count) {
        if (own[bin] != 0) atomic_add(totals + bin, own[bin]);
      }
    });
  }
};

/// Queues the additions to `rows.counts`.
template <class T, class Binning>
void count_by_bins(const char* label, const ExecutionSpace& space, const CountedRows<T>& rows,
                   const Binning& binning, const Machine& machine) {
  using Kernel = CountKernel<T, Binning>;
  const Index items = rows.rows * rows.queries;
  const Index bytes = rows.width * Index{sizeof(int)};
  const bool fits = bytes <= machine.scratch_bytes && rows.width <= rows.terms;
  // A CPU's atomics are slow, so there a team has either counts of its own or a whole row.
  const bool is_whole = machine.is_cpu && (!fits || items >= machine.threads);
  const Index part = is_whole ? 1 << 30 : std::max<Index>(1 << 15, fits ? 16 * rows.width : 0);
  const Index parts = ceil_div(rows.terms, part);
  if (parts == 0) return;
  const bool is_in_scratch = fits && !is_whole;
  launch_teams(
      label, space,
      {items * parts, machine.is_cpu ? 1 : Kernel::max_lanes, is_in_scratch ? static_cast<int>(bytes) : 0,
       machine.lane_order},
      Kernel{rows, binning, static_cast<int>(part), Divisor(static_cast<int>(parts)), is_in_scratch});
}

}  // namespace crunch::detail
