#pragma once

#include <optional>

#include "engine/references/algebra/matrices.hpp"

// The exact values of matrix products. Their error is relative to the product of the operands' norms.
namespace crunch::reference {

[[nodiscard]] constexpr double residual_tolerance(bool is_double) { return is_double ? 1e-12 : 5e-5; }

/// What is added to a product: `out = alpha * product + beta * addend`.
struct Epilogue {
  c128 alpha{1, 0};
  c128 beta{0, 0};
  std::optional<ItemArray> addend{};
  ItemArray out;
  bool is_double;
};

/// Of a wide or a costly product, these two check the outer columns.
[[nodiscard]] Deviation check_product(const ItemArray& a, const ItemArray& b, const Epilogue& epilogue);

/// How far `a b` is from `exact`, where the factors hold what was computed.
[[nodiscard]] Deviation check_residual(const ItemArray& a, const ItemArray& b, const ItemArray& exact,
                                       bool is_double);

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

}  // namespace crunch::reference
