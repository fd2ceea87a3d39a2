#include "base/sys/stop.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "base/sys/failure.hpp"

namespace crunch::sys {
namespace {

std::atomic<bool> stop_requested{false};
std::atomic<bool> is_token_stopped{false};

void exit_now(int /*signal*/) {
  constexpr std::string_view message = "error: stopped by a signal\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitCode::stopped));
}

void request_stop(int /*signal*/) {
  if (stop_requested.exchange(true)) return;
  const itimerval grace{.it_interval = {}, .it_value = {.tv_sec = 1, .tv_usec = 400'000}};
  std::signal(SIGALRM, exit_now);
  setitimer(ITIMER_REAL, &grace, nullptr);
}

}  // namespace

void stop_on_signals() {
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) std::signal(signal, request_stop);
  // A write past the file size limit then fails like any other, and is cleaned up after.
  std::signal(SIGXFSZ, SIG_IGN);
}

StopScope::StopScope(std::stop_token token) {
  callback_.emplace(std::move(token), [] { is_token_stopped = true; });
}

StopScope::~StopScope() {
  callback_.reset();
  is_token_stopped = false;
}

void throw_if_stopped() {
  if (is_token_stopped) throw Failure(ExitCode::stopped, "stopped");
  if (stop_requested) throw Failure(ExitCode::stopped, "stopped by a signal");
}

}  // namespace crunch::sys
