#pragma once

// The rounds of detail/by_gram.hpp.

#include "crunch/eigen/gpu/svd_scratch.hpp"
#include "crunch/eigen/gpu/team_tall.hpp"

namespace crunch::eigen {

/// From -1 to 1, and unrelated for different arguments.
CRUNCH_INLINE double pseudo_random(int row, int column, int round) {
  std::uint32_t bits = (row * 32U + column) * 16U + round;
  for (int turn = 0; turn < 3; ++turn) bits = (bits ^ bits >> 15) * 0x9E3779B1U + 1;
  return static_cast<std::int32_t>(bits) * 0x1p-31;
}

template <class T>
class Rounds {
 public:
  CRUNCH_INLINE Rounds(const Lanes& lanes, const GramSvdPlan& plan, const TallMatrix<T>& b,
                       const SvdScratch<Wide<T>>& room)
      : lanes_(lanes), rows_(plan.rows), b_(b), room_(room), poll_(room.poll()) {}

  /// Makes B's columns orthogonal, and leaves V in scratch. Returns whether it converged.
  [[nodiscard]] CRUNCH_INLINE bool orthogonalise() {
    constexpr int most_rounds = 16;
    CRUNCH_ROLLED
    for (int round = 0; round < most_rounds; ++round) {
      b_.gram(lanes_, room_.g());
      const bool is_diagonal = diagonalise(round == 0 && b_.columns > 10);
      const bool is_inflated = poll_.any(lanes_.opaque(), [&](const Worker& lane) CRUNCH_INLINED {
        return lane.rank < b_.columns && judge(lane.rank);
      });
      if constexpr (is_double) restore_unitarity(room_.g());
      if (round > 0) SquareProduct{}(lanes_, room_.v(), room_.j(), room_.spare());
      copy(round > 0 ? room_.spare() : room_.j(), room_.v());
      b_.multiply(lanes_, room_.j());
      if (is_diagonal && !is_inflated) return true;
      add_noise(round);
    }
    return false;
  }

 private:
  using W = Wide<T>;
  using Narrow = std::conditional_t<is_complex<T>, c64, f32>;
  static constexpr bool is_double = std::is_same_v<T, W>;

  template <class From, class To>
  CRUNCH_INLINE void copy(const From& from, const To& to) const {
    using Element = std::remove_pointer_t<decltype(to.data)>;
    assign_square(lanes_, to, [&](int i, int j) CRUNCH_INLINED { return scalar_cast<Element>(from(i, j)); });
  }

  template <class To>
  CRUNCH_INLINE void set_to_identity(const To& to) const {
    copy([](int i, int j) CRUNCH_INLINED { return i == j ? 1.0F : 0.0F; }, to);
  }

  [[nodiscard]] CRUNCH_INLINE bool diagonalise(bool begins_narrow) {
    lanes_.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank < b_.columns) room_.notes(lane.rank).square = real_part(room_.g()(lane.rank, lane.rank));
    });
    begins_narrow ? begin_in_single() : set_to_identity(room_.j());
    const Jacobi<W, Square> jacobi(room_.g(), room_.j(), is_double ? 0x1p-52 : 0x1p-26, room_.rotations());
    const bool has_converged = jacobi.diagonalise(lanes_, poll_);
    lanes_.barrier();
    return has_converged;
  }

  /// Sweeps in single precision move half the bytes, and leave one or two to those in double.
  CRUNCH_INLINE void begin_in_single() {
    const int side = room_.g().side;
    const SplitSquare<Narrow> g{reinterpret_cast<Narrow*>(room_.spare().data), side};
    const SplitSquare<Narrow> j{g.data + side * side, side};
    copy(room_.g(), g);
    set_to_identity(j);
    const Jacobi<Narrow, SplitSquare> jacobi(g, j, 0x1p-18F,
                                             reinterpret_cast<PlaneRotation<Narrow>*>(room_.rotations()));
    static_cast<void>(jacobi.diagonalise(lanes_, poll_));
    copy(j, room_.j());
    CRUNCH_ROLLED
    for (int turn = 0; turn < (is_double ? 2 : 1); ++turn) restore_unitarity(room_.v());
    SquareProduct{}(lanes_, room_.g(), room_.j(), room_.spare());
    SquareProduct{.is_adjoint = true}(lanes_, room_.j(), room_.spare(), room_.g());
  }

  /// Hundreds of rotations have rounded each column of J. A step of Newton and Schulz squares that error. It
  /// overwrites `unused`.
  CRUNCH_INLINE void restore_unitarity(const Square<W>& unused) const {
    SquareProduct{true, -0.5, 1.5}(lanes_, room_.j(), room_.j(), room_.spare());
    SquareProduct{}(lanes_, room_.j(), room_.spare(), unused);
    copy(unused, room_.j());
  }

  /// Sets the noise of the new column k. Returns whether it needs another round.
  [[nodiscard]] CRUNCH_INLINE bool judge(int k) const {
    constexpr double least = least_length<T> * least_length<T>;
    double terms = 0;
    CRUNCH_UNROLL_BY(4)
    for (int i = 0; i < b_.columns; ++i)
      terms = mul_add(add_square(room_.j()(i, k)), room_.notes(i).square, terms);
    const double square = real_part(room_.g()(k, k));
    const bool has_cancelled = square < max(terms * 0x1p-40, least / 256);
    room_.notes(k).noise = has_cancelled ? inverse_root(rows_ / max(terms * 0x1p-106, double{least})) : 0;
    return has_cancelled || terms > (is_double ? 3 : 0x1p22) * square;
  }

  CRUNCH_INLINE void add_noise(int round) const {
    b_.for_each_share(lanes_, true, [&](const auto& share) CRUNCH_INLINED {
      const double noise = room_.notes(share.column).noise;
      T* const column = b_.column(share.column);
      CRUNCH_ROLLED
      for (int i = share.first; noise > 0 && i < rows_; i += share.step)
        column[i] = column[i] + scalar_cast<T>(noise * pseudo_random(i, share.column, round));
    });
  }

  Lanes lanes_;
  int rows_;
  TallMatrix<T> b_;
  SvdScratch<W> room_;
  Poll poll_;
};

}  // namespace crunch::eigen
