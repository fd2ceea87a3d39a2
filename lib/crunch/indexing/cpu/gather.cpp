// A gather waits for the memory, row after row. Asking for the rows some turns ahead lets those waits
// overlap.

#include <cstring>

#include "crunch/indexing/detail/gather_rows.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

constexpr Index cache_line_bytes = 64;
constexpr Index cached_bytes = 256 << 10;
constexpr Index bytes_of_a_team = 128 << 10;
constexpr Index rows_at_once = 2048;

/// Each team copies some consecutive rows. With `Bytes`, that is their length.
template <int Bytes>
struct RowCopier {
  static constexpr int max_lanes = 1;

  GatheredRows rows;
  Index team_rows;

  /// Where in a source some rows begin. The first row stands in for a bad one.
  void find_offsets(const Index* indices, Index count, Index* offsets) const {
    const GatheredRows own = rows;
    Index signs = 0;
    for (Index row = 0; row < count; ++row) {
      const Index place = own.place_of(indices[row]);
      signs |= place;
      offsets[row] = std::max<Index>(place, 0) * own.source_place_stride;
    }
    for (Index row = 0; signs < 0 && row < count; ++row) {
      if (own.place_of(indices[row]) < 0) own.fault->note(indices[row]);
    }
  }

  void copy(const std::byte* source, const Index* offsets, std::byte* out, Index count) const {
    const Index row_bytes = Bytes > 0 ? Bytes : rows.row_bytes;
    Index row = 0;
    if (rows.source_outer_stride > cached_bytes) {
      // The processor reads ahead within a long row by itself.
      const Index early_bytes = std::min(row_bytes, 16 * cache_line_bytes);
      const Index ahead = std::clamp<Index>(4096 / early_bytes, 1, 64);
      for (Index early = 0; early < count; ++early) {
        for (Index at = 0; at < early_bytes; at += cache_line_bytes)
          __builtin_prefetch(source + offsets[early] + at);
        if (Bytes == 0 || Bytes > 16) __builtin_prefetch(source + offsets[early] + early_bytes - 1);
        if (early < ahead) continue;
        std::memcpy(out + row * row_bytes, source + offsets[row], row_bytes);
        ++row;
      }
    }
    for (; row < count; ++row) std::memcpy(out + row * row_bytes, source + offsets[row], row_bytes);
  }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    Index offsets[rows_at_once];
    const Index* found_for = nullptr;
    Index found = 0;
    Index row = lanes.team().rank * team_rows;
    const Index end = std::min(row + team_rows, rows.outer * rows.places);
    while (row < end) {
      const Index outer = row / rows.places;
      const Index place = row - outer * rows.places;
      const Index count = std::min({rows.places - place, end - row, rows_at_once});
      const Index* const indices = rows.indices + (rows.indexed_bytes > 0 ? row : place);
      // The outer places all have the same indices, and so may have the same offsets.
      if (indices != found_for || count > found) find_offsets(found_for = indices, found = count, offsets);
      copy(rows.source + outer * rows.source_outer_stride, offsets, rows.out + row * rows.row_bytes, count);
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
