// A write to tmpfs holds the file's lock while it takes pages and fills them, so further threads gain nothing
// by writing. Faults in a mapping take pages side by side, and a mapping can ask for huge ones, which spares
// most of the system's bookkeeping. A file on a disk is left to plain writes, since the disk is what they
// wait for.

#include "base/sys/parallel_write.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace crunch::sys {
namespace {

/// A huge page, of which each writer takes one at a time.
constexpr Index piece_bytes = 2 << 20;
/// More only wait for each other within the system.
constexpr int writers = 8;
/// MADV_POPULATE_WRITE and MADV_COLLAPSE, which older C libraries don't name. A system before Linux 6.1
/// refuses the second, and its pages stay small.
constexpr int populate = 23;
constexpr int collapse = 25;

bool is_in_memory(const File& file) {
  struct statfs system{};
  return fstatfs(file.descriptor(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

/// Whole pieces of a file, at an address where huge pages can lie.
class Mapping {
 public:
  Mapping(const File& file, Index first, Index end)
      : first_(first),
        room_bytes_(end - first + piece_bytes),
        room_(mmap(nullptr, room_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (room_ == MAP_FAILED) return;
    const std::uintptr_t before = -reinterpret_cast<std::uintptr_t>(room_) % piece_bytes;
    data_ = mmap(static_cast<std::byte*>(room_) + before, end - first, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_FIXED, file.descriptor(), first);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (room_ != MAP_FAILED) munmap(room_, room_bytes_);
  }

  /// Fills a part of one piece, and says whether that went well.
  [[nodiscard]] bool fill(Index offset, const std::byte* data, Index bytes) {
    if (data_ == MAP_FAILED) return false;
    std::byte* const place = static_cast<std::byte*>(data_) + (offset - first_);
    std::byte* const piece = place - offset % piece_bytes;
    // Only a piece that has some page can be made huge. It keeps its contents.
    if (has_huge_pages_ && (madvise(piece, 1, populate) != 0 || madvise(piece, piece_bytes, collapse) != 0))
      has_huge_pages_ = false;
    const iovec to{place, static_cast<std::size_t>(bytes)};
    const iovec from{const_cast<std::byte*>(data), static_cast<std::size_t>(bytes)};
    // The system makes the copy, since it returns an error where a store of ours would raise SIGBUS, as on a
    // full disk.
    const bool is_filled = process_vm_readv(getpid(), &to, 1, &from, 1, 0) == bytes;
    // Mapped pages count as the process's memory. The file keeps them.
    madvise(piece, piece_bytes, MADV_DONTNEED);
    return is_filled;
  }

 private:
  Index first_;
  Index room_bytes_;
  void* room_;
  void* data_ = MAP_FAILED;
  /// A system that has none left may search for long, so it isn't asked again.
  std::atomic<bool> has_huge_pages_ = true;
};

}  // namespace

void write_in_parallel(const File& file, Index offset, const std::byte* data, Index bytes, ThreadPool& pool) {
  // With fewer threads, the page faults cost more than sharing the work gains.
  constexpr int fewest_threads = 4;
  if (bytes < 2 * piece_bytes || pool.threads() < fewest_threads || !is_in_memory(file))
    return file.write(offset, data, bytes);
  const Index start = offset - offset % piece_bytes;
  const Index end = offset + bytes;
  Mapping mapping(file, start, round_up(end, piece_bytes));
  std::atomic<Index> next = start;
  pool.for_each(writers, [&](Index /*writer*/) {
    for (Index piece = 0; (piece = next.fetch_add(piece_bytes)) < end;) {
      const Index first = std::max(piece, offset);
      const Index count = std::min(piece + piece_bytes, end) - first;
      const std::byte* const part = data + (first - offset);
      // A plain write either succeeds after all, or says what is wrong.
      if (!mapping.fill(first, part, count)) file.write(first, part, count);
    }
  });
}

}  // namespace crunch::sys
