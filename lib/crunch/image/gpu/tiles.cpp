// A GPU's team locates the rows and columns of its box, loads it, runs the passes in scratch, and stores.

#include "crunch/image/detail/tiles.hpp"

#include "crunch/core/packet.hpp"
#include "crunch/image/gpu/run_sums.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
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

template <class Method>
inline constexpr int tile_registers = 64;
template <>
inline constexpr int tile_registers<RunSums> = 80;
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
  /// Two of the largest teams fit the registers of a multiprocessor.
  static constexpr int max_lanes = tile_registers<Method> == 80 ? 384 : max_team_lanes;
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
    if constexpr (std::is_integral_v<Word>)
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { encode(lane, words); });
    CRUNCH_ROLLED
    for (int pass = 0; pass < work.pass_count; ++pass)
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { run(lane, work.passes[pass], words); });
    lanes.each([&](const Worker& lane)
                   CRUNCH_INLINED { store(lane, box.outputs(), rows, words + work.result); });
  }

  /// Calls `body(column, first_row, end_row)` for the lane's short pieces of columns. What it needs to know
  /// of a column is then found once for several words.
  template <class Body>
  CRUNCH_INLINE static void for_each_piece(const Worker& lane, int rows, const Divisor& columns,
                                           const Body& body) {
    constexpr int piece_rows = 8;
    for_each_index(lane, ceil_div(rows, piece_rows) * columns.value(), [&](int i) CRUNCH_INLINED {
      const auto [piece, column] = columns.divide(i);
      body(column, piece * piece_rows, std::min(rows, (piece + 1) * piece_rows));
    });
  }

  CRUNCH_INLINE void load(const Worker& lane, const RowPlace* rows, const int* columns, Word* words) const {
    const int pitch = work.grid.pitch.value();
    for_each_piece(lane, work.grid.rows, work.grid.pitch, [&](int column, int first, int end) CRUNCH_INLINED {
      const bool has_source = columns[column] != no_column;
      const Word* const source = static_cast<const Word*>(work.in) + (has_source ? columns[column] : 0);
      Word* word = words + first * pitch + column;
      CRUNCH_UNROLL_BY(4)
      for (int row = first; row < end; ++row, word += pitch) {
        if (const Index offset = rows[row].source; has_source && offset >= 0) {
          copy_async(word, source + offset);
        } else {
          *word = coding.fill;
        }
      }
    });
    await_copies();
  }

  CRUNCH_INLINE void encode(const Worker& lane, Word* words) const {
    auto* const packets = reinterpret_cast<Packet<Word>*>(words);
    const int count = ceil_div(work.grid.rows * work.grid.pitch.value(), Packet<Word>::size);
    for_each_index(lane, count, [&](int i) CRUNCH_INLINED {
      Packet<Word> packet = packets[i];
      CRUNCH_UNROLL
      for (Word& word : packet.values) word = coding.encoded(word);
      packets[i] = packet;
    });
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
    const int pitch = work.grid.pitch.value();
    for_each_piece(lane, work.grid.output_rows, work.grid.width,
                   [&](int column, int first, int end) CRUNCH_INLINED {
                     if (column >= outputs) return;
                     Word* const target = static_cast<Word*>(work.out) + column;
                     const Word* word = words + first * pitch + column;
                     CRUNCH_UNROLL_BY(4)
                     for (int row = first; row < end; ++row, word += pitch) {
                       const Index offset = rows[row].target;
                       const Word value = coding.decoded(*word);
                       if (offset >= 0) target[offset] = value;
                     }
                   });
  }
};

}  // namespace

void launch_gpu_tiles(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work) {
  const auto launch = [&]<class Method>(Method) {
    using Kernel = ScratchTiles<Method>;
    // Few teams with large boxes fit a multiprocessor, so each needs more lanes to keep it busy.
    const int lanes = plan.scratch_bytes > 75 << 10 ? Kernel::max_lanes : 256;
    launch_teams("crunch::image::tiles", space,
                 {work.grid.teams, lanes, plan.scratch_bytes, plan.machine.lane_order},
                 Kernel{work, typename Method::Coding(plan)});
  };
  if (plan.method == TileMethod::run_sums) return launch(RunSums{});
  if (plan.type.bytes() == 4) return with_method<f32, std::int32_t>(plan.method, launch);
  with_method<f64, std::int64_t>(plan.method, launch);
}

}  // namespace crunch::detail
