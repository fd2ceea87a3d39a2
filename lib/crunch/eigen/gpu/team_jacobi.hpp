#pragma once

// Jacobi's method for a Hermitian matrix in scratch, by a team. A step rotates all h pairs of columns at
// once: column k with column k + h. All but the first then move on by one place in a circle, so that each
// meets each in a sweep, and ends where it began (Brent and Luk, "The solution of singular-value and
// symmetric eigenvalue problems on multiprocessor arrays", 1985). For h = 4:
//
//     0   1 > 2 > 3
//       /         v
//     4 < 5 < 6 < 7
//
// A lane owns the *cell* where a pair of rows meets a pair of columns, so it reads and writes the same places
// in every step. Only the cells on and above the diagonal are kept up.

#include "crunch/eigen/gpu/team_square.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/instructions/normal_inverse_root.hpp"

namespace crunch::eigen {

/// Questions that any lane of a team may answer with yes. Between two of them lies another barrier.
class Poll {
 public:
  /// `word` is in scratch, and begins as zero.
  CRUNCH_INLINE explicit Poll(std::uint32_t* word) : word_(word) {}

  template <class Says>
  [[nodiscard]] CRUNCH_INLINE bool any(const Lanes& lanes, const Says& says) {
    ++number_;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (says(lane)) atomic_max(word_, number_);
    });
    return *word_ == number_;
  }

 private:
  std::uint32_t* word_;
  std::uint32_t number_ = 0;
};

/// The matrix `[[c, s], [-conj(s), c]]`.
template <class T>
struct alignas(std::min<int>(2 * sizeof(T), 16)) PlaneRotation {
  using R = Real<T>;

  T s;
  R c;

  /// The smaller one that makes `[[p, beside], [conj(beside), q]]` diagonal.
  [[nodiscard]] CRUNCH_INLINE static PlaneRotation of(R p, R q, const T& beside) {
    const R gap = q - p;
    const R scale = normal_inverse_root(mul_add(gap, gap, 4 * add_square(beside)));
    const R square = mul_add(abs(gap) / 2, scale, R{0.5});
    const R secant = normal_inverse_root(square);
    return {beside * std::copysign(scale, gap) * secant, square * secant};
  }

  /// `(x, y)` times this.
  CRUNCH_INLINE void apply(T& x, T& y) const {
    const T first = mul_sub(conj(s), y, x * c);
    y = mul_add(s, x, y * c);
    x = first;
  }
};

/// The team has a lane for each cell.
template <class T, template <class> class Matrix>
class Jacobi {
 public:
  using R = Real<T>;

  /// An element is neglected up to `tolerance` times the geometric mean of its two on the diagonal.
  /// `rotations` is room in scratch for one of each pair.
  CRUNCH_INLINE Jacobi(const Matrix<T>& g, const Matrix<T>& j, R tolerance, PlaneRotation<T>* rotations)
      : g_(g), j_(j), pairs_(g.side / 2), tolerance_(tolerance), rotations_(rotations) {}

