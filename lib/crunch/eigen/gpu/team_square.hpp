#pragma once

// Matrices of up to order 32 in a team's scratch.

#include "crunch/eigen/detail/numbers.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::eigen {

/// By rows. Its side is even.
template <class W>
struct Square {
  W* data;
  int side;

  [[nodiscard]] CRUNCH_INLINE static constexpr int elements(int side) { return side * (side + 1); }
  [[nodiscard]] CRUNCH_INLINE int place(int i, int j) const { return i * (side + 1) + j; }
  CRUNCH_INLINE W& operator()(int i, int j) const { return data[place(i, j)]; }
  [[nodiscard]] CRUNCH_INLINE W at_or_zero(int i, int j) const {
    return max(i, j) < side ? (*this)(i, j) : W{};
  }
};

/// The same with the right half of the columns after the left one. The lanes of `Jacobi` then meet in no
/// bank.
template <class T>
struct SplitSquare {
  T* data;
  int side;

  [[nodiscard]] CRUNCH_INLINE int place(int i, int j) const {
    const int half = side / 2;
    return i * half + (j < half ? j : j - half + side * half);
  }
  CRUNCH_INLINE T& operator()(int i, int j) const { return data[place(i, j)]; }
};

/// Sets each element to `value(i, j)`, and waits.
template <class Matrix, class Value>
CRUNCH_INLINE void assign_square(const Lanes& lanes, const Matrix& to, const Value& value) {
  lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
    const int j = lane.rank % warp_lanes;
    CRUNCH_ROLLED
    for (int i = lane.rank / warp_lanes; i < to.side && j < to.side; i += lane.count / warp_lanes)
      to(i, j) = value(i, j);
  });
}

/// `factor * left * right + shift * I`, perhaps with the adjoint of `left`.
struct SquareProduct {
  bool is_adjoint = false;
  double factor = 1;
  double shift = 0;

  /// By tensor cores, in f64 or c128. It waits for the team.
  template <class W>
  CRUNCH_INLINE void operator()(const Lanes& lanes, const Square<W>& left, const Square<W>& right,
                                const Square<W>& to) const {
    for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int tile = warp.rank; tile < 8; tile += warp.count) {
        if (max(tile / 4 * 16, tile % 4 * 8) < to.side)
          store_tile(warp, left, right, to, tile / 4 * 16, tile % 4 * 8);
      }
    });
    lanes.barrier();
  }

  template <class W>
  CRUNCH_INLINE void store_tile(const Warp& warp, const Square<W>& left, const Square<W>& right,
                                const Square<W>& to, int top, int begin) const {
    const auto of_left = [&](int i, int k) CRUNCH_INLINED {
      return is_adjoint ? conj(left.at_or_zero(k, i)) : left.at_or_zero(i, k);
    };
    TensorProduct<W> sums;
    CRUNCH_ROLLED
    for (int k = 0; k < to.side; k += 4) {
      TensorFactor<W> parts[3];
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        parts[0].set(place, of_left(top + place.line, k + place.term));
        parts[1].set(place, of_left(top + 8 + place.line, k + place.term));
        parts[2].set(place, right.at_or_zero(k + place.term, begin + place.line));
      });
      sums.add(warp, parts[0], parts[1], parts[2]);
    }
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int e = 0; e < 4; ++e) {
        const int i = top + e / 2 * 8 + place.line;
        const int j = begin + 2 * place.term + e % 2;
        if (max(i, j) < to.side)
          to(i, j) = add_scaled(sums(place, e / 2, e % 2), factor, scalar_cast<W>(i == j ? shift : 0));
      }
    });
  }
};

}  // namespace crunch::eigen
