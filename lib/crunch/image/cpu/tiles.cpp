// A CPU's team is one lane. Its box stays in the cache, and each cell is a vector of neighbouring words.

#include "crunch/image/detail/tiles.hpp"

#include <cstring>

#include "crunch/image/cpu/sliding_ranks.hpp"
#include "crunch/image/detail/methods.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"
#include "crunch/team/launch.hpp"

#if defined(__AVX__)
#include <immintrin.h>
#endif

namespace crunch::detail {
namespace {

template <class Word, class Number, int Depth>
struct VectorCells {
  static constexpr int depth = Depth;
  static constexpr int width = pack_bytes / sizeof(Number);
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias of a dependent type.
  typedef Number Value __attribute__((vector_size(pack_bytes)));
  typedef Word Stored __attribute__((vector_size(width * sizeof(Word))));
  // NOLINTEND(modernize-use-using)

  const Word* from;
  Word* to;

  [[nodiscard]] CRUNCH_INLINE Value get(int offset, int j) const {
    Stored stored;
    std::memcpy(&stored, from + offset + j * width, sizeof(stored));
    // GCC would convert each half by itself.
#if defined(__AVX512F__)
    if constexpr (sizeof(Word) < sizeof(Number)) return _mm512_maskz_cvtps_pd(0xff, stored);
#elif defined(__AVX__)
    if constexpr (sizeof(Word) < sizeof(Number)) return _mm256_cvtps_pd(stored);
#endif
    return __builtin_convertvector(stored, Value);
  }

  CRUNCH_INLINE void put(int offset, int j, Value value) const {
    const auto stored = __builtin_convertvector(value, Stored);
    std::memcpy(to + offset + j * width, &stored, sizeof(stored));
  }
};

template <class Method>
struct CachedTiles {
  using Coding = typename Method::Coding;
  using Word = typename Coding::Word;
  using Cells = VectorCells<Word, typename Coding::Number, Method::depth>;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;

  TileWork work;
  Coding coding;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const Box box(work.grid, lanes.team().rank);
    Word* const words = reinterpret_cast<Word*>(scratch[work.slots.words]);
    RowPlace* const rows = scratch[work.slots.rows];
    for (int row = 0; row < work.grid.rows; ++row) rows[row] = box.row(row);
    load(box, rows, scratch[work.slots.columns], words);
    if constexpr (std::is_same_v<Method, SlidingRanks<Word>>) {
      Method::compute(work.passes[0], work.terms, words, work.grid.rows * work.grid.pitch.value(),
                      scratch[work.slots.work]);
    } else {
      for (int pass = 0; pass < work.pass_count; ++pass) run(work.passes[pass], words);
    }
    store(box, rows, words + work.result);
  }

  void load(const Box& box, const RowPlace* rows, int* columns, Word* __restrict words) const {
    const Coding own = coding;
    const int pitch = work.grid.pitch.value();
    const int begin = box.inner(0);
    const int end = box.inner(box.held());
    const auto for_each_outer = [&](const auto& body) {
      for (int column = 0; column < begin; ++column) body(column);
      for (int column = end; column < pitch; ++column) body(column);
    };
    for_each_outer([&](int column) { columns[column] = box.column(column); });
    const Index shift = Index{box.column(begin)} - begin;
    for (int row = 0; row < work.grid.rows; ++row, words += pitch) {
      if (rows[row].source < 0) {
        std::fill_n(words, pitch, own.encoded(own.fill));
        continue;
      }
      const Word* const source = static_cast<const Word*>(work.in) + rows[row].source;
      for (Index column = begin; column < end; ++column) words[column] = own.encoded(source[column + shift]);
      for_each_outer([&](int column) {
        words[column] = own.encoded(columns[column] == no_column ? own.fill : source[columns[column]]);
      });
    }
  }

  void run(const TilePass pass, Word* words) const {
    const Term* const terms = work.terms + pass.first_term;
    const int step = Method::run > 0 ? pass.step.value() : pass.count;
    for (int first = 0; first < pass.count; first += std::max(Method::run, 1) * step) {
      for (int i = first; i < first + step; i += Cells::depth * Cells::width)
        Method::compute(pass, terms, Cells{words + i, words + pass.to + i});
    }
  }

  void store(const Box& box, const RowPlace* rows, const Word* __restrict words) const {
    const Coding own = coding;
    const int outputs = box.outputs();
    for (int row = 0; row < work.grid.output_rows; ++row, words += work.grid.pitch.value()) {
      if (rows[row].target < 0) continue;
      Word* const target = static_cast<Word*>(work.out) + rows[row].target;
      for (int column = 0; column < outputs; ++column) target[column] = own.decoded(words[column]);
    }
  }
};

}  // namespace

void launch_cpu_tiles(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work) {
  const auto launch = [&]<class Method>(Method) {
    launch_teams("crunch::image::in_cache", space, {work.grid.teams, 1, plan.scratch_bytes},
                 CachedTiles<Method>{work, typename Method::Coding(plan)});
  };
  if (plan.method == TileMethod::sliding_ranks)
    return plan.type.bytes() == 4 ? launch(SlidingRanks<std::int32_t>{})
                                  : launch(SlidingRanks<std::int64_t>{});
  if (plan.type.bytes() == 4) return with_method<f32, std::int32_t>(plan.method, launch);
  with_method<f64, std::int64_t>(plan.method, launch);
}

}  // namespace crunch::detail
