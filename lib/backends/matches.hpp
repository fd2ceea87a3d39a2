#pragma once

#include <glob.h>

#include <string>
#include <vector>

namespace crunch::backends {

/// The paths under `folder` that match a shell's `pattern`. The folder's own name is taken as it is.
[[nodiscard]] inline std::vector<std::string> matches(const std::string& folder, const std::string& pattern) {
  std::string escaped;
  for (const char letter : folder) {
    if (std::string_view("\\*?[{").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  glob_t found{};
  glob((escaped + "/" + pattern).c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace crunch::backends
