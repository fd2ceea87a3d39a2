#pragma once

#include "engine/language/function_table.hpp"
#include "engine/language/syntax.hpp"

// Each name belongs to its module. A path is a name in full, such as "numpy.linalg.solve", or one that a
// program uses without a module, such as "solve".
namespace crunch::language {

/// The names that a program has imported. It needs no import for `np`, `numpy`, `scipy` and `signal`.
class Imports {
 public:
  /// Returns the name that it binds, if it binds just one. Throws InputError for any package but those two.
  std::string add(const Import& import);

  [[nodiscard]] std::string path_of(const std::string& name) const;

 private:
  std::map<std::string, std::string> paths_{{"np", "numpy"},
                                            {"numpy", "numpy"},
                                            {"scipy", "scipy"},
                                            {"signal", "scipy.signal"},
                                            {"ndimage", "scipy.ndimage"}};
  /// Those of `from module import *`.
  std::vector<std::string> opened_;
};

[[nodiscard]] bool is_module(const std::string& path);

/// Each throws InputError if programs don't have it. A slip may be for one of the `variables`.
[[nodiscard]] const Definition& function_at(const std::string& path);
[[nodiscard]] Object constant_at(const std::string& path, std::vector<std::string> variables);

}  // namespace crunch::language
