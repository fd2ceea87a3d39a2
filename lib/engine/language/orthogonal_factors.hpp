#pragma once

#include "engine/language/graph_builder.hpp"

// QR, the SVD and least squares of floating matrices of any shape. Long ones stream along their longer side.
namespace crunch::language {

/// Gives the `rows` and the `columns` of `factor` the names and coordinates of those axes of `a`, each -2 or
/// -1, or none.
[[nodiscard]] Array with_matrix_axes(const Array& factor, const Array& a, std::optional<int> rows,
                                     std::optional<int> columns);

struct QrFactors {
  Array q;
  Array r;
};

enum class Signs { as_lapack, positive };

/// Q has as many columns as A's shorter side.
[[nodiscard]] QrFactors reduced_qr(const Array& a, Signs signs = Signs::as_lapack);

/// The same R, without the work for Q.
[[nodiscard]] Array triangular_factor(const Array& a);

/// The square Q, for a matrix with more rows than columns.
[[nodiscard]] Array complete_q(const Array& a);

/// What LAPACK's `geqrf` leaves: R with the reflectors' vectors below it, and their τ.
[[nodiscard]] std::pair<Array, Array> packed_qr(const Array& a);

/// The falling values, and perhaps U and Vᴴ. Reports know the calls by `name`.
[[nodiscard]] std::vector<Array> singular_factors(const char* name, const Array& a, bool has_vectors,
                                                  std::optional<Index> largest = {});

/// Orthonormal `columns`, and further ones that make the matrix square.
[[nodiscard]] Array completed_basis(const Array& columns);

/// `A⁺ = left @ right`. Either product with B can be cut into tiles.
struct InverseFactors {
  Array left;
  Array right;
  Array rank;
};

[[nodiscard]] InverseFactors inverse_factors(const char* name, const Array& a, double rcond);

/// X and the rank, for matrices in double.
[[nodiscard]] std::pair<Array, Array> least_squares(const Array& a, const Array& b, double rcond);

}  // namespace crunch::language
