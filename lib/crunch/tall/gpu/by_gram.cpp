#include "crunch/tall/gpu/elimination.hpp"
#include "crunch/tall/gpu/tile_product.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::tall {
namespace {

template <class T>
inline constexpr bool is_double = std::is_same_v<T, Wide<T>>;

/// An item, with the parts of its work space.
template <class T>
struct Arrays : GramQrItem<T> {
  using W = Wide<T>;

  double* signs;
  W* inverse;
  W* first_r;
  W* parts;
  W* second_r;
  Plane<T> rough;

  CRUNCH_INLINE Arrays(const GramQrBatch<T>& matrices, int place)
      : GramQrItem<T>(matrices.item(place)),
        signs(reinterpret_cast<double*>(this->work)),
        inverse(this->work + matrices.plan.padded),
        first_r(inverse + matrices.plan.square()),
        parts(first_r + matrices.plan.square()),
        second_r(parts + matrices.plan.parts * matrices.plan.square()),
        rough{reinterpret_cast<T*>(second_r + matrices.plan.square()), matrices.plan.padded} {}

  /// What the round factors.
  [[nodiscard]] CRUNCH_INLINE Plane<T> source(bool is_second) const { return is_second ? rough : this->a; }
};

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

/// A team factors G and gives the verdict. If that is the last round, it also finds the signs and stores R.
template <class T>
struct FactorGram {
  using W = Wide<T>;
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = 128;
  static constexpr bool large_scratch = true;

  GramQrBatch<T> matrices;
  bool is_second;
  Divisor padded{matrices.plan.padded};

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const GramQrPlan& plan = matrices.plan;
    const Arrays<T> item(matrices, lanes.team().rank);
    if (is_second && *item.verdict != is_rough) return;
    const Elimination<W> elimination(lanes, scratch, plan, item.parts);
    W* const r = is_second ? item.second_r : item.first_r;
    add_parts(lanes, item.parts);
    Verdict verdict = verdict_on(elimination.factor(r, item.inverse, is_double<T> ? 0x1p900 : 0x1p240));
    const bool is_last = verdict == after_one_round || verdict == after_two_rounds;
    if (is_last && plan.has_lapack_signs) {
      const Plane<T> a = item.source(is_second);
      assign(
          lanes, plan.padded,
          [&](int i, int j) CRUNCH_INLINED { return std::max(i, j) < plan.columns ? a(i, j) : T{}; },
          [&](int i, int j, const T& x)
              CRUNCH_INLINED { item.parts[i * plan.padded + j] = scalar_cast<W>(x); });
      if (!elimination.find_signs(r, plan.rows, item.signs)) verdict = refused;
    }
    if (is_last) {
      const Plane<T> to = is_second ? Plane<T>{reinterpret_cast<T*>(r), plan.padded} : item.r;
      assign(
          lanes, plan.columns,
          [&](int i, int j) CRUNCH_INLINED {
            return i < plan.columns
                       ? r[i * plan.padded + j] * (plan.has_lapack_signs ? item.signs[i] : 1) + W{}
                       : W{};
          },
          [&](int i, int j, const W& x) CRUNCH_INLINED { to(i, j) = scalar_cast<T>(x); });
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) *item.verdict = verdict;
    });
  }

 private:
  [[nodiscard]] CRUNCH_INLINE Verdict verdict_on(double inflation) const {
    if (inflation <= (is_double<T> ? 1.5 : 0x1p22)) return is_second ? after_two_rounds : after_one_round;
    return matrices.plan.may_repeat && !is_second && inflation <= 0x1p32 ? is_rough : refused;
  }

  /// Calls `put(i, j, value(i, j))` within a square of this `side`. A lane has four values on their way.
  template <class Value, class Put>
  CRUNCH_INLINE void assign(const Lanes& lanes, int side, const Value& value, const Put& put) const {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int e = lane.rank; e < ceil_div(side, 4) * padded.value(); e += lane.count) {
        const auto [band, j] = padded.divide(e);
        if (j >= side) continue;
        const decltype(value(0, 0)) values[]{value(4 * band, j), value(4 * band + 1, j),
                                             value(4 * band + 2, j), value(4 * band + 3, j)};
        CRUNCH_UNROLL
        for (int k = 0; k < 4; ++k) {
          if (4 * band + k < side) put(4 * band + k, j, values[k]);
        }
      }
    });
  }

  /// Into the first part, with zeros below the panels on the diagonal.
  CRUNCH_INLINE void add_parts(const Lanes& lanes, W* parts) const {
    const GramQrPlan& plan = matrices.plan;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int e = lane.rank; e < plan.square() / 4; e += lane.count) {
        const auto [band, j] = padded.divide(e);
        W* const first = parts + 4 * band * plan.padded + j;
        const int count = 4 * band / plan.panel <= j / plan.panel ? plan.parts : 0;
        W sums[4]{};
        CRUNCH_UNROLL_BY(4)
        for (int part = 0; part < count; ++part) {
          CRUNCH_UNROLL
          for (int k = 0; k < 4; ++k) sums[k] = sums[k] + first[part * plan.square() + k * plan.padded];
        }
        CRUNCH_UNROLL
        for (int k = 0; k < 4; ++k) first[k * plan.padded] = sums[k];
      }
    });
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
  const int lanes = std::clamp(wanted / warp_lanes * warp_lanes, Square::least_lanes(padded), max_team_lanes);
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
