#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "crunch/core/scalar.hpp"

namespace crunch::sys {

/// What tells one file, and one version of it, from another.
struct FileStatus {
  Index device = 0;
  Index inode = 0;
  Index bytes = 0;
  /// What it takes on the disk: less than `bytes` if it has holes.
  Index allocated_bytes = 0;
  Index modified_nanoseconds = 0;
  bool is_regular = false;
  unsigned permissions = 0;
  unsigned owner = 0;
  unsigned group = 0;

  [[nodiscard]] bool is_same_file(const FileStatus& other) const {
    return device == other.device && inode == other.inode;
  }

  [[nodiscard]] bool is_same_version(const FileStatus& other) const {
    return is_same_file(other) && bytes == other.bytes && modified_nanoseconds == other.modified_nanoseconds;
  }
};

/// Follows links. Nothing if there is no such file.
[[nodiscard]] std::optional<FileStatus> status_of(const std::string& path);

/// False unless both exist.
[[nodiscard]] bool is_same_file(const std::string& path, const std::string& other);

/// Its size and modification time, as text.
[[nodiscard]] std::string version_of(const std::string& path);

/// Some cluster file systems are mounted without locks.
enum class Locking { taken, held_by_another, unsupported };

/// An open file. Any number of threads may read and write it. Failures are SystemErrors that name it.
class File {
 public:
  /// `flags` and `permissions` are those of `open`. A path that is missing or forbidden is an InputError.
  File(std::string path, int flags, unsigned permissions = 0666);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] FileStatus status() const;

  /// A file that ends too early is an InputError.
  void read(Index offset, void* data, Index bytes) const;
  void write(Index offset, const void* data, Index bytes) const;
  void copy_from(const File& source, Index source_offset, Index offset, Index bytes) const;
  void resize(Index bytes) const;
  /// Gives the room of a range back to the file system, if that can take it. Its bytes are then undefined.
  void discard(Index offset, Index bytes) const;
  void set_modified(Index nanoseconds) const;

  /// Takes `permissions`, and the owner, group and access list of `other`, as far as this user may give them.
  void take_access_from(const std::string& other, unsigned permissions) const;

  /// Sends a range on its way to the disk, which the system would otherwise put off until `sync`.
  void start_write_back(Index offset, Index bytes) const;
  void await_write_back(Index offset, Index bytes) const;
  void sync() const;

  /// A lock that is taken ends with this object, or with the process.
  [[nodiscard]] Locking try_lock() const;

 private:
  [[noreturn]] void fail(const char* action) const;
  void write_back(Index offset, Index bytes, unsigned flags) const;

  std::string path_;
  int descriptor_;
};

}  // namespace crunch::sys
