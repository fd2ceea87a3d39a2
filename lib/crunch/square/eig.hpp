#pragma once

#include <string>

#include "crunch/core/outcome.hpp"
#include "crunch/core/scalar.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// The eigenvalues and right eigenvectors of general matrices, for a dense batch in f32, f64, c64 or c128.
/// LAPACK computes them on the host's threads, in double as for NumPy, and they have its order and phases.
template <class T>
class Eig {
 public:
  using Result = Complex<Real<T>>;

  explicit Eig(Index n) : n_(static_cast<int>(n)) {}

  /// What a call takes of the host's memory.
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& /*space*/, Index /*items*/) {}

  /// Waits for the results. `vectors` gets them as columns of length 1, unless it is null. A matrix that
  /// isn't finite fails.
  void operator()(const ExecutionSpace& space, Index items, const T* a, Result* values, Result* vectors,
                  Outcome* outcomes) const;

  [[nodiscard]] static std::string describe() { return "LAPACK on the host"; }

 private:
  int n_;
};

}  // namespace crunch
