#include "crunch/solve/cpu/factor.hpp"

#include "crunch/solve/cpu/divide.hpp"
#include "crunch/solve/cpu/factors.hpp"
#include "crunch/solve/detail/error_growth.hpp"
#include "crunch/solve/detail/systems.hpp"

namespace crunch::detail {
namespace {

/// Factors with reciprocals on their diagonal, for an ErrorGrowth.
template <class V>
struct InvertedFactors : ByRows<V> {
  [[nodiscard]] CRUNCH_INLINE const V& inverse(int i) const { return (*this)(i, i); }
};

/// A team takes a pack of systems. With no B, it writes the Cholesky factors in the place of X.
template <class T>
struct PackSystems {
  using V = BatchPackOf<T>;
  using Numbers = Real<V>;
  using Items = PackOfItems<T, System::operand_count>;
  using Outcomes = std::array<Outcome, Items::width>;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;

  int n;
  int columns;
  bool positive;
  bool has_b;
  SolveOperands<T> operands;
  Batch<System::operand_count> batch;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const Items items(batch, lanes.team().rank * Items::width);
    const ByRows<V> a{scratch[Slot<V>{}], static_cast<int>(pack_pitch(n, columns))};
    load(items, a);
    positive ? batch_cholesky(a, n) : batch_lu(a, n, n + columns);
    Outcomes outcomes = judge(a);
    has_b ? finish_solutions(items, a, outcomes) : finish_factors(items, a, outcomes);
    for (int k = 0; k < items.count(); ++k) operands.outcomes[items[k][System::outcome]] = outcomes[k];
  }

 private:
  /// After the matrices come the vectors of an ErrorGrowth. Until then they hold the diagonal of a positive
  /// A.
  [[nodiscard]] V* vectors(const ByRows<V>& a) const { return &a(n, 0); }

  /// As `judge_pivot` does.
  [[nodiscard]] Outcomes judge(const ByRows<V>& a) const {
    using R = Real<T>;
    const R part = positive ? doubtful_part<Assume::positive, R> : doubtful_part<Assume::general, R>;
    auto usable = Numbers(0) == 0;
    auto doubtful = Numbers(most_trusted_order<R>) < static_cast<R>(n);
    for (int j = 0; j < n; ++j) {
      const Numbers size = positive ? real_part(a(j, j)) : magnitude(a(j, j));
      const Numbers origin = positive ? real_part(vectors(a)[j]) : add_above_pivot(a, 0, j, Numbers(0));
      usable = usable && 0 < size && magnitude(a(j, j)) <= std::numeric_limits<R>::max();
      doubtful = doubtful || size < part * origin;
    }
    Outcomes outcomes{};
    if (!any_of(doubtful || !usable)) return outcomes;
    for (int k = 0; k < Items::width; ++k) {
      if (Items::own(doubtful, k)) outcomes[k] = Outcome::doubtful;
      if (!Items::own(usable, k)) outcomes[k] = Outcome::failed;
    }
    return outcomes;
  }

  [[nodiscard]] static bool has_doubts(const Outcomes& outcomes) {
    return std::ranges::count(outcomes, Outcome::doubtful) > 0;
  }

  /// As `examine` does. The diagonal of `a` holds reciprocals.
  [[gnu::noinline]] void settle_doubts(const ByRows<V>& a, Outcomes& outcomes) const {
    const auto rows = [](int begin, int end, const auto& body) CRUNCH_INLINED {
      for (int i = begin; i < end; ++i) body(i);
    };
    const Numbers growth = ErrorGrowth(n, positive, InvertedFactors<V>{a}, rows, vectors(a)).squared();
    for (int k = 0; k < Items::width; ++k) {
      if (outcomes[k] != Outcome::doubtful) continue;
      const bool has_digits = Items::own(growth, k) < most_squared_growth<Real<T>>(n, positive);
      outcomes[k] = has_digits ? Outcome::done : Outcome::ill_conditioned;
    }
  }

  template <class Element>
  static BatchRuns<Element> runs(const Items& items, Element* data, System::Operand operand, Index stride) {
    BatchRuns<Element> runs{{}, stride};
    for (int k = 0; k < Items::width; ++k) runs.starts[k] = data + items[k][operand];
    return runs;
  }

