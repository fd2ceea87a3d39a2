#pragma once

#include "base/layout/region.hpp"
#include "base/sys/file.hpp"

namespace crunch::sys {

class ThreadPool;

struct ByteRange {
  Index offset = 0;
  Index bytes = 0;
};

/// A row-major array that lies in one piece in a file. The buffers that it reads into and writes from
/// are dense.
class FileArray {
 public:
  FileArray(const File& file, Index offset, const Shape& shape, Index element_bytes);

  void read(const Hyperslab& hyperslab, std::byte* out) const;

  /// Touches no byte outside `region`, so processes can write different regions at once.
  void write(const Region& region, const std::byte* in) const;

  /// The same, for a caller that alone writes `owned`. Short runs are then joined: what lies between them is
  /// read, and written back as it was. Long runs may be shared among the threads of a `pool`.
  void write(const Region& region, const std::byte* in, const Region& owned,
             ThreadPool* pool = nullptr) const;

  /// The bytes that are worth writing back once `region` is written. None if its runs are short, since
  /// later regions then write to the same pages.
  [[nodiscard]] std::optional<ByteRange> settled(const Region& region) const;

 private:
  /// From the first byte of `region` to its last.
  [[nodiscard]] ByteRange span(const Region& region) const;
  [[nodiscard]] Shape transfer_tile(const Shape& count, const Shape& strides, Index largest_gap) const;

  const File* file_;
  Index offset_;
  Shape shape_;
  Shape strides_;
  Index element_bytes_;
};

}  // namespace crunch::sys
