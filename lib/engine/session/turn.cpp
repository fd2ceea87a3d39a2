#include "engine/session/turn.hpp"

#include <pthread.h>

#include <mutex>
#include <utility>
#include <vector>

#include "base/sys/failure.hpp"

namespace crunch::session {
namespace {

/// A child of `fork` has none of the parent's threads and no GPU, and shares the file of its values.
bool is_forked = false;

struct Turns {
  Turns() {
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  }

  std::mutex turn;
  std::mutex adding;
  std::vector<std::function<void()>> chores;
};

/// It is never destroyed, since Python may drop its last arrays while the process ends.
Turns& turns() {
  static auto* const all = new Turns;
  return *all;
}

thread_local bool has_turn = false;

std::vector<std::function<void()>> take_chores() {
  const std::scoped_lock lock(turns().adding);
  return std::exchange(turns().chores, {});
}

/// A chore may leave further ones.
void do_chores() noexcept {
  for (auto chores = take_chores(); !chores.empty(); chores = take_chores()) {
    for (std::function<void()>& chore : chores) {
      try {
        std::exchange(chore, nullptr)();
      } catch (...) {
        sys::warn(sys::current_failure().what());
      }
    }
  }
}

void end_turn() {
  do_chores();
  has_turn = false;
  turns().turn.unlock();
}

}  // namespace

Turn::Turn() : is_outermost_(!has_turn) {
  if (is_forked) {
    throw SystemError(
        "h5crunch can't be used in a process that was forked after it had started; let multiprocessing use "
        "\"spawn\"");
  }
  if (!is_outermost_) return;
  turns().turn.lock();
  has_turn = true;
  do_chores();
}

Turn::~Turn() {
  if (is_outermost_) end_turn();
}

void between_turns(std::function<void()> chore) {
  if (is_forked) {
    // The chore is leaked, since even its destructor would free what the parent still uses.
    static auto* const abandoned = new std::vector<std::function<void()>>;
    return abandoned->push_back(std::move(chore));
  }
  {
    const std::scoped_lock lock(turns().adding);
    turns().chores.push_back(std::move(chore));
  }
  if (has_turn || !turns().turn.try_lock()) return;
  has_turn = true;
  end_turn();
}

}  // namespace crunch::session
