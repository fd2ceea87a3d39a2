#pragma once

// Cholesky QR: R is the Cholesky factor of G = AᴴA, and Q = A R⁻¹. All of it is computed in double, and
// nearly all on tensor cores.
//
// Scale A's columns to length one. The diagonal of G⁻¹ then has each column's *inflation*: 1 if it is
// orthogonal to the others, and 1 / sin² of its angle to their span in general. Rounding errors reach QᴴQ
// multiplied by the mean inflation, which R⁻¹ gives at no cost. So each matrix gets a verdict of its own:
//
//     mean inflation    single precision     double precision
//     up to 1.5         one round            one round
//     up to 2²²         one round            two rounds
//     up to 2³²         refused              two rounds
//
// The second round factors the *rough* Q of the first (Yamamoto, Nakatsukasa, Yanagisawa and Fukaya,
// "Roundoff error analysis of the CholeskyQR2 algorithm", 2015). A product with R⁻¹ leaves a residual A - Q R
// that grows with the inflation, so the rough Q gets one step of iterative refinement before that.

#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::tall {

/// Only `refused` is zero.
enum Verdict : std::uint8_t { refused, after_one_round, is_rough, after_two_rounds };

struct GramQrPlan {
  static constexpr int panel = 16;

  int rows = 0;
  int columns = 0;
  /// The columns in whole panels, which is the side of each square in the work space.
  int padded = 0;
  /// G is the sum of so many parts, each over so many rows.
  int parts = 0;
  int part_rows = 0;
  bool may_repeat = false;
  /// Otherwise R's diagonal is positive.
  bool has_lapack_signs = true;

  [[nodiscard]] CRUNCH_INLINE Index square() const { return Index{padded} * padded; }

  /// Of one matrix, in double precision: the signs, R⁻¹, each round's R, the parts of G and the rough Q.
  [[nodiscard]] CRUNCH_INLINE Index work_elements() const {
    return padded + (2 + parts) * square() + (may_repeat ? square() + Index{rows} * padded : 0);
  }
};

template <class T>
struct Plane {
  T* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 1;

  CRUNCH_INLINE T& operator()(int i, int j) const { return data[i * row_stride + j * column_stride]; }
  [[nodiscard]] CRUNCH_INLINE Plane from(Index offset) const {
    return {data + offset, row_stride, column_stride};
  }
};

/// The arrays of one matrix. `a` is only read.
template <class T>
struct GramQrItem {
  Plane<T> a;
  Plane<T> q;
  Plane<T> r;
  std::uint8_t* verdict;
  Wide<T>* work;
};

template <class T>
struct GramQrBatch {
  enum Operand { matrix, orthogonal, triangular, number, operand_count };

  GramQrPlan plan;
  GramQrItem<T> first;
  Batch<operand_count> batch;

  [[nodiscard]] CRUNCH_INLINE GramQrItem<T> item(int place) const {
    const Offsets<operand_count> at = batch(place);
    return {first.a.from(at[matrix]), first.q.from(at[orthogonal]), first.r.from(at[triangular]),
            first.verdict + at[number], first.work + at[number] * plan.work_elements()};
  }
};

/// Queues the verdicts, and Q and R of the matrices that aren't refused.
template <class T>
CRUNCH_GPU_CODE void factor_by_gram(const ExecutionSpace& space, const Machine& machine,
                                    const GramQrBatch<T>& matrices);

}  // namespace crunch::tall
