#include "base/sys/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "base/sys/stop.hpp"
#include "crunch/core/error.hpp"

namespace crunch::sys {
namespace {

FileStatus convert(const struct stat& status) {
  return {.device = static_cast<Index>(status.st_dev),
          .inode = static_cast<Index>(status.st_ino),
          .bytes = status.st_size,
          .allocated_bytes = status.st_blocks * 512,
          .modified_nanoseconds = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          .is_regular = S_ISREG(status.st_mode),
          .permissions = status.st_mode & 0777,
          .owner = status.st_uid,
          .group = status.st_gid};
}

bool is_disk_failure(int error) { return error == EIO || error == ENOSPC || error == EDQUOT; }

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return convert(status);
}

bool is_same_file(const std::string& path, const std::string& other) {
  const auto status = status_of(path);
  return status && status->is_same_file(status_of(other).value_or(FileStatus{}));
}

std::string version_of(const std::string& path) {
  const FileStatus status = status_of(path).value_or(FileStatus{});
  return fmt::format("{} {}", status.bytes, status.modified_nanoseconds);
}

File::File(std::string path, int flags, unsigned permissions)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, permissions)) {
  if (descriptor_ >= 0) return;
  if (is_disk_failure(errno) || errno == EMFILE || errno == ENOMEM) fail("open");
  throw InputError(fmt::format("cannot open {}: {}", path_, std::strerror(errno)));
}

File::~File() { close(descriptor_); }

void File::fail(const char* action) const {
  throw SystemError(fmt::format("cannot {} {}: {}", action, path_, std::strerror(errno)));
}

FileStatus File::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("examine");
  return convert(status);
}

void File::read(Index offset, void* data, Index bytes) const {
  for (Index done = 0; done < bytes;) {
    const auto count = pread(descriptor_, static_cast<char*>(data) + done, bytes - done, offset + done);
    if (count == 0) throw InputError(fmt::format("{} is truncated: it ends before its data does", path_));
    if (count < 0 && errno != EINTR) fail("read");
    done += std::max<Index>(count, 0);
  }
}

void File::write(Index offset, const void* data, Index bytes) const {
  for (Index done = 0; done < bytes;) {
    const auto count =
        pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, offset + done);
    if (count < 0 && errno != EINTR) fail("write");
    done += std::max<Index>(count, 0);
  }
}

void File::copy_from(const File& source, Index source_offset, Index offset, Index bytes) const {
  std::vector<std::byte> buffer(std::min<Index>(bytes, 4 << 20));
  for (Index done = 0; done < bytes; done += std::ssize(buffer)) {
    throw_if_stopped();
    const Index count = std::min<Index>(std::ssize(buffer), bytes - done);
    source.read(source_offset + done, buffer.data(), count);
    write(offset + done, buffer.data(), count);
    start_write_back(offset + done, count);
  }
}

void File::resize(Index bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) fail("write");
}

void File::discard(Index offset, Index bytes) const {
  if (fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes) != 0 && errno == EIO)
    fail("write");
}

void File::set_modified(Index nanoseconds) const {
  const timespec times[] = {{0, UTIME_OMIT}, {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000}};
  futimens(descriptor_, times);
}

// Some file systems have none of these to set, and the result is no worse for that.
void File::take_access_from(const std::string& other, unsigned permissions) const {
  const auto old = status_of(other);
  if (!old) return;
  // Only root may give a file away. Where even the group can't be kept, its rights must not go to another.
  const bool keeps_group = fchown(descriptor_, old->owner, old->group) == 0 ||
                           fchown(descriptor_, -1, old->group) == 0 || status().group == old->group;
  constexpr const char* list_name = "system.posix_acl_access";
  std::vector<char> list(1 << 16);
  const auto bytes = getxattr(other.c_str(), list_name, list.data(), list.size());
  if (bytes > 0) fsetxattr(descriptor_, list_name, list.data(), bytes, 0);
  fchmod(descriptor_, keeps_group ? permissions : (permissions & ~0070U) | (permissions & 07) << 3);
}

void File::write_back(Index offset, Index bytes, unsigned flags) const {
  // This is only advice, but an error that it reports is not reported again by `sync`.
  if (sync_file_range(descriptor_, offset, bytes, flags) != 0 && is_disk_failure(errno)) fail("write");
}

void File::start_write_back(Index offset, Index bytes) const {
  write_back(offset, bytes, SYNC_FILE_RANGE_WRITE);
}

void File::await_write_back(Index offset, Index bytes) const {
  write_back(offset, bytes, SYNC_FILE_RANGE_WAIT_BEFORE);
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

Locking File::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return Locking::taken;
  return errno == EWOULDBLOCK ? Locking::held_by_another : Locking::unsupported;
}

}  // namespace crunch::sys
