#include "crunch/h5/reader.hpp"

#include <fcntl.h>

#include <cstring>

#include "crunch/h5/chunk_reader.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/sys/file_array.hpp"
#include "crunch/sys/thread_pool.hpp"

namespace crunch::h5 {
namespace {

class LibraryReader final : public Reader {
 public:
  explicit LibraryReader(const Dataset& dataset) : dataset_(dataset) {}

  void read(const Selection& selection, std::byte* out, sys::ThreadPool& /*pool*/) override {
    dataset_.read(selection, out, selection.count);
  }

 private:
  const Dataset& dataset_;
};

/// Contiguous data needs no library, and several threads copy it from the page cache faster than one.
class ContiguousReader final : public Reader {
 public:
  explicit ContiguousReader(const Dataset& dataset)
      : element_bytes_(dataset.type.element.bytes()),
        file_(file_of(dataset.id), O_RDONLY),
        array_(file_, static_cast<Index>(H5Dget_offset(dataset.id)), dataset.storage.shape, element_bytes_) {}

  void read(const Selection& selection, std::byte* out, sys::ThreadPool& pool) override {
    constexpr Index piece_bytes = 1 << 20;
    const Partition pieces(whole(selection.count), run_tile(selection.count, piece_bytes / element_bytes_));
    const Shape strides = dense_strides(selection.count);
    pool.for_each(pieces.size(), [&](Index i) {
      const Region piece = pieces[i];
      array_.read(selection.part(piece), out + offset_of(piece.start, strides) * element_bytes_);
    });
  }

 private:
  Index element_bytes_;
  sys::File file_;
  sys::FileArray array_;
};

}  // namespace

void Dataset::read(const Selection& selection, std::byte* out, const Shape& out_shape) const {
  // Where nothing was written and the fill time is "never", the library leaves the buffer as it is.
  std::memset(out, 0, element_count(out_shape) * type.element.bytes());
  const auto lock = lock_library();
  const Handle file_space(reading(H5Dget_space(id)));
  const Handle memory_space = make_space(out_shape);
  select_in(file_space, selection);
  select_in(memory_space, select(whole(selection.count)));
  reading(H5Dread(id, type.memory, memory_space, file_space, H5P_DEFAULT, out));
}

std::unique_ptr<Reader> make_reader(const Dataset& dataset, const Wanted& wanted, const ReadBudget& budget) {
  const Storage& storage = dataset.storage;
  if (storage.placement == Placement::chunked) return make_chunk_reader(dataset, wanted, budget);
  // In a file with a user block, unallocated data has an offset that looks valid. Its size tells.
  if (storage.placement == Placement::contiguous && dataset.type.is_native &&
      H5Dget_storage_size(dataset.id) > 0) {
    return std::make_unique<ContiguousReader>(dataset);
  }
  return std::make_unique<LibraryReader>(dataset);
}

}  // namespace crunch::h5
