#include "files/hdf5/live_files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/sys/file.hpp"

namespace crunch::h5 {
namespace {

/// The library's writers hold an exclusive lock. Ours is shared, and lasts for two system calls.
bool is_locked(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_refused = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return is_refused;
}

/// Finds a writer on this machine that has turned the library's locks off.
bool is_open_for_writing(const sys::FileStatus& file) {
  const std::string own = "/proc/" + std::to_string(getpid()) + "/";
  const auto writes = [&](const std::string& link) {
    // Such a link has the permissions with which its file was opened.
    struct stat status{};
    return !link.starts_with(own) && lstat(link.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0 &&
           sys::status_of(link).value_or(sys::FileStatus{}).is_same_file(file);
  };
  glob_t links{};
  glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, nullptr, &links);
  const bool is_found = std::any_of(links.gl_pathv, links.gl_pathv + links.gl_pathc, writes);
  globfree(&links);
  return is_found;
}

}  // namespace

WriterMark writer_mark(const std::string& path) {
  const auto status = sys::status_of(path);
  if (!status || !status->is_regular) return {};
  const sys::File file(path, O_RDONLY);
  std::array<unsigned char, 24> head{};
  // The superblock follows a user block, whose size is a power of two.
  for (Index at = 0; at + std::ssize(head) <= status->bytes; at = std::max<Index>(512, 2 * at)) {
    file.read(at, head.data(), head.size());
    if (std::memcmp(head.data(), "\x89HDF\r\n\x1a\n", 8) != 0) continue;
    const unsigned version = head[8];
    const unsigned flags = head[version < 2 ? 20 : 11];
    const bool is_set = (flags & 5U) != 0;
    return {.is_set = is_set, .is_binding = is_set && version >= 3, .is_swmr = (flags & 4U) != 0};
  }
  return {};
}

bool is_held_by_writer(const std::string& path) {
  // Asking for the lock could make another program's opening fail, so only a marked file is asked.
  const WriterMark mark = writer_mark(path);
  if (!mark.is_set || mark.is_binding) return mark.is_set;
  return is_locked(path) || is_open_for_writing(sys::status_of(path).value_or(sys::FileStatus{}));
}

}  // namespace crunch::h5
