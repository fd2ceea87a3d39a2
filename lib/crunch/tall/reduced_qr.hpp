#pragma once

#include <optional>

#include "crunch/tall/detail/by_gram.hpp"
#include "crunch/tall/row_tree.hpp"

namespace crunch {

struct ReducedQrOptions {
  Index rows = 0;
  Index columns = 0;
  /// Whether R's diagonal has no negative number, rather than LAPACK's signs.
  bool is_positive = false;
};

/// `A = Q R` for a batch of matrices of any rank, with no more columns than rows. Fast tensor cores first try
/// Cholesky QR. A matrix for which that would be less exact goes through `RowTree`, whatever its neighbours
/// do.
template <class T>
class ReducedQr {
 public:
  explicit ReducedQr(const ReducedQrOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates.
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  /// A matrix that isn't finite becomes NaN, and fails if `outcomes` has data.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& q,
                  const Strided<T>& r, const Strided<Outcome>& outcomes) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// Returns the verdicts.
  [[nodiscard]] Spared try_gram(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& q,
                                const Strided<T>& r) const;

  Machine machine_;
  bool is_positive_;
  std::optional<tall::GramQrPlan> by_gram_;
  Buffer<Wide<T>> work_;
  Buffer<std::uint8_t> verdicts_;
  RowTree<T> tree_;
};

}  // namespace crunch
