#pragma once

#include <optional>
#include <string>

#include "crunch/core/type.hpp"
#include "crunch/team/crews.hpp"

namespace crunch {

/// How a batch of matrices with no more columns than rows is decomposed, and how one lies in its work space.
struct EigenPlan {
  enum class Method {
    /// A crew to each matrix, in scratch or in global memory.
    scratch,
    memory,
    /// A CPU takes as many matrices at once as a SIMD pack is wide.
    cpu,
    lapack
  };

  /// Of a matrix that is read or written: whether neighbouring lanes should go down a column.
  struct Traversal {
    bool a = false;
    bool left = false;
    bool right = false;
  };

  Method method = Method::scratch;
  int rows = 0;
  int n = 0;
  /// The columns of B in `team_lstsq`.
  int right_sides = 0;
  bool has_vectors = true;
  /// For `team_eigh`: a warp is spared to run each sweep while the others apply the one before.
  bool overlaps = false;
  /// The rows that work space holds at once. Only `team_lstsq` may have more.
  Divisor held_rows{};
  Divisor columns{};
  /// Between the columns of the matrix, and between those of the square ones beside it.
  int pitch = 0;
  int square_pitch = 0;
  /// The lanes that share a column.
  int width = 1;
  /// The work space of one item, in elements. The few vectors are always in scratch.
  int matrix_elements = 0;
  int vector_elements = 0;
  /// For LAPACK: all the work space of one thread.
  Index host_elements = 0;
  Crews crews{};
  Traversal down{};

  /// For a team whose work space has elements of this size.
  [[nodiscard]] int scratch_bytes(int element_bytes) const {
    return crews.count * crews.pitch * element_bytes;
  }
  [[nodiscard]] std::string describe() const;
};

/// The largest order, or shorter side, that a GPU takes. LAPACK takes larger ones, on the host.
inline constexpr Index largest_gpu_order = 512;

/// Of one matrix. LAPACK's work space for more would pass its 32-bit integers.
inline constexpr Index most_decomposed_elements = Index{1} << 28;

// These stay within `machine.scratch_bytes`.
[[nodiscard]] EigenPlan plan_eigh(Index n, bool has_vectors, Type type, const Machine& machine);
[[nodiscard]] EigenPlan plan_svd(Index rows, Index n, bool has_vectors, Type type, const Machine& machine);

/// For `team_lstsq`, if that suits the shape.
[[nodiscard]] std::optional<EigenPlan> plan_lstsq(Index rows, Index n, Index right_sides, Type type,
                                                  const Machine& machine);

}  // namespace crunch
