#pragma once

#include <optional>
#include <string>

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::eigen {

/// How a GPU finds the eigenvalues of a matrix by divide and conquer, and where its work space lies. Three
/// kernels reduce it to a tridiagonal one, decompose that, and turn the vectors back.
struct HalvesPlan {
  int n = 0;
  Machine machine{};
  /// The lanes that share a row in the reduction, and each take every so many columns.
  int groups = 1;
  /// Whether the matrix stays in scratch meanwhile.
  bool in_scratch = true;

  /// Between the columns of the real matrices.
  [[nodiscard]] CRUNCH_INLINE int pitch() const { return round_up(n, 16); }

  /// Of one item: three real matrices and four real vectors, and then the reflectors and their factors.
  [[nodiscard]] CRUNCH_INLINE Index reals() const { return Index{pitch()} * (3 * n + 4); }
  [[nodiscard]] CRUNCH_INLINE Index item_bytes(int real_bytes, int element_bytes) const {
    return reals() * real_bytes + Index{pitch()} * (n + 1) * element_bytes;
  }

  /// The elements of scratch that the reduction needs beside the matrix.
  [[nodiscard]] CRUNCH_INLINE int vector_elements() const { return (4 + groups) * n; }

  [[nodiscard]] std::string describe() const;
};

/// None where the QR iteration is faster: for small matrices, on a CPU, and on cards that are slow in double.
[[nodiscard]] std::optional<HalvesPlan> plan_halves(Index n, int element_bytes, const Machine& machine);

/// As Eigh does it. `vectors` may have no data. `work` holds `plan.item_bytes` for each matrix.
template <class T>
CRUNCH_GPU_CODE void launch_in_halves(const ExecutionSpace& space, const HalvesPlan& plan, std::byte* work,
                                      const Strided<const T>& a, const Strided<Real<T>>& values,
                                      const Strided<T>& vectors, const Strided<Outcome>& outcomes);

}  // namespace crunch::eigen
