#pragma once

#include <string>
#include <vector>

#include "crunch/fft/detail/plans/radices.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// Of the first pass of a four-step transform.
inline constexpr int max_column_length = 2048;

enum class FftMethod {
  /// One kernel, with a compile-time plan.
  fixed,
  /// One kernel, with run-time radices.
  mixed,
  /// One kernel: two convolutions of the length of `parts[0]`.
  bluestein,
  /// `parts[0]` down the columns of the line seen as a matrix, then `parts[1]` along its rows. It is one
  /// kernel if the line is contiguous and fits scratch.
  four_step,
  /// `radices[0]` convolutions by `parts[0]`, through global memory.
  long_bluestein,
  /// One kernel of a CPU, with successive points of a line in each SIMD pack.
  cpu_long_line,
};

/// How to transform complex lines of one length. It fixes the order of arithmetic, and depends on neither
/// the batch nor the strides.
struct FftPlan {
  FftMethod method = FftMethod::mixed;
  Index length = 1;
  Radices radices{};
  std::vector<FftPlan> parts{};

  /// The points of work space for each line.
  [[nodiscard]] Index work_points() const;
  /// A bound on the points in the tables, while they are built.
  [[nodiscard]] Index table_points() const;
  [[nodiscard]] std::string describe() const;
};

/// `point_bytes` is the size of a complex value. A LineTransform can also run the plans for
/// `machine.with_large_scratch()`.
[[nodiscard]] FftPlan plan_fft(Index length, int point_bytes, const Machine& machine);

}  // namespace crunch
