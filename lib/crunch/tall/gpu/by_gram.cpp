#include "crunch/tall/gpu/factor_gram.hpp"
#include "crunch/tall/gpu/tile_product.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::tall {
namespace {

template <class T>
struct TileKernel {
  using Tile = TileProduct<Wide<T>>;
  static constexpr int max_lanes = Tile::lanes;
  static constexpr int registers = 128;
  static constexpr bool large_scratch = true;

  GramQrBatch<T> matrices;

  [[nodiscard]] CRUNCH_INLINE int tiles_across() const { return ceil_div(matrices.plan.columns, Tile::side); }
};

/// A team sums one tile of one part of G, on or above the diagonal. The diagonal's own sums are by far the
/// largest, and so are their errors. The last two warps are idle in its tiles, and add them stage by stage.
template <class T>
struct SumParts : TileKernel<T> {
  using Tile = typename TileKernel<T>::Tile;

  bool is_second;

  [[nodiscard]] CRUNCH_INLINE int teams_per_item() const {
    return this->matrices.plan.parts * triangle_size(this->tiles_across());
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const GramQrPlan& plan = this->matrices.plan;
    const Arrays<T> item(this->matrices, lanes.team().rank / teams_per_item());
    if (is_second && *item.verdict != is_rough) return;
    const int tiles = triangle_size(this->tiles_across());
    const int part = lanes.team().rank % teams_per_item() / tiles;
    int top = lanes.team().rank % tiles * Tile::side;
    int begin = 0;
    while (top > begin) begin += Tile::side, top -= begin;
    const Plane<T> a = item.source(is_second);
    const int first = part * plan.part_rows;
    const int terms = std::min(plan.part_rows, plan.rows - first);
    Wide<T>* const sums = item.parts + part * plan.square() + top * plan.padded + begin;
    const auto column_of = [&](const Worker& lane) CRUNCH_INLINED {
      return top == begin ? lane.rank - (Tile::lanes - Tile::side) : -1;
    };
    Private<double, Tile::lanes> squares;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { squares[lane] = 0; });
    Tile::run(
        lanes, scratch, Lines<T>{&a(first, top), a.column_stride, a.row_stride, plan.columns - top, true},
        Lines<T>{&a(first, begin), a.column_stride, a.row_stride, plan.columns - begin}, terms,
        [&](int i, int j)
            CRUNCH_INLINED { return top + i <= begin + j && begin + j < plan.padded ? terms : -1; },
        [&](int i, int j, const Wide<T>& sum) CRUNCH_INLINED {
          if (top + i < plan.padded && top + i != begin + j) sums[i * plan.padded + j] = sum;
        },
        [&](const Worker& lane, const auto& stage) CRUNCH_INLINED {
          if (column_of(lane) >= 0) squares[lane] += sum_of_squares(stage, column_of(lane));
        });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const int j = column_of(lane);
      if (j >= 0 && begin + j < plan.padded)
        sums[j * (plan.padded + 1)] = scalar_cast<Wide<T>>(squares[lane]);
    });
  }

  template <class Stage>
  [[nodiscard]] CRUNCH_INLINE static double sum_of_squares(const Stage& stage, int j) {
    double strands[2]{};
    CRUNCH_UNROLL_BY(4)
    for (int k = 0; k < Tile::depth; k += 2) {
      strands[0] += real_part(conj(stage(j, k)) * stage(j, k));
      strands[1] += real_part(conj(stage(j, k + 1)) * stage(j, k + 1));
    }
    return strands[0] + strands[1];
  }
};

/// The products with an upper triangle. The residual waits in the place of Q.
enum class Step {
  /// `rough = A R⁻¹`
  estimate,
  /// `residual = A - rough R`
  residual,
  /// `rough += residual R⁻¹`
  refine,
  /// R is the second round's times the first's.
  join,
  /// Q is the last round's source, times its R⁻¹ and the signs.
  finish
};

template <class T>
struct TimesTriangle : TileKernel<T> {
  using W = Wide<T>;
  using Tile = typename TileKernel<T>::Tile;

  Step step;

