#pragma once

#include <string>
#include <vector>

#include "crunch/check/compare.hpp"

namespace crunch::check {

struct DatasetDiff {
  /// The path in two bare files, or else the address of the actual values.
  std::string name;
  /// Why the values were not compared, which is a difference itself; or empty.
  std::string mismatch{};
  Comparison values{};

  [[nodiscard]] bool is_equal() const { return mismatch.empty() && values.differing == 0; }
};

struct Diff {
  std::vector<DatasetDiff> datasets;
  /// The datasets of two bare files that hold numbers in neither.
  std::vector<std::string> skipped;
};

/// Compares two addresses, or all numeric datasets of two bare files by their paths. Throws InputError if
/// one can't be read or there is nothing to compare.
[[nodiscard]] Diff diff(const std::string& actual, const std::string& expected, const Tolerance& tolerance,
                        int threads);

}  // namespace crunch::check
