#pragma once

#include <vector>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// What takes a state from one time to the next.
struct Recurrence {
  /// The running product, `scipy.signal.sosfilt` and `scipy.signal.lfilter`.
  enum class Rule { product, sections, direct };

  Rule rule = Rule::product;
  /// Of a filter: for each section its b and then its a, which are equally long and have an `a[0]` of 1. The
  /// direct form is one section, with at least two of each.
  std::vector<c128> coefficients{};

  [[nodiscard]] int order() const {
    return rule == Rule::direct ? static_cast<int>(coefficients.size()) / 2 - 1 : 2;
  }
  [[nodiscard]] int sections() const { return static_cast<int>(coefficients.size()) / (2 * order() + 2); }

  /// The values in a state.
  [[nodiscard]] int width() const { return rule == Rule::product ? 1 : sections() * order(); }
};

}  // namespace crunch
