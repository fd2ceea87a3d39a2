#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/eigen/detail/runner.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct EighOptions {
  Index n = 0;
  bool has_vectors = true;
};

/// The eigenvalues and vectors of a batch of Hermitian matrices in f32, f64, c64 or c128.
template <class T>
class Eigh {
 public:
  explicit Eigh(const EighOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates.
  [[nodiscard]] Index bytes(Index items) const { return runner_.bytes(items); }
  void reserve(const ExecutionSpace& space, Index items) { runner_.reserve(space, items); }

  /// Queues the decompositions of the lower triangles, or waits for them if LAPACK makes them. `values` rise,
  /// and if they are fewer than n they are the largest. `vectors` has a column for each, with the phase that
  /// `team_eigh` states. `outcomes` has the batch shape.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<Real<T>>& values,
                  const Strided<T>& vectors, const Strided<Outcome>& outcomes) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const { return runner_.plan().describe(); }

 private:
  eigen::Runner<T> runner_;
};

}  // namespace crunch
