#pragma once

#include <span>

#include "engine/graph/node.hpp"

namespace crunch::stream {

/// How the values of a node can leave the range of their type, and how to tell that from a true zero, or from
/// an infinity or a NaN that the node was given. It yields the flags of RangeFindings.
class RangeRule {
 public:
  /// Nothing for a node that only moves, compares or adds single elements, or that reports failed items
  /// itself.
  [[nodiscard]] static std::optional<RangeRule> of(const graph::Node& node);

  /// How many of the node's first operands the functions below look at.
  [[nodiscard]] std::size_t operands() const { return operands_; }

  /// `elements` has one element of each of those operands, from the item that the sampled value belongs to.
  [[nodiscard]] int flags_of_operands(std::span<const c128> elements) const;

  /// `elements` is empty for a sum whose sampled term was in another slab.
  [[nodiscard]] int flags_of_result(c128 value, std::span<const c128> elements) const;

 private:
  enum class Form {
    /// Each value is a sum of many elements, as in a transform. It can overflow, but only tiny terms give a
    /// tiny sum.
    sum,
    /// Each value is a sum of products of two elements, as in a power spectrum.
    sum_of_products,
    /// An elementwise product, quotient, fixed power or narrowing conversion.
    product,
    /// `exp(x)` or `a ** x`, whose tails are usually lost on purpose.
    exponential,
  };

  RangeRule(Form form, const graph::Node& node);
  [[nodiscard]] static std::optional<RangeRule> of_elementwise(const graph::Node& node);
  [[nodiscard]] bool would_fit_double(std::span<const c128> elements) const;

  Form form_;
  std::size_t operands_;
  /// The least and the largest result that has all its digits. A sum of subnormal products has lost them,
  /// even if a large scale then makes it a normal number.
  long double least_;
  long double largest_;
  /// The least normal number of the operands' type.
  long double least_operand_;
  /// For the sums: what they are multiplied by, and the elements of an item.
  long double scale_ = 1;
  long double terms_ = 1;
  /// For an exponential of one array: the size of its base.
  double base_ = 0;
};

}  // namespace crunch::stream
