#pragma once

#include "crunch/sys/file.hpp"

namespace crunch::output {

/// Keeps other runs away from one output. The lock is on an empty file of its own: on the file being written,
/// it would make NFS widen each write to whole pages, over those of other ranks, and make SMB refuse their
/// writes.
class Lock {
 public:
  /// Throws InputError if another run holds it.
  explicit Lock(const std::string& output);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  [[nodiscard]] static std::string path_for(const std::string& output) { return output + ".partial-lock"; }

 private:
  sys::File file_;
};

}  // namespace crunch::output
