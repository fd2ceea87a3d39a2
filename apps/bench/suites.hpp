#pragma once

#include <cstdint>
#include <vector>

#include "case.hpp"

namespace crunch::bench {

struct SuiteOptions {
  std::uint64_t seed = 0;
  /// The cases that a random suite draws.
  int draws = 24;
  /// The size of each first input.
  Index bytes = 0;
  /// Empty for the suite's own types.
  std::vector<Type> types{};
};

[[nodiscard]] std::vector<std::string> suite_names();
[[nodiscard]] std::vector<Case> suite_cases(const std::string& name, const SuiteOptions& options);

}  // namespace crunch::bench