  /// Sets a column of X to NaN, for item `k`.
  void spoil(const Items& items, int k, int column) const {
    const auto x = operands.x_walk.view(operands.x + items[k][System::x]);
    for (int i = 0; i < n; ++i) x.set({i, column}, not_a_number<T>());
  }

  void load(const Items& items, const ByRows<V>& a) const {
    const auto a_rows = runs(items, operands.a, System::a, operands.a_walk.stride(1));
    const auto b_rows = runs(items, operands.b, System::b, operands.b_walk.stride(1));
    for (int i = 0; i < n; ++i) {
      a_rows.load(i * operands.a_walk.stride(0), positive ? i + 1 : n, &a(i, 0));
      if (positive) std::fill(&a(i, i + 1), &a(i, std::min(i + panel_width<V>, n)), V{});
      if (positive) vectors(a)[i] = a(i, i);
      if (columns == 1) {
        a(i, n) = items.gather(
            [&](const System::At& at) { return operands.b[at[System::b] + i * operands.b_walk.stride(0)]; });
      } else {
        b_rows.load(i * operands.b_walk.stride(0), columns, &a(i, n));
      }
    }
    if (operands.ridge == 0) return;
    const V shift = items.gather([&](const System::At& at) {
      const auto own = operands.a_walk.view(operands.a + at[System::a]);
      return ridge_shift(n, operands.ridge, [&](int i, int j) { return own.get({i, j}); });
    });
    for (int i = 0; i < n; ++i) a(i, i) = a(i, i) + shift;
  }

  void finish_factors(const Items& items, const ByRows<V>& l, Outcomes& outcomes) const {
    const auto rows = runs(items, operands.x, System::x, operands.x_walk.stride(1));
    for (int i = 0; i < n; ++i) {
      l(i, i) = scalar_cast<V>(sqrt(real_part(l(i, i))));
      std::fill(&l(i, i + 1), &l(i, n), V{});
      rows.store(i * operands.x_walk.stride(0), n, &l(i, 0));
    }
    if (has_doubts(outcomes)) {
      for (int i = 0; i < n; ++i) l(i, i) = scalar_cast<V>(1 / real_part(l(i, i)));
      settle_doubts(l, outcomes);
    }
    for (int k = 0; k < items.count(); ++k) {
      for (int j = 0; j < n && has_failed(outcomes[k]); ++j) spoil(items, k, j);
    }
  }

  void finish_solutions(const Items& items, const ByRows<V>& a, Outcomes& outcomes) const {
    for (int i = 0; i < n; ++i)
      a(i, i) =
          positive ? inverted_pivot<Assume::positive>(a(i, i)) : inverted_pivot<Assume::general>(a(i, i));
    if (has_doubts(outcomes)) settle_doubts(a, outcomes);
    for (int column = 0; column < columns; ++column) {
      const auto y = [&](int i) CRUNCH_INLINED -> V& { return a(i, n + column); };
      if (positive) {
        substitute<Assume::positive, Substitution::forward>(n, a, y);
        substitute<Assume::positive, Substitution::backward>(n, a, y);
      } else {
        substitute<Assume::general, Substitution::backward>(n, a, y);
      }
    }
    const auto rows = runs(items, operands.x, System::x, operands.x_walk.stride(1));
    for (int i = 0; i < n; ++i) {
      const Index offset = i * operands.x_walk.stride(0);
      if (columns == 1) {
        items.scatter(
            [&](const System::At& at, const T& value) { operands.x[at[System::x] + offset] = value; },
            a(i, n));
      } else {
        rows.store(offset, columns, &a(i, n));
      }
    }
    for (int k = 0; k < items.count(); ++k) {
      const auto first_unknown = [&](Index j) { return Items::own(a(0, n + static_cast<int>(j)), k); };
      outcomes[k] = judge_solution(outcomes[k], n, columns, first_unknown, operands.b + items[k][System::b],
                                   operands.b_walk);
      for (int j = 0; j < columns && has_failed(outcomes[k]); ++j) {
        if (is_void(outcomes[k], first_unknown(j))) spoil(items, k, j);
      }
    }
  }
};

template <class T>
void launch_systems(const char* label, const ExecutionSpace& space, const SolveOptions& options,
                    const Strided<const T>& a, const Strided<const T>& b, const Strided<T>& x,
                    const Strided<Outcome>& outcomes) {
  const auto walk = [](const Shape& strides) { return MatrixWalk(strides, {1, 1}, 1); };
  const SolveOperands<T> operands{a.data,          b.data,          x.data,          outcomes.data,
                                  walk(a.strides), walk(b.strides), walk(x.strides), options.ridge,
                                  nullptr,         nullptr};
  // A factor has columns where there are no right-hand sides.
  const bool has_b = x.shape.back() == options.columns;
  const auto bytes = static_cast<int>(options.n * (pack_pitch(options.n, options.columns) + growth_vectors) *
                                      sizeof(BatchPackOf<T>));
  const BatchAxes<System::operand_count> axes(batch_shape(x.shape, 2),
                                              {a.strides, b.strides, x.strides, outcomes.strides, a.strides});
  for (const auto& batch : axes.batches()) {
    launch_teams(label, space, {ceil_div(batch.count, BatchPack<Real<T>>::width), 1, bytes},
                 PackSystems<T>{static_cast<int>(options.n), static_cast<int>(options.columns),
                                options.assume == Assume::positive, has_b, operands, batch});
  }
}

template <class T>
CRUNCH_INLINE BatchPackOf<T> in_every_place(const T& value) {
  return scalar_cast<BatchPackOf<T>>(value);
}

}  // namespace

