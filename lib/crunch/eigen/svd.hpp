#pragma once

#include <variant>

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/eigen/detail/by_gram.hpp"
#include "crunch/eigen/detail/in_stages.hpp"
#include "crunch/eigen/detail/runner.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct SvdOptions {
  Index rows = 0;
  Index columns = 0;
  bool has_vectors = true;
  /// Whether cuSOLVER or LAPACK should take the matrices one by one, as suits a few large ones. Beyond order
  /// 512 they always do.
  bool is_for_vendor = false;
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
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  /// Queues the decompositions, or waits for them if a library makes them. `outcomes` has the batch shape.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const SvdFactors<T>& factors,
                  const Strided<Outcome>& outcomes) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const;

 private:
  using Method = std::variant<eigen::Runner<T>, eigen::SvdByGram<T>, eigen::SvdByQr<T>, eigen::ByVendor<T>>;

  [[nodiscard]] static Method method_for(SvdOptions options, const Machine& machine);

  void check_operands(const Strided<const T>& a, const SvdFactors<T>& factors,
                      const Strided<Outcome>& outcomes) const;

  void run_teams(const ExecutionSpace& space, const Strided<const T>& a, const SvdFactors<T>& factors,
                 const Strided<Outcome>& outcomes) const;

  SvdOptions options_;
  Method method_;
};

}  // namespace crunch
