// A write to tmpfs holds the file's lock while it takes pages and fills them, so further threads gain nothing
// by writing. Faults in a mapping take pages side by side. A file on a disk is left to plain writes, since
// the disk is what they wait for.

#include "base/sys/parallel_write.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace crunch::sys {
namespace {

/// The pages of every processor divide it.
constexpr Index largest_page = 64 << 10;
constexpr Index largest_piece = 4 << 20;
/// More only wait for each other within the system.
constexpr int writers = 6;

bool is_in_memory(const File& file) {
  struct statfs system{};
  return fstatfs(file.descriptor(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

/// A range of a file, from the start of a page on.
class Mapping {
 public:
  Mapping(const File& file, Index first, Index end)
      : first_(first),
        bytes_(end - first),
        data_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), first)) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (data_ != MAP_FAILED) munmap(data_, bytes_);
  }

  /// Fills a part of it, and says whether that went well.
  [[nodiscard]] bool fill(Index offset, const std::byte* data, Index bytes) const {
    if (data_ == MAP_FAILED) return false;
    std::byte* const place = static_cast<std::byte*>(data_) + (offset - first_);
    const iovec to{place, static_cast<std::size_t>(bytes)};
    const iovec from{const_cast<std::byte*>(data), static_cast<std::size_t>(bytes)};
    // The system makes the copy, since it returns an error where a store of ours would raise SIGBUS, as on a
    // full disk.
    const bool is_filled = process_vm_readv(getpid(), &to, 1, &from, 1, 0) == bytes;
    // Mapped pages count as the process's memory. The file keeps them.
    madvise(place - offset % largest_page, offset % largest_page + bytes, MADV_DONTNEED);
    return is_filled;
  }

 private:
  Index first_;
  Index bytes_;
  void* data_;
};

}  // namespace

void write_in_parallel(const File& file, Index offset, const std::byte* data, Index bytes, ThreadPool& pool) {
  // With fewer threads, the page faults cost more than sharing the work gains.
  constexpr int fewest_threads = 4;
  if (bytes < largest_piece || pool.threads() < fewest_threads || !is_in_memory(file))
    return file.write(offset, data, bytes);
  const Index start = offset - offset % largest_page;
  const Index end = offset + bytes;
  const Mapping mapping(file, start, end);
  // Each writer gets equally many pieces, so that none is left alone with the last.
  const Index pieces = round_up(ceil_div(end - start, largest_piece), Index{writers});
  const Index piece_bytes = round_up(ceil_div(end - start, pieces), largest_page);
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
