#pragma once

#include <optional>

#include "engine/references/algebra/matrices.hpp"

// Checks of the functions of square matrices. An operand that isn't finite leaves nothing to check.
namespace crunch::reference {

/// These two compare with Householder's QR in double. They allow what a few rounding errors of the largest
/// singular value can do to the product of them all.
[[nodiscard]] Deviation check_determinant(const ItemArray& a, c128 determinant, bool is_double);
[[nodiscard]] Deviation check_slogdet(const ItemArray& a, c128 sign, double logarithm, bool is_double);

/// Compares with a long Taylor series and plain squarings in double. The error is relative to the result
/// times the norm of A, and to how much a disturbance of A changes it.
[[nodiscard]] Deviation check_exponential(const ItemArray& a, const ItemArray& exponential, bool is_double);

/// The sums of the values' first three powers, against the traces of A's. With vectors, also their lengths
/// and `A V - V diag(w)`.
[[nodiscard]] Deviation check_eig(const ItemArray& a, const ItemArray& w, const std::optional<ItemArray>& v,
                                  bool is_double);

struct TriangularForm {
  bool is_lower;
  bool has_unit_diagonal;
};

/// `A x - b` for that triangle of A, and one column.
[[nodiscard]] Deviation check_substitution(const ItemArray& a, const TriangularForm& form, const ItemArray& x,
                                           const ItemArray& b, bool is_double);

}  // namespace crunch::reference
