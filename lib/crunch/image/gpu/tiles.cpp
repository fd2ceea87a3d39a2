// A GPU's team locates the rows and columns of its box, loads it, runs the passes in scratch, and stores.

#include "crunch/image/detail/tiles.hpp"

#include "crunch/image/detail/methods.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The places of a lane lie a warp apart.
template <class Word, class Number, int Depth>
struct LaneCells {
  using Value = Number;
  static constexpr int depth = Depth;

  const Word* from;
  Word* to;

  [[nodiscard]] CRUNCH_INLINE Value get(int offset, int j) const { return from[offset + j * warp_lanes]; }

  CRUNCH_INLINE void put(int offset, int j, Value value) const {
    to[offset + j * warp_lanes] = static_cast<Word>(value);
  }
};

/// A GPU converts to double at a quarter of the rate at which it multiplies there. So the elements under a
/// run of outputs slide through registers, and each is converted once.
struct RunSums {
  using Coding = Reals<float>;
  static constexpr int run = run_of(TileMethod::run_sums);
  static constexpr int depth = 1;

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    const int step = pass.step.value();
    double sums[run]{};
    CRUNCH_ROLLED
    for (const Term* const end = terms + pass.singles; terms < end;) {
      const int length = read_only(&terms->second);
      add_run(terms, length, step, cells, sums);
      terms += length;
    }
    if (pass.divisor != 1) {
      const double scale = 1 / pass.divisor;
      CRUNCH_UNROLL
      for (int k = 0; k < run; ++k) sums[k] *= scale;
    }
    CRUNCH_UNROLL
    for (int k = 0; k < run; ++k) cells.put(k * step, 0, sums[k]);
  }

  /// Element i of the run lies in `held[i % run]`, so a loop of `run` terms ends where it began.
  template <class Cells>
  CRUNCH_INLINE static void add_run(const Term* terms, int length, int step, const Cells& cells,
                                    double (&sums)[run]) {
    int offset = read_only(&terms->offset);
    double held[run];
    CRUNCH_UNROLL
    for (int k = 0; k + 1 < run; ++k, offset += step) held[k] = cells.get(offset, 0);
    CRUNCH_ROLLED
    for (; length > 0; length -= run, terms += run) {
      CRUNCH_UNROLL
      for (int t = 0; t < run; ++t, offset += step) {
        if (t >= length) break;
        const double weight = read_only(&terms[t].weight);
        held[(t + run - 1) % run] = cells.get(offset, 0);
        CRUNCH_UNROLL
        for (int k = 0; k < run; ++k) sums[k] = mul_add(held[(t + k) % run], weight, sums[k]);
      }
    }
  }
};

template <class Method>
inline constexpr int tile_registers = 64;
template <class Key>
inline constexpr int tile_registers<Network<Key, 32>> = 16 * sizeof(Key);
template <class Key>
inline constexpr int tile_registers<SquareMedians<Key, 5, TileMethod::median_5x5>> = 16 * sizeof(Key);
template <class Key>
inline constexpr int tile_registers<SquareMedians<Key, 7, TileMethod::median_7x7>> = 128;

template <class Method>
struct ScratchTiles {
  using Coding = typename Method::Coding;
  using Word = typename Coding::Word;
  using Cells = LaneCells<Word, typename Coding::Number, Method::depth>;
  static constexpr int max_lanes = 256;
  static constexpr int registers = tile_registers<Method>;
  static constexpr bool large_scratch = true;

  TileWork work;
  Coding coding;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const TileGrid& grid = work.grid;
    const Box box(grid, lanes.team().rank);
    Word* const words = reinterpret_cast<Word*>(scratch[work.slots.words]);
    RowPlace* const rows = scratch[work.slots.rows];
    int* const columns = scratch[work.slots.columns];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, grid.pitch.value(), [&](int i) CRUNCH_INLINED { columns[i] = box.column(i); });
      const Worker from_end{lane.count - 1 - lane.rank, lane.count};
      for_each_index(from_end, grid.rows, [&](int i) CRUNCH_INLINED { rows[i] = box.row(i); });
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { load(lane, rows, columns, words); });
    CRUNCH_ROLLED
    for (int pass = 0; pass < work.pass_count; ++pass)
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { run(lane, work.passes[pass], words); });
    lanes.each([&](const Worker& lane)
                   CRUNCH_INLINED { store(lane, box.outputs(), rows, words + work.result); });
  }

  /// A lane gets several words before it puts any, to have their loads in flight together.
  CRUNCH_INLINE void load(const Worker& lane, const RowPlace* rows, const int* columns, Word* words) const {
    constexpr int depth = 10;
    const int end = work.grid.rows * work.grid.pitch.value();
    CRUNCH_ROLLED
    for (int first = lane.rank; first < end; first += depth * max_lanes) {
      Word loaded[depth];
      CRUNCH_UNROLL
      for (int j = 0; j < depth; ++j) {
        const Division place = work.grid.pitch.divide(std::min(first + j * max_lanes, end - 1));
        const Index row = rows[place.quotient].source;
        const int column = columns[place.remainder];
        loaded[j] = row < 0 || column == no_column
                        ? coding.fill
                        : read_only(static_cast<const Word*>(work.in) + row + column);
      }
      CRUNCH_UNROLL
      for (int j = 0; j < depth; ++j) {
        if (first + j * max_lanes < end) words[first + j * max_lanes] = coding.encoded(loaded[j]);
      }
    }
  }

  CRUNCH_INLINE void run(const Worker& lane, const TilePass pass, Word* words) const {
    const auto compute = [&](int i) CRUNCH_INLINED {
      Method::compute(pass, work.terms + pass.first_term, Cells{words + i, words + pass.to + i});
    };
    if constexpr (Method::run > 0) {
      const int step = pass.step.value();
      const int runs = ceil_div(pass.step.divide(pass.count + step - 1).quotient, Method::run) * step;
      for_each_index(lane, runs, [&](int i) CRUNCH_INLINED {
        compute(i + pass.step.divide(i).quotient * step * (Method::run - 1));
      });
    } else {
      constexpr int warp_words = Method::depth * warp_lanes;
      for_each_index(lane, ceil_div(pass.count, warp_words) * warp_lanes, [&](unsigned i) CRUNCH_INLINED {
        compute(static_cast<int>(i / warp_lanes * warp_words + i % warp_lanes));
      });
    }
  }

  CRUNCH_INLINE void store(const Worker& lane, int outputs, const RowPlace* rows, const Word* words) const {
    const int end = work.grid.output_rows * work.grid.width.value();
    CRUNCH_UNROLL_BY(4)
    for (int i = lane.rank; i < end; i += max_lanes) {
      const Division place = work.grid.width.divide(i);
      const Index target = rows[place.quotient].target;
      const Word word = coding.decoded(words[place.quotient * work.grid.pitch.value() + place.remainder]);
      if (target >= 0 && place.remainder < outputs)
        static_cast<Word*>(work.out)[target + place.remainder] = word;
    }
  }
};

}  // namespace

void launch_gpu_tiles(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work) {
  const auto launch = [&]<class Method>(Method) {
    using Kernel = ScratchTiles<Method>;
    launch_teams("crunch::image::tiles", space,
                 {work.grid.teams, Kernel::max_lanes, plan.scratch_bytes, plan.machine.lane_order},
                 Kernel{work, typename Method::Coding(plan)});
  };
  if (plan.method == TileMethod::run_sums) return launch(RunSums{});
  if (plan.type.bytes() == 4) return with_method<f32, std::int32_t>(plan.method, launch);
  with_method<f64, std::int64_t>(plan.method, launch);
}

}  // namespace crunch::detail
