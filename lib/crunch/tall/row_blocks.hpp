#pragma once

// A tall matrix is factored through a tree (Demmel, Grigori, Hoemmen and Langou, "Communication-optimal
// parallel and sequential QR and LU factorizations", 2012). Each block of its rows is reduced to a triangle.
// The stacked triangles are a shorter matrix with the same R, and so on until one block is left: the root.
//
// The first n rows of n columns are the *head*, which passes every level unchanged. Householder's QR takes
// its pivots from those rows, and sees the others only through their inner products. So the root makes the
// same choices as LAPACK would for the whole matrix: the same signs, also for a pivot that is exactly zero.
//
//     2000 x 3, in blocks of 512:   3 + 512 + 512 + 512 + 461 rows  ->  15 x 3, the root

#include <algorithm>

#include "crunch/core/type.hpp"

namespace crunch {

/// How one level cuts the rows of a matrix with no more columns than rows.
struct RowBlocks {
  /// The most columns that our own kernels take in a tree, and the most rows of their blocks.
  static constexpr Index most_own_columns = 256;
  static constexpr Index gpu_height = 512;
  static constexpr Index cpu_height = 1024;

  Index rows = 0;
  Index columns = 0;
  /// Of a whole block. The last one counts as filled up with zeros.
  Index height = 0;
  /// Whether the blocks go to cuSOLVER or LAPACK.
  bool is_for_vendor = false;

  [[nodiscard]] static RowBlocks of(Index rows, Index columns, bool is_cpu);

  [[nodiscard]] CRUNCH_INLINE bool is_root() const { return height == rows; }

  /// The rows that a whole first block would have before the matrix begins.
  [[nodiscard]] CRUNCH_INLINE Index lead() const { return is_root() ? 0 : height - columns; }

  [[nodiscard]] CRUNCH_INLINE Index first_row(Index block) const {
    return std::min(std::max<Index>(block * height - lead(), 0), rows);
  }
  [[nodiscard]] Index block_of(Index row) const { return is_root() ? 0 : (row + lead()) / height; }
  [[nodiscard]] Index count() const { return block_of(rows - 1) + 1; }
  [[nodiscard]] Index stacked_rows() const { return count() * columns; }

  /// The elements that hold one reflector. It is whole packets of 16 bytes in every type.
  [[nodiscard]] CRUNCH_INLINE Index pitch() const { return round_up(height, 4); }
};

}  // namespace crunch
