#pragma once

#include <csignal>
#include <stop_token>

namespace crunch::python {

/// While it lives, Ctrl-C sets its token, and then goes on to the handler that the process had. As in Python,
/// only what the main thread waits for is interrupted.
class Interrupt {
 public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  bool is_listening_ = false;
};

}  // namespace crunch::python
