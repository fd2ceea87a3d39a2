#pragma once

#include "engine/references/sample.hpp"

// An item seen as a matrix, and other matrices made from it. Each is read only when its values are asked for.
namespace crunch::reference {

/// The `axes` of an item as a matrix: row and column, or one axis as a single column.
[[nodiscard]] ItemArray as_matrix(const ItemArray& item, const std::vector<int>& axes);

[[nodiscard]] ItemArray transposed(const ItemArray& matrix);
[[nodiscard]] ItemArray conjugated(const ItemArray& matrix, bool conjugate = true);
[[nodiscard]] ItemArray identity(Index n);

/// The Hermitian matrix that has the lower triangle of `square`.
[[nodiscard]] ItemArray mirrored(const ItemArray& square);

/// With `ridge` times the mean of its diagonal added to that.
[[nodiscard]] ItemArray with_ridge(const ItemArray& square, double ridge);

/// Reads a region only once if it is asked for twice running, as by both factors of a product.
[[nodiscard]] ItemArray remembering(const ItemArray& matrix);

/// The first and the last `width` columns. All, if it is narrow.
[[nodiscard]] ItemArray outer_columns(const ItemArray& matrix, Index width);

/// The `outer_columns` of its first and last rows.
[[nodiscard]] ItemArray corners(const ItemArray& matrix, Index width);

}  // namespace crunch::reference
