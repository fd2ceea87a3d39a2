#pragma once

#include <optional>

#include "crunch/check/sample.hpp"

// The exact values of matrix products. Their error is relative to the product of the operands' norms.
namespace crunch::check {

/// The `axes` of an item as a matrix: row and column, or one axis as a single column.
[[nodiscard]] ItemArray as_matrix(const ItemArray& item, const std::vector<int>& axes);

/// What is added to a product: `out = alpha * product + beta * addend`.
struct Epilogue {
  c128 alpha;
  c128 beta;
  std::optional<ItemArray> addend;
  ItemArray out;
  bool is_double;
};

[[nodiscard]] Deviation check_gemv(const ItemArray& a, bool conjugate, const ItemArray& x,
                                   const Epilogue& epilogue);

/// The product's entry (i, j) is the sum over k of a(k, i) a(k, j), with one factor perhaps conjugated.
struct GramForm {
  bool conjugates_first;
  bool conjugates_second;
  /// With both, the upper triangle mirrors the lower.
  bool has_lower;
  bool has_upper;
};

/// Of a wide or a tall matrix, it checks the corners.
[[nodiscard]] Deviation check_gram(const ItemArray& a, const GramForm& form, const Epilogue& epilogue);

}  // namespace crunch::check