  [[nodiscard]] CRUNCH_INLINE int rows() const {
    return step == Step::join ? this->matrices.plan.columns : this->matrices.plan.rows;
  }
  [[nodiscard]] CRUNCH_INLINE int teams_per_item() const {
    return ceil_div(rows(), Tile::side) * this->tiles_across();
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const GramQrPlan& plan = this->matrices.plan;
    const int place = lanes.team().rank / teams_per_item();
    const Arrays<T> item(this->matrices, place);
    const int verdict = *item.verdict;
    if (step == Step::finish ? verdict == refused
                             : verdict != (step == Step::join ? after_two_rounds : is_rough))
      return;
    const int tile = lanes.team().rank % teams_per_item();
    const int top = tile / this->tiles_across() * Tile::side;
    const int begin = tile % this->tiles_across() * Tile::side;
    const int height = rows() - top;
    const int width = plan.columns - begin;
    const Plane<T> left = step == Step::join ? Plane<T>{reinterpret_cast<T*>(item.second_r), plan.padded}
                          : step == Step::refine
                              ? item.q
                              : item.source(step == Step::residual || verdict == after_two_rounds);
    const Lines<W> right = step == Step::residual || step == Step::join
                               ? Lines<W>{item.first_r + begin, 1, plan.padded, width}
                               : Lines<W>{item.inverse + begin * plan.padded, plan.padded, 1, width};
    const Plane<T> to = step == Step::join                               ? item.r
                        : step == Step::estimate || step == Step::refine ? item.rough
                                                                         : item.q;
    Tile::run(
        lanes, scratch, Lines<T>{&left(top, 0), left.row_stride, left.column_stride, height}, right,
        std::min(begin + Tile::side, plan.columns),
        [&](int i, int j)
            CRUNCH_INLINED { return i < height && j < width ? begin + j + Tile::warp_columns : -1; },
        [&](int i, int j, const W& sum) CRUNCH_INLINED {
          if (i < height && j < width) store(item, to, top + i, begin + j, scalar_cast<T>(sum));
        },
        [](const auto&... /*unused*/) CRUNCH_INLINED {});
  }

 private:
  CRUNCH_INLINE void store(const Arrays<T>& item, const Plane<T>& to, int i, int j, T product) const {
    if (is_double<T> && step == Step::residual) product = item.a(i, j) - product;
    if (is_double<T> && step == Step::refine) product = to(i, j) + product;
    const bool is_turned = step == Step::finish && this->matrices.plan.has_lapack_signs && item.signs[j] < 0;
    to(i, j) = is_turned ? T{} - product : product;
  }
};

}  // namespace

template <class T>
void factor_by_gram(const ExecutionSpace& space, const Machine& machine, const GramQrBatch<T>& matrices) {
  using Tile = TileProduct<Wide<T>>;
  using Square = Elimination<Wide<T>>;
  const Index items = matrices.batch.count;
  const int padded = matrices.plan.padded;
  const auto launch_tiles = [&](const char* label, const auto& kernel) {
    launch_teams(label, space,
                 {items * kernel.teams_per_item(), Tile::lanes, Tile::scratch_bytes, machine.lane_order},
                 kernel);
  };
  const auto multiply = [&](Step step) {
    launch_tiles("crunch::gram_qr::product", TimesTriangle<T>{{matrices}, step});
  };
  // Further lanes shorten one matrix's time, but crowd out other teams. They change no bit.
  constexpr Index lanes_of_card = 1 << 16;
  const auto wanted = static_cast<int>(std::min<Index>(padded * padded / 4, lanes_of_card / items));
  const int lanes = std::clamp(wanted / warp_lanes * warp_lanes, Square::least_lanes(padded),
                               int{FactorGram<T>::max_lanes});
  const auto round = [&](bool is_second) {
    launch_tiles("crunch::gram_qr::sums", SumParts<T>{{matrices}, is_second});
    launch_teams("crunch::gram_qr::factor", space,
                 {items, lanes, Square::scratch_bytes(padded), machine.lane_order},
                 FactorGram<T>{matrices, is_second});
  };
  round(false);
  if (matrices.plan.may_repeat) {
    for (const Step step : {Step::estimate, Step::residual, Step::refine}) multiply(step);
    round(true);
    multiply(Step::join);
  }
  multiply(Step::finish);
}

template void factor_by_gram(const ExecutionSpace&, const Machine&, const GramQrBatch<f32>&);
template void factor_by_gram(const ExecutionSpace&, const Machine&, const GramQrBatch<f64>&);
template void factor_by_gram(const ExecutionSpace&, const Machine&, const GramQrBatch<c64>&);
template void factor_by_gram(const ExecutionSpace&, const Machine&, const GramQrBatch<c128>&);

}  // namespace crunch::tall