template <class T>
void cpu_cholesky(const ExecutionSpace& space, double ridge, const Strided<const T>& a, const Strided<T>& l,
                  const Strided<Outcome>& outcomes) {
  launch_systems("crunch::cholesky::packs", space, {l.shape.back(), 0, Assume::positive, ridge}, a, a, l,
                 outcomes);
}

template <class T>
void cpu_solve(const ExecutionSpace& space, const SolveOptions& options, const Strided<const T>& a,
               const Strided<const T>& b, const Strided<T>& x, const Strided<Outcome>& outcomes) {
  launch_systems("crunch::solve::packs", space, options, a, b, x, outcomes);
}

template <class T>
void cpu_divide(const Packed<T>& l, Index rows, int n, const StridedView<const T, 2>& from,
                const StridedView<T, 2>& to, T* tile) {
  using V = BatchPackOf<T>;
  constexpr int height = block_height<V>;
  constexpr int width = BatchPack<Real<T>>::width;
  const std::uintptr_t padding = -reinterpret_cast<std::uintptr_t>(tile) % alignof(V);
  const ByRows<V> q{reinterpret_cast<V*>(reinterpret_cast<std::byte*>(tile) + padding), n};
  const auto runs = [&]<class Element>(const StridedView<Element, 2>& matrix, Index top) {
    BatchRuns<Element> runs{{}, matrix.layout.strides[1]};
    for (int k = 0; k < width; ++k)
      runs.starts[k] = matrix.data + std::min(top + k, rows - 1) * matrix.layout.strides[0];
    return runs;
  };
  const auto right = [&](Index k, int j) CRUNCH_INLINED { return in_every_place(conj((&l(j, 0))[k])); };
  for (Index top = 0; top < rows; top += Index{height} * width) {
    for (int h = 0; h < height; ++h) runs(from, top + Index{h} * width).load(0, n, &q(h, 0));
    for (int first = 0; first < n; first += panel_width<V>) {
      subtract_products(q, {0, first}, {height, n}, first, right);
      for (int j = first; j < std::min(first + panel_width<V>, n); ++j) {
        CRUNCH_UNROLL
        for (int h = 0; h < height; ++h) {
          V value = q(h, j);
          for (int k = first; k < j; ++k) value = mul_sub(q(h, k), right(k, j), value);
          q(h, j) = value * in_every_place(real_part(l(j, j)));
        }
      }
    }
    for (int h = 0; h < height; ++h) runs(to, top + Index{h} * width).store(0, n, &q(h, 0));
  }
}

#define CRUNCH_FOR_TYPE(T)                                                                              \
  template void cpu_cholesky(const ExecutionSpace&, double, const Strided<const T>&, const Strided<T>&, \
                             const Strided<Outcome>&);                                                  \
  template void cpu_solve(const ExecutionSpace&, const SolveOptions&, const Strided<const T>&,          \
                          const Strided<const T>&, const Strided<T>&, const Strided<Outcome>&);         \
  template void cpu_divide(const Packed<T>&, Index, int, const StridedView<const T, 2>&,                \
                           const StridedView<T, 2>&, T*)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::detail
