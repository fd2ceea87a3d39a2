#include "crunch/sys/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "crunch/core/error.hpp"
#include "crunch/sys/stop.hpp"

namespace crunch::sys {
namespace {

FileStatus convert(const struct stat& status) {
  return {.device = static_cast<Index>(status.st_dev),
          .inode = static_cast<Index>(status.st_ino),
          .bytes = status.st_size,
          .allocated_bytes = status.st_blocks * 512,
          .modified_nanoseconds = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          .is_regular = S_ISREG(status.st_mode),
          .permissions = status.st_mode & 0777};
}

bool is_disk_failure(int error) { return error == EIO || error == ENOSPC || error == EDQUOT; }

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return convert(status);
}

File::File(std::string path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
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

// Some file systems have no permissions to set, and the result is no worse for that.
void File::set_permissions(unsigned permissions) const { fchmod(descriptor_, permissions); }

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

// Some cluster file systems are mounted without locks. A run there goes on unguarded.
bool File::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

}  // namespace crunch::sys
