#pragma once

#include <string>
#include <vector>

#include "crunch/check/compare.hpp"

namespace crunch::check {

/// The verdict on a dataset, or on one member of a table.
struct DatasetDiff {
  /// The path in two bare files, or else the address of the actual values.
  std::string dataset;
  /// The path of a member within its table, or empty.
  std::vector<std::string> member{};
  /// Why the values were not compared, which is a difference itself; or empty.
  std::string mismatch{};
  Comparison values{};

  /// "/table.position.x"
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_equal() const { return mismatch.empty() && values.differing == 0; }
};

struct Diff {
  std::vector<DatasetDiff> datasets{};
  /// The datasets and members that hold numbers on neither side.
  std::vector<std::string> skipped{};
  /// The dimension scales that only one of two bare files has.
  std::vector<std::string> unmatched_scales{};
  /// What the user should know about the inputs, each once.
  std::vector<std::string> warnings{};
};

/// Compares two addresses, or all numeric datasets of two bare files by their paths. Tables are compared
/// member by member. Throws InputError if one can't be read or there is nothing to compare.
[[nodiscard]] Diff diff(const std::string& actual, const std::string& expected, const Tolerance& tolerance,
                        int threads);

}  // namespace crunch::check
