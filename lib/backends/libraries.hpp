#pragma once

#include <string>
#include <vector>

namespace crunch::backends {

/// The library of a back end. Its name says what it needs, so that none is loaded to find out:
///
///     libh5crunch-cpu.so            the processor that it was built for
///     libh5crunch-cpu-avx2.so       x86-64-v3
///     libh5crunch-cuda13-sm86.so    a driver for CUDA 13, and a card from sm_86 to sm_89
struct Library {
  std::string path;
  /// "cuda13-sm86"
  std::string name;
  /// Both as in Card, and 0 for a CPU.
  int cuda = 0;
  int architecture = 0;
};

/// Each list has the most specialised first.
struct Libraries {
  std::vector<Library> cpu;
  std::vector<Library> gpu;
};

/// Those that were built or installed with this program or Python module. Throws SystemError if there are
/// none.
[[nodiscard]] Libraries installed_libraries();

}  // namespace crunch::backends
