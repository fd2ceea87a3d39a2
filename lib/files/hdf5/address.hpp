#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/layout/region.hpp"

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

/// "/a/b" lies in the group "/a", where its link is called "b".
[[nodiscard]] inline std::string group_of(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}
[[nodiscard]] inline std::string link_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }
[[nodiscard]] inline std::string path_in(const std::string& group, const std::string& link) {
  return (group == "/" ? group : group + "/") + link;
}

struct Slice {
  Hyperslab hyperslab;
  /// The axes of the dataset that the sliced array has. An integer index drops its axis.
  std::vector<int> axes;
};

/// Reads a NumPy slice, such as "[10:20,::2,0]", for an array of `shape`. No text selects everything.
[[nodiscard]] Slice parse_slice(std::string_view text, const Shape& shape);

}  // namespace crunch::h5
