#pragma once

// The kernel of detail/by_gram.hpp that lies between the sums and the products, and the work space of all
// three.

#include "crunch/tall/gpu/elimination.hpp"
#include "crunch/team/atomic.hpp"

namespace crunch::tall {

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

/// A team factors G and gives the verdict. If that is the last round, it also finds the signs and stores R.
template <class T>
struct FactorGram {
  using W = Wide<T>;
  /// A lane's part of a complex panel takes 64 registers, and the pivots as many.
  static constexpr int max_lanes = is_complex<T> ? 384 : max_team_lanes;
  static constexpr int registers = is_complex<T> ? 168 : 128;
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
    const bool is_factored = is_double<T> && is_second && factor_near_identity(lanes, scratch, item);
    Verdict verdict = is_factored
                          ? after_two_rounds
                          : verdict_on(elimination.factor(r, item.inverse, is_double<T> ? 0x1p900 : 0x1p240));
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

  /// In the second round G is mostly I + U + Uᴴ, with a triangle U whose square is below rounding. R is then
  /// I + U, and its inverse I - U. Returns whether that was so.
  [[nodiscard]] CRUNCH_INLINE bool factor_near_identity(const Lanes& lanes, Scratch scratch,
                                                        const Arrays<T>& item) const {
    const GramQrPlan& plan = matrices.plan;
    std::uint32_t* const is_far = scratch[Slot<std::uint32_t>{}];
    const auto one_if = [](bool truth) CRUNCH_INLINED { return scalar_cast<W>(truth ? 1.0 : 0.0); };
    const auto u = [&](int i, int j) CRUNCH_INLINED {
      const W element = i <= j && j < plan.columns ? item.parts[i * plan.padded + j] : W{};
      return i == j ? (element - one_if(true)) * 0.5 : element;
    };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) *is_far = 0;
    });
    assign(lanes, plan.columns, u, [&](int i, int j, const W& element) CRUNCH_INLINED {
      if (!(magnitude(element) * plan.columns < 0x1p-27)) atomic_max(is_far, 1);
      item.second_r[i * plan.padded + j] = one_if(i == j) + element;
    });
    const bool is_near = *is_far == 0;
    assign(
        lanes, plan.columns, [&](int j, int i) CRUNCH_INLINED { return u(i, j); },
        [&](int j, int i, const W& element)
            CRUNCH_INLINED { item.inverse[j * plan.padded + i] = one_if(i == j) - element; });
    return is_near;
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

}  // namespace crunch::tall
