#pragma once

namespace crunch::sys {

/// From now on, SIGTERM, SIGINT and SIGUSR1 ask the program to stop. If it is deep in a kernel or a system
/// call and hasn't within two seconds, it exits as it is, which the files it writes are made to survive.
void stop_on_signals();

/// Throws a Failure with ExitCode::stopped if such a signal has come.
void throw_if_stopped();

}  // namespace crunch::sys
