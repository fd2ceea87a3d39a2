#pragma once

// Cholesky QR. A round factors the Gram matrix of Q, which starts as A, and divides Q by that factor. A shift
// keeps the factorisation from breaking down, and lowers the condition number by its square root. Once the
// columns are nearly orthogonal, one round without a shift makes them so to working precision.

#include "crunch/blas/detail/long_sum.hpp"
#include "crunch/blas/team_gram.hpp"
#include "crunch/solve/cpu/divide.hpp"
#include "crunch/solve/detail/qr_plan.hpp"
#include "crunch/solve/team_cholesky.hpp"
#include "crunch/team/detail/reduction.hpp"

#ifndef KOKKOS_ENABLE_CUDA
#include "crunch/blas/cpu/gram.hpp"
#endif

namespace crunch {

/// One matrix and its factors. `work` has `plan.work_bytes` of global memory.
template <class T>
struct QrItem {
  const T* a;
  T* q;
  T* r;
  std::byte* work;
};

/// For the lanes of a whole team, and parts of `plan.tile_rows` rows.
struct QrWalks {
  MatrixWalk a;
  MatrixWalk q;
  MatrixWalk r;
};

namespace detail {

template <class T>
class QrTeam {
 public:
  using R = Real<T>;

  /// `scaling` alone brings columns into range whose squares overflow or underflow.
  enum class Round { scaling, shifted, last };

  /// The factor of one round, with the norms of the columns, and a sum with a term for each row.
  struct Factor {
    Packed<T> l;
    T* norms;
    Reduction<R, InOrder> distance;
  };

  CRUNCH_INLINE QrTeam(const Lanes& lanes, const QrPlan& plan, const QrWalks& walks, const QrItem<T>& item,
                       Scratch scratch)
      : lanes_(lanes), plan_(plan), walks_(walks), item_(item), scratch_(scratch), n_(plan.columns) {}

  template <class Micro>
  CRUNCH_INLINE void sum_gram(bool first_round) const {
    const MatrixWalk& walk = first_round ? walks_.a : walks_.q;
    CRUNCH_ROLLED
    for (Index number = 0; number < plan_.blocks; ++number) {
      const Index first = number * plan_.block_rows;
      const auto add = [&](int i, int j, const Wide<T>& sum) CRUNCH_INLINED {
        const Wide<T> total = add_block(&gram(i, j), number, plan_.blocks, sum);
        if (number + 1 == plan_.blocks) gram(i, j) = total;
      };
      const auto block = walk.view((first_round ? item_.a : item_.q) + first * walk.stride(0));
      const int rows = static_cast<int>(std::min<Index>(plan_.block_rows, plan_.rows - first));
      CRUNCH_ROLLED
      for (int pair = 0; pair < triangle_size(plan_.gram.tiles); ++pair) {
        team_gram<Micro>(lanes_.opaque(), plan_.gram, {rows, n_, triangle_place(pair)}, block, add, scratch_);
      }
    }
  }

