#pragma once

#include <optional>

#include "crunch/ops/operands.hpp"

namespace crunch::ops {

/// The scalars of `alpha * product + beta * addend`, and the addend's address if there is one.
struct Scaling {
  c128 alpha{1, 0};
  c128 beta{0, 0};
  std::optional<std::string> addend{};

  [[nodiscard]] bool is_complex() const { return alpha.im != 0 || beta.im != 0; }

  /// With a beta of zero, the addend's values count as zero, NaN too.
  [[nodiscard]] bool adds() const { return addend && beta != c128{0, 0}; }
  [[nodiscard]] std::string text() const;

  /// For --verify. The addend is the last of `operands`.
  [[nodiscard]] check::Epilogue epilogue(const check::Sample& item, const std::vector<Items>& operands,
                                         const Items& out, Type type) const;
};

}  // namespace crunch::ops
