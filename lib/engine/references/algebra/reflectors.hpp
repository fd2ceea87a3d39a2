#pragma once

#include "engine/references/algebra/matrices.hpp"

// Products with Householder's reflectors, applied one by one in double. Of wide matrices they check the outer
// columns. Rows that a matrix lacks count as zeros.
namespace crunch::reference {

/// Q = H(0) H(1) ..., where H(j) = I - τ v vᴴ. `vectors` has a row for each, and `taus` is a column.
struct BlockOfQ {
  ItemArray vectors;
  ItemArray taus;
  bool is_double;
};

/// The worse of `Q R - A`, and of how far the reflectors are from unitary.
[[nodiscard]] Deviation check_reflectors(const BlockOfQ& q, const ItemArray& r, const ItemArray& a);

/// `top` should be the first rows of `Qᴴ b`.
[[nodiscard]] Deviation check_projection(const BlockOfQ& q, const ItemArray& b, const ItemArray& top);

/// `rows` should be those of `Q top`, from `first` on.
[[nodiscard]] Deviation check_expansion(const BlockOfQ& q, const ItemArray& top, const ItemArray& rows,
                                        Index first);

}  // namespace crunch::reference
