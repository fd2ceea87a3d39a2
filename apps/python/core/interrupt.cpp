#include "interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <thread>

namespace crunch::python {
namespace {

struct sigaction earlier_action{};
std::atomic<std::stop_source*> listener = nullptr;
/// The handler may run on any thread.
std::atomic<int> running_handlers = 0;

void on_interrupt(int signal) {
  ++running_handlers;
  if (std::stop_source* const source = listener) source->request_stop();
  --running_handlers;
  earlier_action.sa_handler(signal);
}

}  // namespace

Interrupt::Interrupt() {
  thread_local const bool is_main_thread = gettid() == getpid();
  if (!is_main_thread || listener != nullptr) return;
  sigaction(SIGINT, nullptr, &earlier_action);
  if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN ||
      (earlier_action.sa_flags & SA_SIGINFO) != 0)
    return;
  struct sigaction action = earlier_action;
  action.sa_handler = on_interrupt;
  action.sa_flags |= SA_RESTART;
  listener = &source_;
  is_listening_ = sigaction(SIGINT, &action, nullptr) == 0;
}

Interrupt::~Interrupt() {
  if (!is_listening_) return;
  sigaction(SIGINT, &earlier_action, nullptr);
  listener = nullptr;
  while (running_handlers > 0) std::this_thread::yield();
}

}  // namespace crunch::python
