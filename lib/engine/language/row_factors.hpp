#pragma once

#include <functional>

#include "engine/language/graph_builder.hpp"
#include "engine/ops/algebra/reflectors.hpp"

namespace crunch::language {

/// Whether matrices of this shape stream along their longer side, rather than being taken whole.
[[nodiscard]] bool is_long(Index rows, Index columns);

/// `A = Q R`, as the calls of a tree over A's rows. Q stays reflectors until a product needs it. The matrices
/// have elements, and no more columns than rows.
class RowFactors {
 public:
  /// Reports know the calls by `name`. If it `can_fail`, a matrix that isn't finite is listed as failed.
  RowFactors(std::string name, const Array& a, bool can_fail = false);

  /// It is square.
  [[nodiscard]] const Array& r() const { return r_; }

  /// `Q c`, or Q itself.
  [[nodiscard]] Array times(const std::optional<Array>& c = {}) const;

  /// `Qᴴ b`
  [[nodiscard]] Array adjoint_times(Array b) const;

  /// The reflectors that LAPACK would make of all rows at once: their vectors as columns, and their τ.
  [[nodiscard]] Array vectors() const;
  [[nodiscard]] const Array& taus() const { return levels_.back().taus; }

 private:
  struct Level {
    Index rows;
    Array vectors;
    Array taus;

    [[nodiscard]] ops::ReflectorValues values() const;
  };

  [[nodiscard]] Array expanded_by(const Level& level, const std::optional<Array>& top) const;
  /// From the rows of the root to those of A.
  [[nodiscard]] Array below_root(Array rows) const;

  std::string name_;
  /// The root is the last.
  std::vector<Level> levels_;
  Array r_;
};

/// `A = Q R`, for callers that will multiply by Q and need no reflectors.
struct ThinFactors {
  Array r;
  /// `Q c`, or Q itself.
  std::function<Array(const std::optional<Array>& c)> times;
};

/// Its arguments and its signs are those of `RowFactors`.
[[nodiscard]] ThinFactors thin_factors(const Array& a, bool can_fail = false);

}  // namespace crunch::language
