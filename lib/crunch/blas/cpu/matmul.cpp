// A batch of small products on a CPU, in strips that are two packs wide.

#include "crunch/blas/cpu/strips.hpp"
#include "crunch/blas/detail/sum_tree.hpp"
#include "crunch/core/constant.hpp"

namespace crunch::detail::matmul {
namespace {

template <class T>
struct PackKernel : Strips<T> {
  using R = Real<T>;
  using Strips<T>::parts;
  using Strips<T>::tallest;
  using Strips<T>::width;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr int strip_columns = 2 * width / parts;
  static constexpr Point<2> tile_size{192, 256};
  static constexpr int long_block_terms = MatmulPlan::long_block_terms;

  /// A pack of sums, in double.
  struct WideSums {
    std::array<double, width> values;

    friend WideSums operator+(WideSums a, const WideSums& b) {
      for (int l = 0; l < width; ++l) a.values[l] += b.values[l];
      return a;
    }
  };

  MatmulOptions options;
  StridedView<const T, 2> a;
  StridedView<const T, 2> b;
  StridedView<T, 2> out;
  int team_tiles;
  Batch<operand_count> tiles;

  [[nodiscard]] bool is_long() const { return options.inner > max_block_terms; }
  [[nodiscard]] int block_terms() const {
    return is_long() ? long_block_terms : static_cast<int>(options.inner);
  }
  [[nodiscard]] Index blocks() const { return ceil_div(options.inner, long_block_terms); }
  [[nodiscard]] Slot<WideSums> open_slot() const { return {block_terms() * 2 * pack_bytes}; }
  [[nodiscard]] int scratch_bytes() const {
    return open_slot().offset +
           (is_long() ? tile_size[0] * 2 * sum_levels(blocks()) * int{sizeof(WideSums)} : 0);
  }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank * team_tiles;
    for (int tile = first; tile < std::min(first + team_tiles, tiles.count); ++tile) {
      const Offsets<operand_count> at = tiles(tile);
      const auto rows = static_cast<int>(std::min<Index>(tile_size[0], options.rows - at[first_row]));
      const auto columns =
          static_cast<int>(std::min<Index>(tile_size[1], options.columns - at[first_column]));
      for (int j = 0; j < columns; j += strip_columns) {
        const Strip strip{a.data + at[left], b.data + at[right] + j * b.layout.strides[1],
                          out.data + at[result] + j * out.layout.strides[1], rows,
                          parts * std::min(strip_columns, columns - j)};
        strip.reals > width ? multiply<2>(strip, scratch) : multiply<1>(strip, scratch);
      }
    }
  }

 private:
  struct Strip {
    const T* a;
    const T* b;
    T* out;
    int rows;
    int reals;
  };

  template <int Packs>
  void multiply(const Strip& strip, Scratch scratch) const {
    if (is_long()) return multiply_long<Packs>(strip, scratch);
    const Index row_stride = out.layout.strides[0];
    if (out.layout.strides[1] == 1) {
      sum_block<Packs>(strip, 0, block_terms(), scratch, [&](int i, int p, Pack<R> sums) CRUNCH_INLINED {
        R* const row = reinterpret_cast<R*>(strip.out + i * row_stride);
        p + 1 < Packs ? sums.store(row) : sums.store(row + p * width, strip.reals - p * width);
      });
    } else {
      sum_block<Packs>(strip, 0, block_terms(), scratch, [&](int i, int p, Pack<R> sums) CRUNCH_INLINED {
        for (int j = p * width; j < std::min(strip.reals, (p + 1) * width); ++j)
          real_of(strip, i, j) = sums.values[j % width];
      });
    }
  }

  template <int Packs>
  void multiply_long(const Strip& strip, Scratch scratch) const {
    const int levels = sum_levels(blocks());
    for (Index block = 0; block < blocks(); ++block) {
      const Index first = block * long_block_terms;
      const auto terms = static_cast<int>(std::min<Index>(long_block_terms, options.inner - first));
      sum_block<Packs>(strip, first, terms, scratch, [&](int i, int p, Pack<R> sums) CRUNCH_INLINED {
        WideSums wide;
        for (int l = 0; l < width; ++l) wide.values[l] = sums.values[l];
        wide = add_block(scratch[open_slot()] + (i * Packs + p) * levels, block, blocks(), wide);
        for (int j = p * width; block + 1 == blocks() && j < std::min(strip.reals, (p + 1) * width); ++j)
          real_of(strip, i, j) = static_cast<R>(wide.values[j % width]);
      });
    }
  }

  [[nodiscard]] R& real_of(const Strip& strip, int i, int j) const {
    return reinterpret_cast<R*>(strip.out + i * out.layout.strides[0] +
                                j / parts * out.layout.strides[1])[j % parts];
  }

  /// Calls `take(row, pack, sums)` with the sums of `terms` products from `first` on.
  template <int Packs, class Take>
  CRUNCH_INLINE void sum_block(const Strip& strip, Index first, int terms, Scratch scratch,
                               const Take& take) const {
    Pack<R>* const staged = scratch[Slot<Pack<R>>{}];
    Strips<T>::template stage<Packs>(strip.b + first * b.layout.strides[0], b.layout.strides[0],
                                     b.layout.strides[1], terms, strip.reals, staged);
    Pack<R> sums[tallest * Packs];
    for (int i = 0; i < strip.rows; i += tallest) {
      const int height = std::min(tallest, strip.rows - i);
      const T* const rows = strip.a + i * a.layout.strides[0] + first * a.layout.strides[1];
      with_constant<1, tallest + 1>(height, [&]<int Height>(Constant<Height>) CRUNCH_INLINED {
        Strips<T>::template sum_rows<Height, Packs>(options, rows, a.layout.strides[0], a.layout.strides[1],
                                                    staged, terms, sums);
      });
      for (int h = 0; h < height; ++h) {
        CRUNCH_UNROLL
        for (int p = 0; p < Packs; ++p) take(i + h, p, sums[h * Packs + p]);
      }
    }
  }
};

}  // namespace

template <class T>
void launch_on_cpu(const ExecutionSpace& space, const MatmulOptions& options, const Strided<const T>& a,
                   const Strided<const T>& b, const Strided<T>& out) {
  // Tiny products would take less time than starting their teams.
  constexpr Index team_elements = 2048;
  const auto team_tiles = static_cast<int>(
      ceil_div(team_elements, std::max<Index>(1, options.rows * (options.inner + options.columns))));
  for (const Batch<operand_count>& tiles : tile_axes(PackKernel<T>::tile_size, a, b, out).batches()) {
    const PackKernel<T> kernel{{}, options, matrix_of(a), matrix_of(b), matrix_of(out), team_tiles, tiles};
    launch_teams("crunch::matmul::packs", space,
                 {ceil_div(tiles.count, team_tiles), 1, kernel.scratch_bytes()}, kernel);
  }
}

#define CRUNCH_FOR_TYPE(T)                                                                          \
  template void launch_on_cpu(const ExecutionSpace&, const MatmulOptions&, const Strided<const T>&, \
                              const Strided<const T>&, const Strided<T>&)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::detail::matmul
