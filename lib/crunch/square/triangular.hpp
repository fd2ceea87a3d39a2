#pragma once

#include <string>

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

struct TriangularOptions {
  Index n = 0;
  /// Which triangle of A is read. For a transpose, pass `a.transposed()`, and name the other.
  bool is_lower = true;
  bool is_conjugated = false;
  /// Whether the diagonal is taken for ones, and isn't read.
  bool has_unit_diagonal = false;
};

/// `x` with `A x = b` by substitution, for a batch of triangular matrices and vectors in f32, f64, c64 or
/// c128. The columns of a matrix B are a batch axis along which A is broadcast. A system fails if its
/// diagonal has an element that is zero or not finite.
template <class T>
class TriangularSolve {
 public:
  explicit TriangularSolve(const TriangularOptions& options, const Machine& machine = this_machine())
      : options_(options), machine_(machine) {}

  /// Queues the solutions. The arrays have the batch shape of `x`, which is the shape of `outcomes`.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                  const Strided<T>& x, const Strided<Outcome>& outcomes) const;

  [[nodiscard]] std::string describe() const {
    return machine_.is_cpu ? "substitution in SIMD packs" : "substitution";
  }

 private:
  TriangularOptions options_;
  Machine machine_;
};

}  // namespace crunch
