#pragma once

// A Gram matrix on a CPU. Rows are read where they lie, a chunk at a time so that they stay in the cache.

#include "crunch/blas/team_gram.hpp"
#include "crunch/team/cpu/pack.hpp"

namespace crunch::detail {

template <class T>
class CpuGram {
 public:
  CpuGram(const GramPlan& plan, const GramPart& part, Scratch scratch)
      : plan_(plan),
        part_(part),
        same_tile_(part.tiles[0] == part.tiles[1]),
        sums_(scratch[Slot<R>{}]),
        staged_(sums_ + plan.pitch * plan.pitch) {}

  void accumulate(const StridedView<const T, 2>& a) const {
    std::fill_n(sums_, parts * columns_of(0) * plan_.pitch, R{});
    for (int first = 0; first < part_.rows; first += plan_.chunk_rows) {
      const int rows = std::min(plan_.chunk_rows, part_.rows - first);
      const Chunk left = chunk_of(a.from({first, first_column(0)}), rows, 0);
      const Chunk right = same_tile_ ? left : chunk_of(a.from({first, first_column(1)}), rows, 1);
      for (int i = 0; i < left.reals; i += tallest) {
        with_constant<1, tallest + 1>(std::min(tallest, left.reals - i), [&]<int Height>(Constant<Height>) {
          for (int j = 0; j < (same_tile_ ? i + Height : right.reals); j += width)
            add_square<Height>(left, right, rows, i, j);
        });
      }
    }
  }

  template <class Store>
  void finish(const Store& store) const {
    for (int i = 0; i < columns_of(0); ++i) {
      for (int j = 0; j < (same_tile_ ? i + 1 : columns_of(1)); ++j) {
        double sums[parts][parts];
        for (int p = 0; p < parts * parts; ++p) {
          sums[p / parts][p % parts] = sums_[(parts * i + p / parts) * plan_.pitch + parts * j + p % parts];
        }
        store(first_column(0) + i, first_column(1) + j, combine_parts(sums, part_.conjugate));
      }
    }
  }

 private:
  using R = Real<T>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int width = Pack<R>::width;
  /// With fewer sums in a block, each multiply-add would wait for the one before.
  static constexpr int tallest = std::max(width, 8);

  struct Chunk {
    const R* data;
    Index pitch;
    int reals;
  };

  [[nodiscard]] int first_column(int which) const { return part_.first_column(plan_, which); }
  [[nodiscard]] int columns_of(int which) const { return part_.columns_of(plan_, which); }

  /// Rows that aren't contiguous are first copied to scratch. So are parts of wide ones, which could all fall
  /// into one set of the cache.
  [[nodiscard]] Chunk chunk_of(const StridedView<const T, 2>& a, int rows, int which) const {
    const int reals = parts * columns_of(which);
    if (a.layout.strides[1] == 1 && plan_.tiles == 1) {
      return {reinterpret_cast<const R*>(a.data + a.layout.offset), parts * a.layout.strides[0], reals};
    }
    R* const copy = staged_ + which * plan_.chunk_rows * plan_.pitch;
    prefetch(Worker{}, {rows, columns_of(which)}, a,
             ScratchMatrix<T>{reinterpret_cast<T*>(copy), {0, {plan_.pitch / parts, 1}}});
    return {copy, plan_.pitch, reals};
  }

  /// Each chunk is summed from zero, which keeps the rounding error of a long block down.
  template <int Height>
  void add_square(const Chunk& left, const Chunk& right, int rows, int i, int j) const {
    Pack<R> block[Height] = {};
    const int count = std::min(width, right.reals - j);
    const auto add_rows = [&](int first, int end, const auto& load) CRUNCH_INLINED {
      const R* factors = left.data + first * left.pitch + i;
      const R* others = right.data + first * right.pitch + j;
      for (int k = first; k < end; ++k, factors += left.pitch, others += right.pitch) {
        const Pack<R> columns = load(others);
        CRUNCH_UNROLL
        for (int h = 0; h < Height; ++h) block[h] = mul_add(Pack<R>(factors[h]), columns, block[h]);
      }
    };
    // Masked loads are slower. Where rows follow each other, a whole pack may run on into the next ones.
    const bool is_dense = right.pitch == right.reals;
    const int whole = count == width ? rows
                      : is_dense     ? std::max(rows - ceil_div(width - count, right.reals), 0)
                                     : 0;
    add_rows(0, whole, [](const R* from) CRUNCH_INLINED { return Pack<R>::load(from); });
    add_rows(whole, rows, [count](const R* from) CRUNCH_INLINED { return Pack<R>::load(from, count); });
    CRUNCH_UNROLL
    for (int h = 0; h < Height; ++h) {
      R* const row = sums_ + (i + h) * plan_.pitch + j;
      (Pack<R>::load(row) + block[h]).store(row);
    }
  }

  const GramPlan& plan_;
  GramPart part_;
  bool same_tile_;
  R* sums_;
  R* staged_;
};

}  // namespace crunch::detail

namespace crunch {

struct CpuMicro {
  static constexpr int registers = 1;
};

/// `team_gram` for a CPU's plan. It takes only a StridedView.
template <class Micro, class A, class Store>
  requires std::same_as<Micro, CpuMicro>
void team_gram(const Lanes& /*lanes*/, const GramPlan& plan, const GramPart& part, const A& a,
               const Store& store, Scratch scratch) {
  const detail::CpuGram<decltype(a.get({}))> gram(plan, part, scratch);
  gram.accumulate(a);
  gram.finish(store);
}

}  // namespace crunch