  /// The rest of a round. Returns what kind it was.
  template <bool InScratch>
  [[nodiscard]] CRUNCH_INLINE Round factor_and_divide(bool first_round) const {
    T* const data = InScratch ? scratch_[Slot<T>{}] : reinterpret_cast<T*>(&gram(n_, 0));
    T* const norms = data + triangle_size(n_);
    const Factor factor{{data}, norms, {reinterpret_cast<R*>(norms + n_), {n_}}};
    const Round round = factor_gram(factor);
    update_r(factor.l, first_round);
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n_, [&](int i) CRUNCH_INLINED {
        factor.l(i, i) = scalar_cast<T>(1 / real_part(factor.l(i, i)));
      });
    });
    if constexpr (InScratch) {
      divide_tiles(factor.l, first_round, {data + plan_.factor_elements, n_ | 1});
    } else {
      divide_in_memory(factor.l, first_round);
    }
    return round;
  }

  CRUNCH_INLINE void fail() const {
    const auto nan = [](int /*row*/, int /*column*/) CRUNCH_INLINED { return not_a_number<T>(); };
    lanes_.barrier();
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      walks_.r.store(lane, {n_, n_}, item_.r, nan);
      for (Index row = 0; row < plan_.rows; ++row)
        walks_.q.store(lane, {1, n_}, item_.q + row * walks_.q.stride(0), nan);
    });
  }

 private:
  /// The open nodes of an element's sum, and in the end the element.
  [[nodiscard]] CRUNCH_INLINE Wide<T>& gram(int i, int j) const {
    return reinterpret_cast<Wide<T>*>(item_.work)[(triangle_size(i) + j) * plan_.sum_room];
  }

  /// Sets the norms, with a stand-in for those out of range, and returns whether all are in range.
  [[nodiscard]] CRUNCH_INLINE bool take_norms(const Factor& factor) const {
    constexpr double bound = sizeof(R) == 4 ? 0x1p100 : 0x1p900;
    constexpr double stand_in = sizeof(R) == 4 ? 0x1p80 : 0x1p640;
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n_, [&](int i) CRUNCH_INLINED {
        const double square = real_part(gram(i, i));
        const bool in_range = square > 1 / bound && square < bound;
        factor.norms[i] =
            scalar_cast<T>(in_range ? std::sqrt(square) : (square < 1 ? 1 / stand_in : stand_in));
        factor.distance.give(i, in_range ? 0 : 1);
      });
    });
    const bool all_in_range = factor.distance.total() == 0;
    lanes_.barrier();
    return all_in_range;
  }

  /// Loads the Gram matrix of the normalised columns, or else the identity. Returns the square of the
  /// Frobenius distance between the two.
  CRUNCH_INLINE R load_gram(const Factor& factor, bool in_range) const {
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n_, [&](int i) CRUNCH_INLINED {
        const double norm = real_part(factor.norms[i]);
        R distance = 0;
        for (int j = 0; j <= i; ++j) {
          const T cosine = scalar_cast<T>(gram(i, j) * (1 / (norm * real_part(factor.norms[j]))));
          factor.l(i, j) = in_range ? cosine : scalar_cast<T>(i == j ? 1.0 : 0.0);
          if (j < i) distance += 2 * real_part(cosine * conj(cosine));
        }
        factor.distance.give(i, distance);
      });
    });
    const R distance = factor.distance.total();
    lanes_.barrier();
    return distance;
  }

  /// Leaves the Cholesky factor of the Gram matrix, shifted as far as it needs.
  [[nodiscard]] CRUNCH_INLINE Round factor_gram(const Factor& factor) const {
    const CrewLanes team(lanes_, plan_.lanes);
    const bool in_range = take_norms(factor);
    Round round = Round::scaling;
    CRUNCH_ROLLED
    for (R shift = 8 * n_ * std::numeric_limits<R>::epsilon();; shift *= 16) {
      const R distance = load_gram(factor, in_range);
      if (in_range) round = distance < R{0.25} ? Round::last : Round::shifted;
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, round == Round::shifted ? n_ : 0, [&](int i) CRUNCH_INLINED {
          factor.l(i, i) = factor.l(i, i) + scalar_cast<T>(shift);
        });
      });
      team_cholesky<on_gpu ? 1 : 8>(team, n_, [&](int /*crew*/) CRUNCH_INLINED { return factor.l; });
      // Without rounding no pivot is below the shift. One far below it would blow Q up, and the residual too.
      bool sound = true;
      for (int i = 0; round == Round::shifted && i < n_; ++i)
        sound = sound && real_part(factor.l(i, i)) > shift / 4;
      lanes_.barrier();
      if (sound || shift > 1) break;
    }
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n_, [&](int i) CRUNCH_INLINED {
        factor.l(i, i) = scalar_cast<T>(std::sqrt(real_part(factor.l(i, i))));
        for (int j = 0; j <= i; ++j) factor.l(i, j) = factor.l(i, j) * real_part(factor.norms[i]);
      });
    });
    return round;
  }

  /// R becomes Lᴴ R. A lane goes down a column, and reads no row that it has written.
  CRUNCH_INLINE void update_r(const Packed<T>& l, bool first_round) const {
    const StridedView<T, 2> r = walks_.r.view(item_.r);
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (first_round) {
        walks_.r.store(lane, {n_, n_}, item_.r, [&](int i, int j) CRUNCH_INLINED {
          return i < j ? conj(l(j, i)) : (i == j ? l(i, i) : T{});
        });
        return;
      }
      for_each_index(lane, n_, [&](int j) CRUNCH_INLINED {
        for (int i = 0; i <= j; ++i) {
          T sum{};
          for (int k = i; k <= j; ++k) sum = mul_add(conj(l(k, i)), r.get({k, j}), sum);
          r.set({i, j}, sum);
        }
      });
    });
  }

  /// Finds `Width` elements of a row of Q from `first` on, with one read of those before them.
  template <int Width, class From, class To>
  CRUNCH_INLINE static void divide_columns(const Packed<T>& l, int first, const From& from, const To& to) {
    T values[Width];
    CRUNCH_UNROLL
    for (int w = 0; w < Width; ++w) values[w] = from(first + w);
    for (int k = 0; k < first; ++k) {
      const T known = to(k);
      CRUNCH_UNROLL
      for (int w = 0; w < Width; ++w) values[w] = mul_sub(known, conj(l(first + w, k)), values[w]);
    }
    CRUNCH_UNROLL
    for (int w = 0; w < Width; ++w) {
      CRUNCH_UNROLL
      for (int k = 0; k < w; ++k) values[w] = mul_sub(values[k], conj(l(first + w, first + k)), values[w]);
      values[w] = values[w] * real_part(l(first + w, first + w));
    }
    CRUNCH_UNROLL
    for (int w = 0; w < Width; ++w) to(first + w) = values[w];
  }

  /// Solves `to Lᴴ = from` for one row. L's diagonal holds reciprocals.
  template <class From, class To>
  CRUNCH_INLINE void divide_row(const Packed<T>& l, const From& from, const To& to) const {
    constexpr int width = 4;
    const int odd = n_ % width;
    if (odd > 0)
      with_constant<1, width>(
          odd, [&]<int Width>(Constant<Width>) CRUNCH_INLINED { divide_columns<Width>(l, 0, from, to); });
    CRUNCH_ROLLED
    for (int first = odd; first < n_; first += width) divide_columns<width>(l, first, from, to);
  }

  CRUNCH_INLINE void divide_tiles(const Packed<T>& l, bool first_round, const ByRows<T>& tile) const {
    const MatrixWalk& walk = first_round ? walks_.a : walks_.q;
    if constexpr (!on_gpu) {
      if (plan_.gram.micro == MicroKernel::cpu) {
        return cpu_divide(l, plan_.rows, n_, walk.view<const T>(first_round ? item_.a : item_.q),
                          walks_.q.view(item_.q), tile.data);
      }
    }
    CRUNCH_ROLLED
    for (Index first = 0; first < plan_.rows; first += plan_.tile_rows) {
      const Point<2> size{static_cast<int>(std::min<Index>(plan_.tile_rows, plan_.rows - first)), n_};
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        walk.fetch(lane, size, (first_round ? item_.a : item_.q) + first * walk.stride(0), tile);
        await_copies();
      });
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, size[0], [&](int i) CRUNCH_INLINED {
          const auto row = [&](int j) CRUNCH_INLINED -> T& { return tile(i, j); };
          divide_row(l, row, row);
        });
      });
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        walks_.q.store(lane, size, item_.q + first * walks_.q.stride(0), tile);
      });
    }
  }

  CRUNCH_INLINE void divide_in_memory(const Packed<T>& l, bool first_round) const {
    const MatrixWalk& walk = first_round ? walks_.a : walks_.q;
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      for (Index i = lane.rank; i < plan_.rows; i += lane.count) {
        const T* const from = (first_round ? item_.a : item_.q) + i * walk.stride(0);
        T* const to = item_.q + i * walks_.q.stride(0);
        divide_row(
            l, [&](int j) CRUNCH_INLINED { return from[j * walk.stride(1)]; },
            [&](int j) CRUNCH_INLINED -> T& { return to[j * walks_.q.stride(1)]; });
      }
    });
  }

  const Lanes& lanes_;
  const QrPlan& plan_;
  const QrWalks& walks_;
  QrItem<T> item_;
  Scratch scratch_;
  int n_;
};

}  // namespace detail

