#pragma once

#include "base/sys/stopwatch.hpp"
#include "engine/session/session.hpp"

// The execution space is one global type, so the engine is built once for each back end, as a shared library.
// Such a library exports `h5crunch_entry` and hides all the rest, its Kokkos too.
namespace crunch::backends {

struct Entry {
  /// The members after this one are valid only for a caller of the same version.
  const char* version;
  /// Runs a command line, and ends the process. Signals, limits and the environment belong to it. The
  /// report's times are those of `clock`, which includes the driver's start.
  void (*main)(int argc, char** argv, const sys::Stopwatch& clock);
  /// The same for `run`, within the Python that executes the script. It returns the exit code.
  int (*main_in_python)(int argc, char** argv, const session::RunScript& run_script);
  /// Ahead of that, and on any thread: has the GPU start while Python is importing.
  void (*prepare_for_python)();
  /// `options` are words of the command line.
  std::shared_ptr<session::Session> (*open_session)(const session::Words& options);
};

}  // namespace crunch::backends

extern "C" [[gnu::visibility("default")]] const crunch::backends::Entry* h5crunch_entry();
