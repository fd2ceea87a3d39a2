// The lanes that have the same place would race. So each place first finds its last writer, and the result
// is then written once and in order, each row from that writer's value or else from the source.

#include "crunch/indexing/detail/scattered_rows.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/indexing/indices.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// A word's load waits for that of its writer, so a lane has several words under way.
template <class W>
struct TakeFromWriters {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;
  static constexpr int words_per_lane = sizeof(W) < 8 ? 8 : 4;
  static constexpr int team_words = max_lanes * words_per_lane;

  /// The offsets are those of a word of the result, of its row's writer, and of that word in the first value.
  Batch<3> words;
  const W* source;
  const std::uint32_t* writers;
  const W* values;
  Index value_stride;
  W* out;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      // A lane past the end repeats the last word, so that no branch stands between the loads.
      const auto offsets_at = [&](int turn) CRUNCH_INLINED {
        return words(
            std::min(lanes.team().rank * team_words + turn * max_lanes + lane.rank, words.count - 1));
      };
      const W* from[words_per_lane];
      W* to[words_per_lane];
      CRUNCH_UNROLL
      for (int turn = 0; turn < words_per_lane; ++turn) {
        const Offsets<3> at = offsets_at(turn);
        const Index writer = writers[at[1]];
        from[turn] = writer == 0 ? source + at[0] : values + at[2] + (writer - 1) * value_stride;
        to[turn] = out + at[0];
      }
      W moved[words_per_lane];
      CRUNCH_UNROLL
      for (int turn = 0; turn < words_per_lane; ++turn) moved[turn] = *from[turn];
      CRUNCH_UNROLL
      for (int turn = 0; turn < words_per_lane; ++turn) *to[turn] = moved[turn];
    });
  }
};

}  // namespace

void scatter_on_gpu(const ExecutionSpace& space, const ScatteredRows& rows, std::uint32_t* writers) {
  const ScatterShape& shape = rows.shape;
  find_last_writers(space, rows.places, shape.count, shape.first, shape.held, writers);
  const Index word = std::min(
      {widest_word(rows.source, rows.row_bytes()), widest_word(rows.values, 0), widest_word(rows.out, 0)});
  const Index row = rows.row_bytes() / word;
  const BatchAxes<3> words({shape.outer, shape.held, row}, {Shape{shape.held * row, row, 1}, Shape{0, 1, 0},
                                                            Shape{rows.value_rows() * row, 0, 1}});
  with_word(word, [&]<class W>(W /*word*/) {
    using Kernel = TakeFromWriters<W>;
    for (const Batch<3>& batch : words.batches()) {
      launch_teams("crunch::scatter", space, {ceil_div(batch.count, Kernel::team_words), Kernel::max_lanes},
                   Kernel{batch, reinterpret_cast<const W*>(rows.source), writers,
                          reinterpret_cast<const W*>(rows.values), shape.has_one_value ? 0 : row,
                          reinterpret_cast<W*>(rows.out)});
    }
  });
}

}  // namespace crunch::detail
