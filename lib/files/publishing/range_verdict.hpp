#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/progress/range_findings.hpp"

namespace crunch::output {

/// A shard sees only its part of each sample, so it leaves its findings in this attribute, and `merge` judges
/// them.
inline constexpr const char* range_attribute = "shard_range_findings";

struct SampledCall {
  std::string name;
  bool is_double = false;
  RangeFindings findings{};
};

/// By the numbers of the calls.
using SampledCalls = std::map<int, SampledCall>;

/// The message for the first call that has lost most of its values to underflow or overflow, if one has.
[[nodiscard]] std::optional<std::string> range_error(const SampledCalls& calls);

/// A line for each call: its number, its precision, its flags in hexadecimal, and its name.
[[nodiscard]] std::vector<std::string> as_lines(const SampledCalls& calls);

/// Unites the findings in such `lines` with those of `calls`.
void add_lines(const std::vector<std::string>& lines, SampledCalls& calls);

}  // namespace crunch::output