  /// Leaves the eigenvalues on the diagonal of `g`, and multiplies `j` by the vectors. Returns whether it
  /// converged.
  [[nodiscard]] CRUNCH_INLINE bool diagonalise(const Lanes& lanes, Poll& poll) const {
    constexpr int most_sweeps = 20;
    Private<Seat> seats;
    lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED { seats[lane] = seat_of(lane); });
    CRUNCH_ROLLED
    for (int sweeps = 0; sweeps < most_sweeps; ++sweeps) {
      if (!poll.any(lanes, [&](const Worker& lane) CRUNCH_INLINED { return has_large(seats[lane].of_g); }))
        return true;
      sweep(lanes, seats);
    }
    return false;
  }

 private:
  /// The numbers of its two pairs. `down` is negative for a lane that has none.
  struct Cell {
    int down;
    int across;
  };

  struct Seat {
    Cell of_g;
    Cell of_j;
    /// Where its elements go. The complement of a place in g stands for the conjugate there.
    int to_g[4];
    int to_j[2];
  };

  [[nodiscard]] CRUNCH_INLINE int next(int column) const {
    if (column == 0 || pairs_ == 1) return column;
    if (column < pairs_) return column + 1 < pairs_ ? column + 1 : g_.side - 1;
    return column == pairs_ ? 1 : column - 1;
  }

  /// The last lanes own the cells, so that the first are free to make the rotations.
  [[nodiscard]] CRUNCH_INLINE Seat seat_of(const Worker& lane) const {
    const int number = lane.count - 1 - lane.rank;
    Seat seat{{}, {number / pairs_, number % pairs_}, {}, {}};
    // The triangle is folded into half the lanes: those below the diagonal take the cells of the late rows.
    Cell& cell = seat.of_g = seat.of_j;
    const bool is_below = cell.across < cell.down;
    if (is_below) cell = Cell{pairs_ - cell.down, pairs_ - cell.down + cell.across};
    if (2 * seat.of_j.down + (is_below ? 1 : 0) > pairs_) cell.down = -1;
    if (seat.of_j.down >= pairs_) seat.of_j.down = -1;
    const auto rank = [&](int i) CRUNCH_INLINED { return i < pairs_ ? 2 * i : 2 * (i - pairs_) + 1; };
    CRUNCH_UNROLL
    for (int e = 0; e < 4; ++e) {
      const int i = next(cell.down + e / 2 * pairs_);
      const int k = next(cell.across + e % 2 * pairs_);
      seat.to_g[e] = rank(i) <= rank(k) ? g_.place(i, k) : ~g_.place(k, i);
      if (e < 2) seat.to_j[e] = j_.place(seat.of_j.down, next(seat.of_j.across + e * pairs_));
    }
    return seat;
  }

  [[nodiscard]] CRUNCH_INLINE bool is_large(int p, int q) const {
    const R bound = abs(real_part(g_(p, p)) * real_part(g_(q, q))) * (tolerance_ * tolerance_);
    return add_square(g_(p, q)) > bound + least_square<R>();
  }

  [[nodiscard]] CRUNCH_INLINE bool has_large(Cell cell) const {
    if (cell.down < 0) return false;
    bool found = false;
    CRUNCH_UNROLL
    for (int e = 0; e < 4; ++e) {
      const bool counts = cell.down < cell.across || e == 1;
      found |= is_large(cell.down + e / 2 * pairs_, cell.across + e % 2 * pairs_) && counts;
    }
    return found;
  }

  CRUNCH_INLINE void load(const Matrix<T>& from, Cell cell, T (&x)[4]) const {
    CRUNCH_UNROLL
    for (int e = 0; e < 4; ++e) x[e] = from(cell.down + e / 2 * pairs_, cell.across + e % 2 * pairs_);
  }

  /// A matrix is read in one phase and written in the other: g while j is not, and the reverse.
  CRUNCH_INLINE void sweep(const Lanes& lanes, Private<Seat>& seats) const {
    Private<T[4]> held;
    CRUNCH_ROLLED
    for (int step = 0;; ++step) {
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        const Seat& seat = seats[lane];
        if (const int p = lane.rank, q = p + pairs_; p < pairs_) {
          const auto rotation = PlaneRotation<T>::of(real_part(g_(p, p)), real_part(g_(q, q)), g_(p, q));
          rotations_[p] = is_large(p, q) ? rotation : PlaneRotation<T>{T{}, 1};
        }
        if (step > 0 && seat.of_j.down >= 0) {
          CRUNCH_UNROLL
          for (int e = 0; e < 4; ++e) j_.data[seat.to_j[e % 2] + j_.place(e / 2 * pairs_, 0)] = held[lane][e];
        }
        if (seat.of_g.down >= 0) load(g_, seat.of_g, held[lane]);
      });
      if (step == g_.side - 1) return;
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        const Seat& seat = seats[lane];
        T(&x)[4] = held[lane];
        if (seat.of_g.down >= 0) turn_both_sides(seat, x);
        if (seat.of_j.down < 0) return;
        const PlaneRotation<T> right = rotations_[seat.of_j.across];
        load(j_, seat.of_j, x);
        right.apply(x[0], x[1]), right.apply(x[2], x[3]);
      });
    }
  }

  CRUNCH_INLINE void turn_both_sides(const Seat& seat, T (&x)[4]) const {
    const bool is_on_diagonal = seat.of_g.down == seat.of_g.across;
    const PlaneRotation<T> right = rotations_[seat.of_g.across];
    PlaneRotation<T> left = rotations_[seat.of_g.down];
    left.s = conj(left.s);
    if (is_on_diagonal) x[2] = conj(x[1]);
    right.apply(x[0], x[1]), right.apply(x[2], x[3]);
    left.apply(x[0], x[2]), left.apply(x[1], x[3]);
    if (is_on_diagonal) x[1] = x[2] = T{};
    CRUNCH_UNROLL
    for (int e = 0; e < 4; ++e) {
      const int to = seat.to_g[e];
      g_.data[to < 0 ? ~to : to] = to < 0 ? conj(x[e]) : x[e];
    }
  }

  Matrix<T> g_;
  Matrix<T> j_;
  int pairs_;
  R tolerance_;
  PlaneRotation<T>* rotations_;
};

}  // namespace crunch::eigen
