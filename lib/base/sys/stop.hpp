#pragma once

#include <optional>
#include <stop_token>

namespace crunch::sys {

/// From now on, SIGTERM, SIGINT and SIGUSR1 ask the program to stop. If it is deep in a kernel or a system
/// call and hasn't within two seconds, it exits as it is, which the files it writes are made to survive.
void stop_on_signals();

/// While it lives, `token` stops the job that is running, of which a process has one at a time. The next job
/// knows nothing of that stop.
class StopScope {
 public:
  explicit StopScope(std::stop_token token);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  std::optional<std::stop_callback<void (*)()>> callback_;
};

/// Throws a Failure with ExitCode::stopped if a signal or a token has asked for that.
void throw_if_stopped();

}  // namespace crunch::sys
