#pragma once

#include "crunch/language/builder.hpp"
#include "crunch/ops/reduction.hpp"

namespace crunch::language {

/// The axes of a reduction, and whether they stay with length 1.
struct Over {
  std::vector<int> axes;
  bool keeps_axes = false;

  [[nodiscard]] Over kept() const { return {axes, true}; }
  [[nodiscard]] Index terms(const Array& array) const;
};

[[nodiscard]] Array reduced(ops::Reduction reduction, Array array, Over over);
[[nodiscard]] Array sum(const Array& array, const Over& over);
[[nodiscard]] Array mean(const Array& array, const Over& over);
[[nodiscard]] Array median(const Array& array, const Over& over);

}  // namespace crunch::language
