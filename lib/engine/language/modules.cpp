#include "engine/language/modules.hpp"

#include <fmt/core.h>

#include <limits>
#include <numbers>

#include "engine/language/python_names.hpp"

namespace crunch::language {
namespace {

const std::map<std::string, Object> known_constants{{"None", {}},
                                                    {"newaxis", {}},
                                                    {"True", Object::truth(true)},
                                                    {"False", Object::truth(false)},
                                                    {"pi", std::numbers::pi},
                                                    {"nan", std::numeric_limits<double>::quiet_NaN()},
                                                    {"inf", std::numeric_limits<double>::infinity()}};

/// The module, which is empty for a bare name, and the name.
std::pair<std::string, std::string> parts_of_path(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return {dot == std::string::npos ? "" : path.substr(0, dot), path.substr(dot + 1)};
}

/// Of these we know only the few names that have entries.
bool is_partly_known(const std::string& module) {
  return module == "numpy.polynomial.polynomial" || module == "scipy.fftpack" ||
         module == "scipy.integrate" || module == "scipy.spatial.distance" || module == "scipy.special" ||
         module == "scipy.stats" || module == "scipy.stats.norm";
}

const Definition* find_function(const std::string& module, const std::string& name) {
  const auto entry = [](const std::string& key) {
    return definitions().contains(key) ? &definitions().at(key) : nullptr;
  };
  if (module.empty()) return entry(name);
  for (const std::string ufunc : {"add", "maximum", "minimum"}) {
    if (module == ufunc || module == "numpy." + ufunc) return entry(fmt::format("{}.{}", ufunc, name));
  }
  if (is_partly_known(module)) return entry(module + "." + name);
  if (!module_has(module, name) || is_module(module + "." + name)) return nullptr;
  // Few of its functions mean what NumPy's of the same name do, so each has an entry of its own.
  if (module == "scipy.linalg") return entry(module + "." + name);
  if (module == "scipy.signal.windows") return entry(name == "get_window" ? name : module + "." + name);
  // Their `square` is a wave, and their `median` is of labelled regions.
  if ((module == "scipy.signal" || module == "scipy.ndimage") && module_has("numpy", name))
    return entry(module + "." + name);
  return module == "numpy.linalg" && entry("linalg." + name) != nullptr ? entry("linalg." + name)
                                                                        : entry(name);
}

[[noreturn]] void refuse_path(const std::string& path, const std::vector<std::string>& known) {
  const auto [module, name] = parts_of_path(path);
  if (is_module(path)) throw InputError(path + " is a module, and needs the name of a function");
  const bool is_missing = is_known_module(module) && !module_has(module, name);
  const std::string cause =
      is_missing ? fmt::format("{} has no {}", module, name) : path + " is not supported";
  for (const std::string other : {"numpy", "numpy.fft", "numpy.linalg", "numpy.lib.stride_tricks",
                                  "scipy.signal", "scipy.signal.windows"}) {
    if (find_function(other, name) == nullptr) continue;
    throw InputError(
        fmt::format("{}; there is {}.{}{}", cause, other, name, is_missing ? "" : ", which differs from it"));
  }
  if (is_python_name(name) || (!module.empty() && !is_missing))
    throw InputError(cause + "; h5crunch eval --functions lists what is supported");
  throw InputError((module.empty() ? name + " is not defined" : cause) + suggestion(name, known));
}

}  // namespace

std::string Imports::add(const Import& import) {
  const std::string package = import.path.substr(0, import.path.find('.'));
  if (package != "numpy" && package != "scipy")
    throw InputError("a program can import only from numpy and scipy, and not from " + package);
  if (import.name != "*") {
    const std::string& name = import.name.empty() ? package : import.name;
    paths_[name] = import.name.empty() ? package : import.path;
    return name;
  }
  if (!is_known_module(import.path)) throw InputError("a program can't import * from " + import.path);
  std::erase_if(paths_, [&](const auto& bound) { return module_has(import.path, bound.first); });
  opened_.insert(opened_.begin(), import.path);
  return "";
}

std::string Imports::path_of(const std::string& name) const {
  if (paths_.contains(name)) return paths_.at(name);
  for (const std::string& module : opened_) {
    if (module_has(module, name)) return module + "." + name;
  }
  return name;
}

bool is_module(const std::string& path) {
  return is_known_module(path) || is_partly_known(path) || path == "scipy" || path == "numpy.lib" ||
         path == "numpy.polynomial" || path == "scipy.spatial";
}

const Definition& function_at(const std::string& path) {
  const auto [module, name] = parts_of_path(path);
  if (const Definition* const function = find_function(module, name)) return *function;
  std::vector<std::string> names;
  for (const auto& [key, function] : definitions()) {
    if (find_function(module, key) != nullptr) names.push_back(key);
  }
  refuse_path(path, names);
}

Object constant_at(const std::string& path, std::vector<std::string> variables) {
  const auto [module, name] = parts_of_path(path);
  if (path == "numpy.e") return std::numbers::e;
  if (module.empty() || (module == "numpy" && module_has(module, name))) {
    if (known_constants.contains(name)) return known_constants.at(name);
    // Codes such as u2 are types only as strings.
    if (const auto type = type_named(name); type && (is_python_name(name) || definitions().contains(name)))
      return *type;
  }
  if (!is_module(path) && find_function(module, name) != nullptr)
    throw InputError(name + " is a function, and needs its arguments");
  if (!module.empty()) variables.clear();
  for (const auto& [known, value] : known_constants) variables.push_back(known);
  if (!module.empty() || is_module(path)) refuse_path(path, variables);
  throw InputError(name + " is not defined" + (is_python_name(name) ? "" : suggestion(name, variables)));
}

}  // namespace crunch::language
