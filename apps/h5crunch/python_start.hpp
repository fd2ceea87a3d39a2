#pragma once

namespace crunch::app {

/// Turns this process into a Python that runs the command line with the package. Throws SystemError, which
/// says what to install, if there is no package or no Python.
[[noreturn]] void become_python(int argc, char** argv);

}  // namespace crunch::app
