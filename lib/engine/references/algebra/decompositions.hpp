#pragma once

#include "engine/references/algebra/matrices.hpp"

// The residuals of eigenproblems and least squares. All is scaled by a power of two first, so that they hold
// at the ends of the range too. Values come as a matrix of one column, and may be only the largest.
namespace crunch::reference {

/// The worst of `A V - V diag(w)` and `VᴴV - I`.
[[nodiscard]] Deviation check_eigenvectors(const ItemArray& a, const ItemArray& w, const ItemArray& v,
                                           bool is_double);

/// The worst of `A V - U diag(s)`, `Aᴴ U - V diag(s)`, `UᴴU - I` and `VᴴV - I`.
[[nodiscard]] Deviation check_singular_vectors(const ItemArray& a, const ItemArray& s, const ItemArray& u,
                                               const ItemArray& v, bool is_double);

/// Without vectors there is no residual. These two compare with LAPACK's QR iteration in double.
[[nodiscard]] Deviation check_eigenvalues(const ItemArray& a, const ItemArray& w, bool is_double);
[[nodiscard]] Deviation check_singular_values(const ItemArray& a, const ItemArray& s, bool is_double);

/// `Aᴴ (A X - B)` for the outer columns. Singular values that were cut off leave up to `rcond` of it.
[[nodiscard]] Deviation check_least_squares(const ItemArray& a, const ItemArray& x, const ItemArray& b,
                                            double rcond, bool is_double);

}  // namespace crunch::reference
