#pragma once

#include <string>
#include <vector>

#include "files/diff/compare.hpp"

namespace crunch::diff {

/// The verdict on a dataset, or on one member of a table.
struct DatasetDiff {
  /// The path in two bare files, or else the address of the actual values.
  std::string dataset;
  /// The path of a member within its table, or empty.
  std::vector<std::string> member{};
  /// A difference that makes it pointless to compare the values, such as another shape; or empty.
  std::string mismatch{};
  Comparison values{};

  /// "/table.position.x"
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_equal() const { return mismatch.empty() && values.differing == 0; }
};

struct Diff {
  std::vector<DatasetDiff> datasets{};
  /// The lists of input files. Like the rest of a result's report, they say how it was made and not what it
  /// is.
  std::vector<std::string> skipped{};
  /// The dimension scales and other coordinates that only one of two bare files has.
  std::vector<std::string> unmatched_scales{};
  /// What the user should know about the inputs, each once.
  std::vector<std::string> warnings{};
};

struct DiffOptions {
  Tolerance tolerance{};
  /// Compares the stored numbers, without their packing and gaps.
  bool raw = false;
  /// Ignores units, and the names and coordinates of axes.
  bool by_position = false;
  bool ignores_writer = false;
  int threads = 1;
};

/// Compares two addresses, or all datasets of two bare files by their paths. Tables are compared member by
/// member. Throws InputError if one can't be read, or if nothing differs but something can't be compared.
[[nodiscard]] Diff diff(const std::string& actual, const std::string& expected, const DiffOptions& options);

}  // namespace crunch::diff
