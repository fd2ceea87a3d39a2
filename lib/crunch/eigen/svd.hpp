#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/eigen/detail/runner.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct SvdOptions {
  Index rows = 0;
  Index columns = 0;
  bool has_vectors = true;
};

/// Where `Svd` writes. `values` fall, and if they are fewer than the shorter side they are the largest. `u`
/// has a column for each, with the phase that `team_eigh` states, and `vh` a row.
template <class T>
struct SvdFactors {
  Strided<Real<T>> values;
  Strided<T> u{};
  Strided<T> vh{};
  /// If it has data, it gets a power of two for each matrix, and `values` are divided by that. They are then
  /// within the range of the type for every finite matrix.
  Strided<Real<T>> units{};
};

/// The reduced `A = U diag(s) Vᴴ` of a batch of tall or wide matrices in f32, f64, c64 or c128.
template <class T>
class Svd {
 public:
  explicit Svd(const SvdOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates.
  [[nodiscard]] Index bytes(Index items) const { return runner_.bytes(items); }
  void reserve(const ExecutionSpace& space, Index items) { runner_.reserve(space, items); }

  /// Queues the decompositions, or waits for them if LAPACK makes them. `outcomes` has the batch shape.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const SvdFactors<T>& factors,
                  const Strided<Outcome>& outcomes) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const { return runner_.plan().describe(); }

 private:
  void check_operands(const Strided<const T>& a, const SvdFactors<T>& factors,
                      const Strided<Outcome>& outcomes) const;

  bool is_wide_;
  eigen::Runner<T> runner_;
};

}  // namespace crunch
