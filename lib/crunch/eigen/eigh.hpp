#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/eigen/detail/in_halves.hpp"
#include "crunch/eigen/detail/in_stages.hpp"
#include "crunch/eigen/detail/runner.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct EighOptions {
  Index n = 0;
  bool has_vectors = true;
  /// Whether cuSOLVER or LAPACK should take the matrices one by one, as suits a few large ones. Beyond order
  /// 512 they always do.
  bool is_for_vendor = false;
};

/// The eigenvalues and vectors of a batch of Hermitian matrices in f32, f64, c64 or c128.
template <class T>
class Eigh {
 public:
  explicit Eigh(const EighOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates.
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  /// Queues the decompositions of the lower triangles, or waits for them if a library makes them. `values`
  /// rise, and if they are fewer than n they are the largest. `vectors` has a column for each, with the phase
  /// that `team_eigh` states. `outcomes` has the batch shape.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<Real<T>>& values,
                  const Strided<T>& vectors, const Strided<Outcome>& outcomes) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const;

 private:
  eigen::Runner<T> runner_;
  /// Either takes the place of `runner_`.
  std::optional<eigen::ByVendor<T>> by_vendor_;
  std::optional<eigen::HalvesPlan> in_halves_;
  Buffer<std::byte> halves_work_;
};

}  // namespace crunch
