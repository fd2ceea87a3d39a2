#pragma once

#include <cstring>

#include "crunch/solve/detail/factors.hpp"
#include "crunch/team/detail/reduction.hpp"

namespace crunch {

/// A crew's Reduction for the pivot: its lanes each bid a number, and after a barrier all can see the
/// highest.
class Bids {
 public:
  /// Of scratch for all `crews`.
  [[nodiscard]] CRUNCH_INLINE static int bytes(const Crews& crews) {
    return crews.count * InPackets::room<Bid>(crews.size.value()) * int{sizeof(Bid)};
  }

  CRUNCH_INLINE Bids(std::byte* scratch, int crew, const Worker& lane)
      : bids_(reinterpret_cast<Bid*>(scratch) + crew * InPackets::room<Bid>(lane.count), {lane.count}),
        rank_(lane.rank) {}

  /// Must come before the first bid.
  CRUNCH_INLINE void open() const {
    if (rank_ == 0) bids_.pad();
  }
  CRUNCH_INLINE void bid(std::uint32_t value) const { bids_.give(rank_, value); }
  [[nodiscard]] CRUNCH_INLINE std::uint32_t highest() const { return bids_.total(); }

 private:
  using Bid = std::uint32_t;

  Reduction<Bid, InPackets, Largest> bids_;
  int rank_;
};

namespace detail {

/// The last bits, as many as number `n` rows.
CRUNCH_INLINE std::uint32_t row_mask(int n) {
  std::uint32_t mask = 0;
  while (static_cast<int>(mask) < n) mask = 2 * mask + 1;
  return mask;
}

/// A pivot's bid: the leading bits of its magnitude, and then its row. NaN beats every number. The bits that
/// the row takes let a pivot win that is at most 3% short of the largest.
///
/// Floating-point numbers without a sign are ordered as their bits are. The last bits, all set, less the row
/// are the row's complement: so the first of equal rows wins, and `~bid & row_mask` gives it back.
template <class T>
CRUNCH_INLINE std::uint32_t pivot_bid(const T& value, int row, std::uint32_t row_mask) {
  const Real<T> size = magnitude(value);
  std::conditional_t<sizeof(size) == 4, std::uint32_t, std::uint64_t> bits = 0;
  memcpy(&bits, &size, sizeof(size));
  return (static_cast<std::uint32_t>(bits >> (8 * sizeof(size) - 32)) | row_mask) - row;
}

/// Subtracts `factor` times row `j` from row `i`, in the columns after `j` up to `end`.
template <int Depth, class Matrix, class T>
CRUNCH_INLINE void eliminate(const Matrix& a, int i, int j, int end, const T& factor) {
  // The compiler can't know that the rows differ, and would load nothing ahead of a store.
  int column = j + 1;
  CRUNCH_ROLLED
  for (; column + Depth <= end; column += Depth) {
    T values[Depth];
    CRUNCH_UNROLL
    for (int d = 0; d < Depth; ++d) values[d] = mul_sub(factor, a(j, column + d), a(i, column + d));
    CRUNCH_UNROLL
    for (int d = 0; d < Depth; ++d) a(i, column + d) = values[d];
  }
  CRUNCH_ROLLED
  for (; column < end; ++column) a(i, column) = mul_sub(factor, a(j, column), a(i, column));
}

}  // namespace detail

/// The columns of a matrix for `team_lu`. Those after the first `n` are right-hand sides up to `eliminated`,
/// and after that are only exchanged with their rows.
struct LuColumns {
  int n;
  int eliminated;
  int all;
};

/// Overwrites `matrix_of(crew)` with L and U, exchanging rows to pivot. `bids_of(crew, lane)` gives open
/// Bids. A lane has `Depth` elements of its row on their way at once. All lanes of the team must call it.
///
/// A matrix that is singular or not finite leaves a pivot that is zero or not finite. See `judge_lu_pivot`.
template <int Depth = 4, class MatrixOf, class BidsOf>
CRUNCH_INLINE void team_lu(const CrewLanes& crews, const LuColumns& columns, const MatrixOf& matrix_of,
                           const BidsOf& bids_of) {
  const int n = columns.n;
  const std::uint32_t row_mask = detail::row_mask(n);

  CRUNCH_ROLLED
  for (int j = -1; j + 1 < n; ++j) {
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto a = matrix_of(crew);
      std::uint32_t best = 0;
      for_each_row(lane, j + 1, n, [&](int i) CRUNCH_INLINED {
        if (j >= 0) {
          const auto factor = quotient(a(i, j), a(j, j));
          a(i, j) = factor;
          detail::eliminate<Depth>(a, i, j, columns.eliminated, factor);
        }
        best = std::max(best, detail::pivot_bid(a(i, j + 1), i, row_mask));
      });
      bids_of(crew, lane).bid(best);
    });
    if (j + 2 == n) break;
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      const auto a = matrix_of(crew);
      const int pivot = static_cast<int>(~bids_of(crew, lane).highest() & row_mask);
      for_each_index(lane, columns.all, [&](int column) CRUNCH_INLINED {
        const auto value = a(pivot, column);
        a(pivot, column) = a(j + 1, column);
        a(j + 1, column) = value;
      });
    });
  }
}

}  // namespace crunch
