#pragma once

#include <string>

// Which names NumPy and SciPy have, whether or not a program may use them.
namespace crunch::language {

/// Whether its names are listed. That is so for each module from which programs have a function.
[[nodiscard]] bool is_known_module(const std::string& module);

[[nodiscard]] bool module_has(const std::string& module, const std::string& name);

/// Whether someone who wrote `name` is likely to have meant it, so that it is no slip for one of ours.
[[nodiscard]] bool is_python_name(const std::string& name);

}  // namespace crunch::language
