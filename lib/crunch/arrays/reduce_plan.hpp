#pragma once

#include "crunch/core/type.hpp"

namespace crunch {

enum class ReduceTo { sum, min, max, argmin, argmax, prod };

/// A dense array of the shape `(outer, length, inner)`, which is reduced along its middle axis. Both extents
/// are those of the whole array, even if it arrives in parts: they fix the order of the arithmetic.
struct ReduceOptions {
  ReduceTo to = ReduceTo::sum;
  /// Of the terms. Only a sum and a product may be complex.
  Type type{};
  Index length = 0;
  Index inner = 1;
  /// Of the result of `argmin` and `argmax`: f64 or i64.
  Type place_type{.is_double = true};

  [[nodiscard]] constexpr bool finds_place() const {
    return to == ReduceTo::argmin || to == ReduceTo::argmax;
  }
  [[nodiscard]] constexpr bool accumulates() const { return to == ReduceTo::sum || to == ReduceTo::prod; }

  /// As in NumPy, sums and products of exact types are i64, or u64 for unsigned terms, and wrap in 64 bits.
  [[nodiscard]] constexpr Type result_type() const {
    if (finds_place()) return place_type;
    if (type.is_floating() || !accumulates()) return type;
    return {.exact = type.is_unsigned() ? Exact::u64 : Exact::i64};
  }
};

/// The terms are cut into blocks, and term `i` of a block belongs to its strand `i % strands`. Each strand is
/// summed in order, and then the strands are. So a block of a narrow array is read like one with `strands`
/// times as many columns: neighbouring lanes take neighbouring elements, whichever axis is reduced.
struct ReducePlan {
  /// The terms of a strand in a full block.
  static constexpr int depth = 64;
  static constexpr int max_strands = 32;
  /// Strands are added until a row of them has so many reals. It then has fewer than twice as many.
  static constexpr int full_row = 64;

  /// A power of two.
  int strands = 1;

  [[nodiscard]] constexpr Index block() const { return Index{depth} * strands; }
};

[[nodiscard]] constexpr ReducePlan plan_reduce(const ReduceOptions& options) {
  ReducePlan plan;
  // Strands of factors that are large and small in turn would overflow, where the product doesn't.
  if (options.to == ReduceTo::prod && options.type.is_floating()) return plan;
  for (Index row = options.inner * options.type.parts(); row < ReducePlan::full_row; row *= 2) {
    // Short strands cost more to begin and to combine than they save, once a row fills a sector.
    const Index least_terms = row < 8 ? 4 : 16;
    if (plan.strands == ReducePlan::max_strands || options.length < 2 * least_terms * plan.strands) break;
    plan.strands *= 2;
  }
  return plan;
}

}  // namespace crunch
