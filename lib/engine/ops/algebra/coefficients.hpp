#pragma once

#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// The scalars of `alpha * product + beta * addend`. The addend is the node's last operand.
struct Coefficients {
  c128 alpha{1, 0};
  c128 beta{0, 0};

  [[nodiscard]] bool is_complex() const { return alpha.im != 0 || beta.im != 0; }

  /// With a beta of zero, the addend's values count as zero, NaN too.
  [[nodiscard]] bool adds() const { return beta != c128{0, 0}; }
  [[nodiscard]] double magnitude() const { return std::hypot(alpha.re, alpha.im); }
  [[nodiscard]] std::string text() const;

  /// The type in which `operands` and these scalars are combined.
  [[nodiscard]] Type type_with(const std::vector<Value>& operands) const;

  /// For `Node::verify`.
  [[nodiscard]] reference::Epilogue epilogue(const graph::Sample& item, const std::vector<Items>& operands,
                                             const Items& out, Type type) const;
};

}  // namespace crunch::ops
