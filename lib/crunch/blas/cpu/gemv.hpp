#pragma once

// gemv on a CPU. Complex values stay interleaved: a pack holds half as many of them.

#include "crunch/blas/detail/gemv_kernel.hpp"
#include "crunch/blas/detail/gemv_plan.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/team/cpu/pack.hpp"
#include "crunch/team/detail/staging.hpp"

namespace crunch::detail {

template <class T>
class PackGemv {
 public:
  using Matrix = StridedView<const T, 2>;
  using Vector = StridedView<const T, 1>;

  PackGemv(const GemvPlan& plan, const GemvSize& size) : size_(size), sign_(plan.conjugate ? -1 : 1) {}

  /// Dot products, several rows at a time.
  template <class Store>
  CRUNCH_INLINE void along_rows(const Matrix& a, const Vector& x, const Store& store) const {
    constexpr int rows_at_once = sums_at_once / parts;
    for (int row = 0; row < size_.rows; row += rows_at_once) {
      P sums[sums_at_once] = {};
      for (int column = 0; column < size_.columns; column += per_pack) {
        const int count = std::min(per_pack, size_.columns - column);
        const auto factors = dot_factors(load(x.from({column}), x.layout.strides[0], count));
        CRUNCH_UNROLL
        for (int i = 0; i < sums_at_once; ++i) {
          const P run =
              load(a.from({std::min(row + i / parts, size_.rows - 1), column}), a.layout.strides[1], count);
          sums[i] = mul_add(run, factors[i % parts], sums[i]);
        }
      }
      T results[rows_at_once];
      totals(sums, reinterpret_cast<R*>(results));
      CRUNCH_UNROLL
      for (int i = 0; i < rows_at_once; ++i) {
        if (row + i < size_.rows) store(row + i, results[i]);
      }
    }
  }

  /// Scaled columns, added up in several packs of rows at a time.
  template <class Store>
  CRUNCH_INLINE void down_columns(const Matrix& a, const Vector& x, const Store& store) const {
    for (int row = 0; row < size_.rows; row += sums_at_once * per_pack) {
      const int rows = std::min(sums_at_once * per_pack, size_.rows - row);
      with_constant<1, sums_at_once + 1>(
          ceil_div(rows, per_pack), [&]<int Packs>(Constant<Packs>) CRUNCH_INLINED {
            P sums[parts][Packs] = {};
            for (int column = 0; column < size_.columns; ++column) {
              const R* const factor = reinterpret_cast<const R*>(x.data + x.layout({column}));
              CRUNCH_UNROLL
              for (int i = 0; i < Packs; ++i) {
                const int count = i + 1 < Packs ? per_pack : rows - i * per_pack;
                const P run = load(a.from({row + i * per_pack, column}), a.layout.strides[0], count);
                CRUNCH_UNROLL
                for (int part = 0; part < parts; ++part)
                  sums[part][i] = mul_add(run, P(factor[part]), sums[part][i]);
              }
            }
            T values[parts][Packs * per_pack];
            std::memcpy(values, sums, sizeof values);
            for (int i = 0; i < rows; ++i) store(row + i, combine(values[0][i], values[parts - 1][i]));
          });
    }
  }

 private:
  using R = Real<T>;
  using P = Pack<R>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int per_pack = P::width / parts;
  static constexpr int sums_at_once = 4;

  template <class View>
  CRUNCH_INLINE static P load(const View& start, Index stride, int count) {
    const T* const first = start.data + start.layout.offset;
    if (stride == 1) [[likely]] {
      return P::load(reinterpret_cast<const R*>(first), count * parts);
    }
    return gather(first, stride, count);
  }

  [[gnu::noinline]] static P gather(const T* first, Index stride, int count) {
    T values[per_pack] = {};
    for (int i = 0; i < count; ++i) values[i] = first[i * stride];
    return P::load(reinterpret_cast<const R*>(values));
  }

  /// A complex dot product is two real ones, with these.
  [[nodiscard]] CRUNCH_INLINE std::array<P, parts> dot_factors(P x) const {
    if constexpr (parts == 1) {
      return {x};
    } else {
      P re = x;
      P im = x;
      swap_blocks<1>(re, im);
      std::array<P, parts> factors{re, im};
      P crossed[] = {im * P(-sign_), re * P(sign_)};
      swap_blocks<1>(factors[0], crossed[0]);
      swap_blocks<1>(factors[1], crossed[1]);
      return factors;
    }
  }

  /// The sum of each pack's elements, in a fixed order.
  CRUNCH_INLINE static void totals(const P (&sums)[sums_at_once], R* results) {
    const P pairs[] = {fold<1>(sums[0], sums[1]), fold<1>(sums[2], sums[3])};
    if constexpr (P::width == 2) {
      std::memcpy(results, pairs, sizeof pairs);
    } else {
      R partials[P::width / sums_at_once][sums_at_once];
      fold<2>(pairs[0], pairs[1]).store(&partials[0][0]);
      CRUNCH_UNROLL
      for (int i = 0; i < sums_at_once; ++i) {
        results[i] = partials[0][i];
        CRUNCH_UNROLL
        for (int j = 1; j < P::width / sums_at_once; ++j) results[i] += partials[j][i];
      }
    }
  }

  /// Adds neighbouring blocks. Those of `a` and of `b` alternate in the result.
  template <int Block>
  CRUNCH_INLINE static P fold(P a, P b) {
    swap_blocks<Block>(a, b);
    return a + b;
  }

  /// From the sums of a column times the real part of x, and times its imaginary part.
  [[nodiscard]] CRUNCH_INLINE T combine(const T& by_re, const T& by_im) const {
    if constexpr (parts == 1) {
      return by_re;
    } else {
      return {by_re.re - sign_ * by_im.im, by_im.re + sign_ * by_re.im};
    }
  }

  GemvSize size_;
  R sign_;
};

/// As `team_gemv`, for a CPU's plan.
template <class T, class Store>
void cpu_gemv(const GemvPlan& plan, const GemvSize& size, const StridedView<const T, 3>& a,
              const StridedView<const T, 2>& x, const Store& store) {
  const PackGemv<T> gemv(plan, size);
  for (int item = 0; item < size.items; ++item) {
    const StridedView<const T, 2> matrix{
        a.data, {a.layout({item, 0, 0}), {a.layout.strides[1], a.layout.strides[2]}}};
    const StridedView<const T, 1> vector{x.data, {x.layout({item, 0}), {x.layout.strides[1]}}};
    const auto store_row = [&](int row, const T& sum) CRUNCH_INLINED { store(item, row, sum); };
    if (plan.by_rows) {
      gemv.along_rows(matrix, vector, store_row);
    } else {
      gemv.down_columns(matrix, vector, store_row);
    }
  }
}

template <class T>
struct CpuGemvKernel {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;

  gemv::Work<T> work;

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    work.run(lanes, [&](const GemvSize& size, const auto& a, const auto& x, const auto& store) {
      cpu_gemv(work.plan, size, a, x, store);
    });
  }
};

}  // namespace crunch::detail