/// Writes Q and R of one matrix, or NaN if its columns don't become orthogonal in a few rounds. `Micro` is as
/// for `team_gram`. All `plan.lanes` lanes must call it, with `plan.scratch_bytes` of scratch.
template <class Micro, class T>
CRUNCH_INLINE Outcome team_qr(const Lanes& lanes, const QrPlan& plan, const QrWalks& walks,
                              const QrItem<T>& item, Scratch scratch) {
  using Team = detail::QrTeam<T>;
  constexpr int max_rounds = 10;
  const Team team(lanes, plan, walks, item, scratch);
  Outcome outcome = Outcome::failed;
  CRUNCH_ROLLED
  for (int round = 0; round < max_rounds; ++round) {
    team.template sum_gram<Micro>(round == 0);
    const auto kind = plan.tile_rows > 0 ? team.template factor_and_divide<true>(round == 0)
                                         : team.template factor_and_divide<false>(round == 0);
    if (kind != Team::Round::last) continue;
    outcome = Outcome::done;
    for (int i = 0; i < plan.columns; ++i) {
      const Real<T> length = real_part(walks.r.view(item.r).get({i, i}));
      if (!(length > 0 && is_finite(length))) outcome = Outcome::failed;
    }
    break;
  }
  if (outcome == Outcome::failed) team.fail();
  return outcome;
}

}  // namespace crunch
