// A large product on a CPU. A team has a square tile of it. A panel of B, as wide as the tile and a few
// hundred terms deep, stays in the second cache, while a few rows of A at a time pass over its strips from
// the first. The panels' sums are added up in the result, in order.

#include "crunch/blas/cpu/strips.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/team/threads.hpp"

namespace crunch::detail::matmul {
namespace {

constexpr int longest_tile_side = 256;
constexpr int shortest_tile_side = 64;

template <class T>
struct PanelKernel : Strips<T> {
  using R = Real<T>;
  using Strips<T>::parts;
  using Strips<T>::tallest;
  using Strips<T>::width;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  /// AVX-512 has the registers for 24 packs of sums, and the others for 12.
  static constexpr int widest = pack_bytes == 64 ? 4 : 2;
  static constexpr int strip_columns = widest * width / parts;
  static constexpr int depth = sizeof(T) == 4 ? 256 : 128;
  static constexpr Slot<T> rows_slot{};
  static constexpr Slot<Pack<R>> panel_slot{tallest * depth * int{sizeof(T)}};

  MatmulOptions options;
  StridedView<const T, 2> a;
  StridedView<const T, 2> b;
  StridedView<T, 2> out;
  int side;
  bool is_symmetric;
  Batch<operand_count> tiles;

  [[nodiscard]] int scratch_bytes() const { return panel_slot.offset + depth * side * int{sizeof(T)}; }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<operand_count> at = tiles(lanes.team().rank);
    if (is_symmetric && at[first_row] > at[first_column]) return;
    const Tile tile{out.data + at[result],
                    static_cast<int>(std::min<Index>(side, options.rows - at[first_row])),
                    static_cast<int>(std::min<Index>(side, options.columns - at[first_column])),
                    is_symmetric && at[first_row] == at[first_column]};
    for (Index first = 0; first < options.inner; first += depth) {
      const auto terms = static_cast<int>(std::min<Index>(depth, options.inner - first));
      stage_panel(b.data + at[right] + first * b.layout.strides[0], terms, tile.columns, scratch);
      for (int i = 0; i < tile.rows; i += tallest) {
        stage_rows(a.data + at[left] + i * a.layout.strides[0] + first * a.layout.strides[1],
                   std::min(tallest, tile.rows - i), terms, scratch);
        add_rows(tile, i, terms, first == 0, scratch);
      }
    }
    if (is_symmetric) mirror(tile, at[first_column] - at[first_row]);
  }

 private:
  struct Tile {
    T* corner;
    int rows;
    int columns;
    /// Whether it is symmetric itself, so that only its upper triangle is wanted.
    bool is_diagonal;
  };

  /// Calls `take(packs, column, reals)` for each strip from the column `first` on.
  template <class Take>
  CRUNCH_INLINE static void for_each_strip(int first, int columns, const Take& take) {
    for (int j = first; j < columns; j += strip_columns) {
      const int reals = parts * std::min(strip_columns, columns - j);
      if (reals > 2 * width) {
        take(Constant<widest>{}, j, reals);
      } else {
        reals > width ? take(Constant<2>{}, j, reals) : take(Constant<1>{}, j, reals);
      }
    }
  }

  [[nodiscard]] static Pack<R>* strip_at(int column, Scratch scratch) {
    return scratch[panel_slot] + column / strip_columns * depth * widest;
  }

  void stage_panel(const T* corner, int terms, int columns, Scratch scratch) const {
    for_each_strip(0, columns, [&]<int Packs>(Constant<Packs>, int j, int reals) {
      Strips<T>::template stage<Packs>(corner + j * b.layout.strides[1], b.layout.strides[0],
                                       b.layout.strides[1], terms, reals, strip_at(j, scratch));
    });
  }

  /// Where they are, rows that lie a power of two apart would push each other out of the cache.
  void stage_rows(const T* corner, int height, int terms, Scratch scratch) const {
    const auto [row_stride, term_stride] = a.layout.strides;
    T* const rows = scratch[rows_slot];
    if (term_stride == 1) {
      for (int h = 0; h < height; ++h) std::copy_n(corner + h * row_stride, terms, rows + h * depth);
      return;
    }
    for (int k = 0; k < terms; ++k) {
      for (int h = 0; h < height; ++h) rows[h * depth + k] = corner[h * row_stride + k * term_stride];
    }
  }

  void add_rows(const Tile& tile, int row, int terms, bool is_first, Scratch scratch) const {
    const int height = std::min(tallest, tile.rows - row);
    const int first = tile.is_diagonal ? row - row % strip_columns : 0;
    for_each_strip(first, tile.columns, [&]<int Packs>(Constant<Packs>, int j, int reals) {
      Pack<R> sums[tallest * Packs];
      with_constant<1, tallest + 1>(height, [&]<int Height>(Constant<Height>) CRUNCH_INLINED {
        Strips<T>::template sum_rows<Height, Packs>(options, scratch[rows_slot], depth, 1,
                                                    strip_at(j, scratch), terms, sums);
      });
      for (int h = 0; h < height; ++h) {
        R* const to = reinterpret_cast<R*>(tile.corner + (row + h) * out.layout.strides[0] + j);
        for (int p = 0; p * width < reals; ++p)
          add(sums[h * Packs + p], is_first, to + p * width, reals - p * width);
      }
    });
  }

  CRUNCH_INLINE static void add(Pack<R> sums, bool is_first, R* to, int reals) {
    if (reals >= width) return (is_first ? sums : Pack<R>::load(to) + sums).store(to);
    (is_first ? sums : Pack<R>::load(to, reals) + sums).store(to, reals);
  }

  /// Copies what lies above the diagonal to below it. The tile begins `shift` columns right of the diagonal.
  void mirror(const Tile& tile, Index shift) const {
    constexpr int band = 8;
    const Index pitch = out.layout.strides[0];
    T* const image = tile.corner + shift * (pitch - 1);
    for (int top = 0; top < tile.rows; top += band) {
      for (int j = 0; j < tile.columns; ++j) {
        const int end = std::min(top + band, tile.is_diagonal ? j : tile.rows);
        for (int i = top; i < end; ++i) image[j * pitch + i] = tile.corner[i * pitch + j];
      }
    }
  }
};

/// Large tiles stage less, but each thread should get several.
int tile_side(const Shape& shape) {
  const Index items = element_count(batch_shape(shape, 2));
  int side = longest_tile_side;
  while (side > shortest_tile_side &&
         items * ceil_div(shape.end()[-2], side) * ceil_div(shape.back(), side) < 2 * host_threads())
    side /= 2;
  return side;
}

}  // namespace

template <class T>
void launch_in_panels(const ExecutionSpace& space, const MatmulOptions& options, const Strided<const T>& a,
                      const Strided<const T>& b, const Strided<T>& out, bool is_symmetric) {
  const int side = tile_side(out.shape);
  for (const Batch<operand_count>& tiles : tile_axes({side, side}, a, b, out).batches()) {
    const PanelKernel<T> kernel{{},   options,      matrix_of(a), matrix_of(b), matrix_of(out),
                                side, is_symmetric, tiles};
    launch_teams("crunch::matmul::panels", space, {tiles.count, 1, kernel.scratch_bytes()}, kernel);
  }
}

#define CRUNCH_FOR_TYPE(T)                                                                             \
  template void launch_in_panels(const ExecutionSpace&, const MatmulOptions&, const Strided<const T>&, \
                                 const Strided<const T>&, const Strided<T>&, bool)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::detail::matmul
