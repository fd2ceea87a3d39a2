#pragma once

// A long line on a CPU is folded into packs of W successive points, so that it alone is in the cache. With
// n = W M, point W m + l, bin k + M j, and w the n-th root of unity:
//
//     X[k + M j] = sum over l of  w_W^(l j) * w^(l k) * (sum over m of  w_M^(m k) x[W m + l])
//
// The inner sum transforms the packs. The outer one runs across a pack, so W packs are transposed for it.

#include "crunch/fft/cpu/passes.hpp"

namespace crunch::detail {

template <class R>
struct LongLinePlan {
  int packs;
  MixedPlan<R> mixed;
  /// w^(l k), as `[k][l]`.
  const Complex<R>* twiddles;
  /// The line, with room for one more pack.
  Slot<PackPoint<R>> points;
  int scratch_bytes;

  /// Transforms `points`, which it overwrites, and returns where in scratch the bins lie. They too have room
  /// for one more pack. `ahead` advances twice for each pack.
  [[nodiscard]] PackPoint<R>* transform(const Lanes& lanes, Scratch scratch, Lookahead& ahead) const;
};

/// Owns the tables of a LongLinePlan.
template <class R>
class LongLineTables {
 public:
  /// `length` has small factors alone, and is a multiple of the square of a pack's width.
  LongLineTables(const ExecutionSpace& space, Index length, const Machine& machine);

  [[nodiscard]] const LongLinePlan<R>& plan() const { return plan_; }

 private:
  Radices radices_;
  MixedTables<R> mixed_;
  Buffer<Complex<R>> twiddles_;
  LongLinePlan<R> plan_{};
};

}  // namespace crunch::detail
