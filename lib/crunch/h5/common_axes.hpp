#pragma once

#include <optional>

#include "crunch/core/axis.hpp"

namespace crunch::h5 {

/// What the axes of many files have in common.
class CommonAxes {
 public:
  /// Takes in those of one more file.
  void add(const Axes& axes, const std::string& file);

  /// The first file's axis `i`, without what another file contradicts. If the files are joined along it,
  /// their coordinates may differ, but not in their type and units.
  [[nodiscard]] Axis axis(std::size_t i, bool is_joined) const;

  /// A sentence for each axis that has lost its coordinates so.
  [[nodiscard]] std::vector<std::string> warnings(std::optional<int> joined_axis) const;

  [[nodiscard]] std::size_t size() const { return axes_.size(); }

 private:
  struct Compared {
    Axis first;
    /// The first file that differs in each respect, or empty.
    std::string other_name{};
    std::string other_type{};
    std::string other_values{};
  };

  std::vector<Compared> axes_;
  std::string first_file_;
};

}  // namespace crunch::h5
