// A gather waits for the memory, row after row. Asking for the rows some turns ahead lets those waits
// overlap.

#include <cstring>

#include "crunch/indexing/detail/gather_rows.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

constexpr Index cache_line_bytes = 64;
constexpr Index bytes_of_a_team = 64 << 10;

/// Each team copies some consecutive rows. With `Bytes`, that is their length.
template <int Bytes>
struct RowCopier {
  static constexpr int max_lanes = 1;

  GatheredRows rows;
  Index team_rows;

  void copy(const std::byte* source, const Index* indices, std::byte* out, Index count) const {
    const GatheredRows own = rows;
    const Index row_bytes = Bytes > 0 ? Bytes : own.row_bytes;
    // The processor reads ahead within a long row by itself.
    const Index early_bytes = std::min(row_bytes, 16 * cache_line_bytes);
    const bool is_cached = own.source_outer_stride <= 256 << 10;
    const Index ahead = is_cached ? count : std::clamp<Index>(4096 / early_bytes, 1, 64);
    for (Index row = 0; row < count; ++row) {
      if (row + ahead < count) {
        const std::byte* const early =
            source + std::max<Index>(own.place_of(indices[row + ahead]), 0) * own.source_place_stride;
        for (Index at = 0; at < early_bytes; at += cache_line_bytes) __builtin_prefetch(early + at);
        if (Bytes == 0) __builtin_prefetch(early + early_bytes - 1);
      }
      const Index place = own.place_of(indices[row]);
      if (place < 0) [[unlikely]] {
        own.fault->note(indices[row]);
      } else {
        std::memcpy(out + row * row_bytes, source + place * own.source_place_stride, row_bytes);
      }
    }
  }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    Index row = lanes.team().rank * team_rows;
    const Index end = std::min(row + team_rows, rows.outer * rows.places);
    for (Index outer = row / rows.places; row < end; ++outer) {
      const Index place = row - outer * rows.places;
      const Index count = std::min(rows.places - place, end - row);
      copy(rows.source + outer * rows.source_outer_stride,
           rows.indices + (rows.indexed_bytes > 0 ? row : place), rows.out + row * rows.row_bytes, count);
      row += count;
    }
  }
};

/// For rows in which each element has an index of its own.
template <class W>
struct ElementCopier {
  static constexpr int max_lanes = 1;

  GatheredRows rows;
  Index team_rows;

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const GatheredRows own = rows;
    const Index inner = own.row_bytes / Index{sizeof(W)};
    const Index first = lanes.team().rank * team_rows;
    for (Index row = first; row < std::min(first + team_rows, own.outer * own.places); ++row) {
      const std::byte* const source = own.source + row / own.places * own.source_outer_stride;
      for (Index i = 0, at = row * inner; i < inner; ++i, ++at) {
        const Index place = own.place_of(own.indices[at]);
        if (place < 0) [[unlikely]] {
          own.fault->note(own.indices[at]);
        } else {
          std::memcpy(own.out + at * sizeof(W), source + (place * inner + i) * sizeof(W), sizeof(W));
        }
      }
    }
  }
};

template <class Copier>
void launch_copier(const ExecutionSpace& space, const GatheredRows& rows) {
  const Index team_rows = ceil_div(bytes_of_a_team, std::min<Index>(rows.row_bytes, 4096));
  launch_teams("crunch::gather", space, {ceil_div(rows.outer * rows.places, team_rows)},
               Copier{rows, team_rows});
}

}  // namespace

void gather_on_cpu(const ExecutionSpace& space, const GatheredRows& rows) {
  if (rows.indexed_bytes > 0 && rows.row_bytes > rows.indexed_bytes) {
    with_word(rows.indexed_bytes, [&]<class W>(W /*word*/) { launch_copier<ElementCopier<W>>(space, rows); });
  } else if (rows.row_bytes <= 16 && 16 % rows.row_bytes == 0) {
    with_word(rows.row_bytes, [&]<class W>(W /*word*/) { launch_copier<RowCopier<sizeof(W)>>(space, rows); });
  } else if (rows.row_bytes == 32) {
    launch_copier<RowCopier<32>>(space, rows);
  } else if (rows.row_bytes == 64) {
    launch_copier<RowCopier<64>>(space, rows);
  } else {
    launch_copier<RowCopier<0>>(space, rows);
  }
}

}  // namespace crunch::detail
