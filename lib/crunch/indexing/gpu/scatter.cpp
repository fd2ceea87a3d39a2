// The lanes that have the same place would race. So each place first finds its last writer, and the result
// is then written once and in order, each row from that writer's value or else from the source.

#include "crunch/indexing/detail/scattered_rows.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/indexing/indices.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {
namespace {

/// The offsets are those of a word of the result, of its row's writer, and of the word in the first value.
template <class W>
struct TakeFromWriter {
  const W* source;
  const std::uint32_t* writers;
  const W* values;
  Index value_stride;
  W* out;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    const Index writer = writers[at[1]];
    out[at[0]] = *(writer == 0 ? source + at[0] : values + at[2] + (writer - 1) * value_stride);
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
    launch_elementwise("crunch::scatter", space, words,
                       TakeFromWriter<W>{reinterpret_cast<const W*>(rows.source), writers,
                                         reinterpret_cast<const W*>(rows.values),
                                         shape.has_one_value ? 0 : row, reinterpret_cast<W*>(rows.out)});
  });
}

}  // namespace crunch::detail
