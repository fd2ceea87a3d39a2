#pragma once

#include <thread>

#include "base/sys/file.hpp"

namespace crunch::output {

/// Keeps other runs away from one output.
///
/// The lock is on a file of its own. On the file being written, it would make NFS widen each write to whole
/// pages, over those of other ranks, and make SMB refuse their writes.
///
/// That file also names the process that made it, for file systems that have no locks. There a later run
/// takes over once that process has ended. It can't see one on another machine, so such a holder touches the
/// file every few seconds, and counts as ended when it hasn't for a minute. It may only have been suspended,
/// so it must ask `is_held` before it publishes or removes anything.
class Lock {
 public:
  /// Throws InputError if another run holds it.
  explicit Lock(std::string output);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  [[nodiscard]] static std::string path_for(const std::string& output) { return output + ".partial-lock"; }

  [[nodiscard]] bool is_held() const;

  /// Throws InputError if another run has taken over.
  void require_held() const;

 private:
  /// False if the file came or went meanwhile, or was a leftover and is now removed.
  [[nodiscard]] bool try_to_take();
  [[nodiscard]] bool is_open_file_in_place() const;
  void require_holder_ended() const;
  [[noreturn]] void refuse(const std::string& remark = "") const;

  std::string output_;
  std::string path_;
  std::optional<sys::File> file_;
  bool has_system_lock_ = false;
  /// What this run wrote into the file.
  std::string record_;
  std::jthread heartbeat_;
};

}  // namespace crunch::output
