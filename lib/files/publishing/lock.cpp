#include "files/publishing/lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>

#include "base/sys/process.hpp"
#include "crunch/core/error.hpp"

namespace crunch::output {
namespace {

using namespace std::chrono_literals;

/// Ends the record of a holder that has the system's lock too.
constexpr const char* system_lock_mark = " flock";

constexpr std::chrono::seconds heartbeat_interval = 5s;
constexpr std::chrono::seconds longest_silence = 60s;

std::chrono::nanoseconds time_of_day() { return std::chrono::system_clock::now().time_since_epoch(); }

std::string record_in(const std::string& path) {
  std::string record;
  std::getline(std::ifstream(path), record);
  return record;
}

void keep_touching(const sys::File& file, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  while (!timer.wait_for(lock, stop, heartbeat_interval, [&] { return stop.stop_requested(); }))
    file.set_modified(time_of_day().count());
}

}  // namespace

Lock::Lock(std::string output) : output_(std::move(output)), path_(path_for(output_)) {
  constexpr int most_attempts = 4;
  for (int attempt = 1; !try_to_take(); ++attempt) {
    if (attempt == most_attempts) refuse();
  }
  record_ = sys::process_identity() + (has_system_lock_ ? system_lock_mark : "");
  try {
    file_.value().write(0, record_.data(), std::ssize(record_));
    if (has_system_lock_) return;
    file_.value().sync();
  } catch (const SystemError&) {
    unlink(path_.c_str());
    throw;
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) { keep_touching(file_.value(), stop); });
}

Lock::~Lock() {
  if (is_held()) unlink(path_.c_str());
}

bool Lock::try_to_take() {
  const bool was_there = sys::status_of(path_).has_value();
  try {
    file_.emplace(path_, O_RDWR | O_NOFOLLOW | (was_there ? 0 : O_CREAT | O_EXCL));
  } catch (const InputError&) {
    if (sys::status_of(path_).has_value() == was_there) throw;
    return false;
  }
  const sys::Locking locking = file_->try_lock();
  if (locking == sys::Locking::held_by_another) refuse();
  has_system_lock_ = locking == sys::Locking::taken;
  if (!was_there) return is_open_file_in_place();
  require_holder_ended();
  if (is_open_file_in_place()) unlink(path_.c_str());
  return false;
}

void Lock::require_holder_ended() const {
  const sys::File& file = file_.value();
  // A run that has only just made the file is about to write its record.
  for (int wait = 0; wait < 20 && !has_system_lock_ && file.status().bytes == 0; ++wait)
    std::this_thread::sleep_for(50ms);
  std::string record(std::min<Index>(file.status().bytes, 1024), '\0');
  file.read(0, record.data(), std::ssize(record));
  if (record.empty() || (has_system_lock_ && record.ends_with(system_lock_mark))) return;
  const std::optional<bool> is_running = sys::is_running(record);
  if (is_running == true) refuse();
  if (!is_running.has_value() &&
      time_of_day() - std::chrono::nanoseconds(file.status().modified_nanoseconds) < longest_silence)
    refuse(" on another machine, or was killed there less than a minute ago");
}

bool Lock::is_open_file_in_place() const {
  const auto status = sys::status_of(path_);
  return status && file_ && status->is_same_file(file_->status());
}

// NFS may give a new file the number of a removed one, so the record is the better test. But SMB lets no
// second descriptor read a file that has the system's lock.
bool Lock::is_held() const {
  return has_system_lock_ ? is_open_file_in_place() : record_in(path_) == record_;
}

void Lock::require_held() const {
  if (is_held()) return;
  throw InputError(
      fmt::format("another run has taken over {}, or {} was removed; nothing was published", output_, path_));
}

void Lock::refuse(const std::string& remark) const {
  throw InputError(
      fmt::format("another run is writing {}{}; wait for it, or choose another output", output_, remark));
}

}  // namespace crunch::output
