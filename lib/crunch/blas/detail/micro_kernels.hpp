#pragma once

// A micro-kernel adds the outer products of some rows of scratch to one block of a Gram matrix or a product.
// Its sums are `cells`: squares of `cell_side` reals, which `cell_place` locates in the pair of tiles.

#include "crunch/blas/detail/gram_plan.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/staging.hpp"

namespace crunch {

/// What a worker needs to know of its block.
template <class R>
struct BlockWork {
  /// The two tiles, in one chunk of `rows` rows.
  const R* left;
  const R* right;
  int pitch;
  int rows;
  /// This worker's turn among those that share the block.
  int split;
  int splits;
};

/// A block's place among the `row_side` by `side` blocks of a pair of tiles, which are `widths` reals wide.
struct BlockPlace {
  int row;
  int column;
  int side;
  Point<2> widths;
  /// Both tiles are the same, and the block lies on their diagonal.
  bool diagonal;
  int row_side = side;
};

/// The portable one: a lane owns `Packets` by `Packets` cells. Its packets lie `side` apart, so that
/// neighbouring lanes read neighbouring packets.
template <class R, int Packets>
struct LaneMicro {
  static constexpr int lanes = 1;
  static constexpr int cell_side = Packet<R>::size;
  static constexpr int cells = Packets * Packets;
  static constexpr int registers = micro_registers(Packets == 1 ? MicroKernel::narrow : MicroKernel::wide);
  using Sums = R[cells][cell_side][cell_side];

  CRUNCH_INLINE static Point<2> cell_place(const BlockPlace& block, int /*lane*/, int cell) {
    return {block.row + cell / Packets * block.row_side, block.column + cell % Packets * block.side};
  }

  CRUNCH_INLINE static void add(const BlockWork<R>& work, const BlockPlace& block, int /*lane*/, Sums& sums) {
    const int pitch = work.pitch / cell_side;
    const Packet<R>* left = reinterpret_cast<const Packet<R>*>(work.left) + work.split * pitch + block.row;
    const Packet<R>* right =
        reinterpret_cast<const Packet<R>*>(work.right) + work.split * pitch + block.column;
    CRUNCH_UNROLL_BY(2)
    for (int k = work.split; k < work.rows; k += work.splits) {
      Packet<R> a[Packets];
      Packet<R> b[Packets];
      CRUNCH_UNROLL
      for (int p = 0; p < Packets; ++p) {
        a[p] = left[p * block.row_side];
        b[p] = right[p * block.side];
      }
      CRUNCH_UNROLL
      for (int cell = 0; cell < cells; ++cell) {
        CRUNCH_UNROLL
        for (int e = 0; e < cell_side * cell_side; ++e) {
          R& sum = sums[cell][e / cell_side][e % cell_side];
          sum =
              mul_add(a[cell / Packets].values[e / cell_side], b[cell % Packets].values[e % cell_side], sum);
        }
      }
      left += work.splits * pitch;
      right += work.splits * pitch;
    }
  }
};

/// A warp owns two by two squares of 16x16 doubles. In each square, lane 4g + t holds the cells (g, 2t)
/// and (g, 2t + 1): with even and odd columns fed to separate instructions, that is where `mma` leaves them,
/// and every operand is one packet.
struct MatrixMicro {
  static constexpr int lanes = 32;
  static constexpr int cell_side = 2;
  static constexpr int cells = 8;
  static constexpr int registers = micro_registers(MicroKernel::matrix);
  using Sums = double[cells][cell_side][cell_side];

  /// Counted in cells, a block is 16 wide and a square 8. Cell c lies in square c / 2, which is in row c / 4
  /// and column c / 2 % 2 of the block. There it is (g, 2t + c % 2), with g = lane / 4 and t = lane % 4.
  CRUNCH_INLINE static Point<2> cell_place(const BlockPlace& block, int lane, int cell) {
    return {16 * block.row + 8 * (cell / 4) + lane / 4,
            16 * block.column + 8 * (cell / 2 % 2) + 2 * (lane % 4) + cell % 2};
  }

  CRUNCH_INLINE static void add(const BlockWork<double>& work, const BlockPlace& block, int lane,
                                Sums& sums) {
    const bool two_rows = 32 * block.row + 16 < block.widths[0];
    const bool two_columns = 32 * block.column + 16 < block.widths[1];
    const bool wanted[] = {true, two_columns && !block.diagonal, two_rows, two_rows && two_columns};
    CRUNCH_UNROLL_BY(2)
    for (int k = 4 * work.split; k < work.rows; k += 4 * work.splits) {
      const double* const left = work.left + k * work.pitch + 32 * block.row;
      const double* const right = work.right + k * work.pitch + 32 * block.column;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
      const auto operand = [&](const double* square, bool exists) CRUNCH_INLINED {
        const auto* const row = reinterpret_cast<const Packet<double>*>(square + lane % 4 * work.pitch);
        return exists && k + lane % 4 < work.rows ? row[lane / 4] : Packet<double>{};
      };
      const Packet<double> a[] = {operand(left, true), operand(left + 16, two_rows)};
      const Packet<double> b[] = {operand(right, true), operand(right + 16, two_columns)};
#endif
      CRUNCH_UNROLL
      for (int square = 0; square < 4; ++square) {
        if (!wanted[square]) continue;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        multiply(a[square / 2], b[square % 2], sums[2 * square], sums[2 * square + 1]);
#else
        multiply(left + 16 * (square / 2) + 2 * (lane / 4), right + 16 * (square % 2) + 4 * (lane % 4),
                 work.pitch, std::min(4, work.rows - k), sums + 2 * square);
#endif
      }
    }
  }

 private:
  using Cell = double[cell_side][cell_side];

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  CRUNCH_INLINE static void multiply(const Packet<double>& a, const Packet<double>& b, Cell& first,
                                     Cell& second) {
    CRUNCH_UNROLL
    for (int j = 0; j < 2; ++j) {
#if __CUDA_ARCH__ >= 900
      asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
          "%3};"
          : "+d"(first[0][j]), "+d"(second[0][j]), "+d"(first[1][j]), "+d"(second[1][j])
          : "d"(a.values[0]), "d"(a.values[1]), "d"(b.values[j]));
#else
      CRUNCH_UNROLL
      for (int i = 0; i < 2; ++i) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(first[i][j]), "+d"(second[i][j])
            : "d"(a.values[i]), "d"(b.values[j]));
      }
#endif
    }
  }
#else
  /// The portable twin: each lane reads for itself what the instruction would hand it. Its two cells are two
  /// rows of four sums, so sum e has row e / 4 and column e % 4, which is column e % 2 of cell e % 4 / 2.
  CRUNCH_INLINE static void multiply(const double* a, const double* b, int pitch, int rows, Cell* pair) {
    for (int k = 0; k < rows; ++k) {
      CRUNCH_UNROLL
      for (int e = 0; e < 8; ++e) {
        double& sum = pair[e % 4 / 2][e / 4][e % 2];
        sum = mul_add(a[k * pitch + e / 4], b[k * pitch + e % 4], sum);
      }
    }
  }
#endif
};

}  // namespace crunch
