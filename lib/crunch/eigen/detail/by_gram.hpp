#pragma once

// The SVD of a tall matrix with few columns, by one team. It is Hestenes's one-sided method, with all
// rotations of a *round* joined into one product:
//
//     G = BᴴB        on tensor cores, in double; B begins as A
//     G = J Λ Jᴴ     by Jacobi's method in scratch, whose first sweeps are in single precision
//     B = B J        on tensor cores, and V = V J
//
// J is unitary, so A = B Vᴴ holds to rounding however little G knows of the small singular values. It only
// takes further rounds until B's columns are orthogonal. The new column k is a sum of old ones, and its
// *inflation* is the sum of their squared lengths over its own: Σ |J(i, k)|² G(i, i) / Λ(k). G's rounding
// errors reach UᴴU multiplied by that, so a round is the last if no inflation is large. In single precision
// one round does for a condition number of up to 2000. A further round gains about eight digits.
//
// Exactly dependent columns would never become orthogonal: in a matrix of ones, even the rounding errors are
// the same in each row. So a column that has cancelled gets pseudo-random errors too, of a rounding's size.

#include <string>

#include "crunch/eigen/detail/runner.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::eigen {

template <class T>
struct SvdTask;

struct GramSvdPlan {
  static constexpr int most_columns = 32;
  /// A lane for each 2 by 2 elements of G. A further warp for the rotations would leave too few registers.
  static constexpr int most_lanes = most_columns * most_columns / 4;

  int rows = 0;
  int columns = 0;
  bool has_vectors = true;
  int lanes = 0;
  /// The columns, and the lanes that share one.
  Divisor across{};
  Divisor down{};

  /// For a matrix with no more columns than rows, if this method suits it.
  [[nodiscard]] static std::optional<GramSvdPlan> of(Index rows, Index columns, bool has_vectors,
                                                     const Machine& machine);

  /// B's columns are filled up to whole runs of 8 packets, in any type.
  [[nodiscard]] CRUNCH_INLINE int padded_rows() const { return round_up(rows, 32); }

  /// Of columns. An odd one has a partner of zeros.
  [[nodiscard]] CRUNCH_INLINE int pairs() const { return ceil_div(columns, 2); }
};

/// `work` holds B for each item.
template <class T>
CRUNCH_GPU_CODE void decompose_by_gram(const ExecutionSpace& space, const GramSvdPlan& plan,
                                       const SvdTask<T>& task, const Batch<operand_count>& batch, T* work,
                                       LaneOrder order);

/// It is called as a `Runner` is.
template <class T>
class SvdByGram {
 public:
  SvdByGram(const GramSvdPlan& plan, const Machine& machine) : plan_(plan), order_(machine.lane_order) {}

  [[nodiscard]] Index bytes(Index items) const { return elements(items) * Index{sizeof(T)}; }
  void reserve(const ExecutionSpace& space, Index items);

  void run(const ExecutionSpace& space, const SvdTask<T>& task, const Shape& batch,
           const std::array<Shape, operand_count>& strides) const;

  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] Index elements(Index items) const { return items * plan_.padded_rows() * plan_.columns; }

  GramSvdPlan plan_;
  LaneOrder order_;
  Buffer<T> work_;
};

}  // namespace crunch::eigen
