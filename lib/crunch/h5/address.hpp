#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crunch/core/region.hpp"

namespace crunch::h5 {

inline constexpr std::string_view default_dataset = "/result";

/// `FILE[:/PATH][[SLICE]]`
struct Address {
  std::string file;
  /// Absolute, without empty or "." components. Empty for a bare file.
  std::string path;
  /// With its brackets, or empty.
  std::string slice;

  [[nodiscard]] bool is_bare() const { return path.empty() && slice.empty(); }
  [[nodiscard]] std::string text() const { return file + (path.empty() ? "" : ":") + path + slice; }
};

/// Splits at the first ":/". Brackets at the end are a slice, unless there is a file of that name.
[[nodiscard]] Address parse_address(std::string_view text);

/// The paths that lead to `path`, and itself: "/a", "/a/b".
[[nodiscard]] std::vector<std::string> steps_to(const std::string& path);

struct Slice {
  Selection selection;
  /// The axes of the dataset that the sliced array has. An integer index drops its axis.
  std::vector<int> axes;
};

/// Reads a NumPy slice, such as "[10:20,::2,0]", for an array of `shape`. No text selects everything.
[[nodiscard]] Slice parse_slice(std::string_view text, const Shape& shape);

}  // namespace crunch::h5
