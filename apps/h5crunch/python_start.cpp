#include "python_start.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "backends/matches.hpp"
#include "crunch/core/error.hpp"

namespace crunch::app {
namespace {

namespace fs = std::filesystem;

/// In a build's folder, or else where the package is installed. Of several Pythons' packages, the newest.
std::string start_script(const fs::path& folder) {
  std::vector<std::string> found = backends::matches(folder, "python/h5crunch/_start.py");
  if (found.empty())
    found = backends::matches(folder, CRUNCH_BACK_ENDS_FROM_PROGRAM "/{python/h5crunch/,}_start.py");
  if (found.empty()) {
    throw SystemError(
        "run needs the Python package, which this h5crunch was built without; install python3-dev and "
        "python3-venv and run scripts/setup, or install h5crunch with pip");
  }
  return std::ranges::max(found, {}, [](const std::string& file) { return fs::last_write_time(file); });
}

/// A build has its environment in venv/, and pip puts the program beside its Python.
std::string interpreter(const fs::path& folder) {
  const char* const named = std::getenv("H5CRUNCH_PYTHON");
  if (named != nullptr && named[0] != '\0') return named;
  const std::vector<std::string> found = backends::matches(folder, "{venv/bin/,}python3");
  return found.empty() ? "python3" : found[0];
}

}  // namespace

void become_python(int argc, char** argv) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  std::string python = interpreter(folder);
  std::string script = fs::path(start_script(folder)).lexically_normal();
  std::vector<char*> words{python.data(), script.data()};
  words.insert(words.end(), argv + 1, argv + argc + 1);
  execvp(words[0], words.data());
  throw SystemError("run needs Python, but " + python + " cannot be started: " + std::strerror(errno) +
                    "; install python3 with NumPy 2 and SciPy, or name a Python in H5CRUNCH_PYTHON");
}

}  // namespace crunch::app
