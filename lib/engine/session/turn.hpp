#pragma once

#include <functional>

namespace crunch::session {

/// The right to use the device and any session's graph. One thread of a process has it at a time, and may
/// take it again while it does. Throws SystemError in a child of `fork`.
class Turn {
 public:
  Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  bool is_outermost_;
};

/// Runs `chore` now if no thread has the turn, and otherwise when that turn ends. It never waits, so a
/// destructor may call it while its thread holds a lock that a long job needs, such as Python's.
void between_turns(std::function<void()> chore);

}  // namespace crunch::session
