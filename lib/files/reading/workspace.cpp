#include "files/reading/workspace.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"

namespace crunch::h5 {

Workbenches::Loan Workbenches::borrow() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return lent_ < count_; });
  ++lent_;
  if (idle_.empty()) idle_.push_back(std::make_unique<Bench>());
  Bench* bench = idle_.back().release();
  idle_.pop_back();
  return {bench, [this](Bench* used) {
            const std::scoped_lock returning(mutex_);
            idle_.emplace_back(used);
            --lent_;
            returned_.notify_one();
          }};
}

Workspace::Workspace(const ChunkNeeds& needs, const StoredType& stored_type, const ReadBudget& budget)
    : type(stored_type),
      benches(std::max<Index>(1, budget.decode_bytes / std::max<Index>(1, needs.decode_bytes))),
      cache(needs.chunk_bytes, type.bytes(), budget) {}

Id Workspace::id_of(const Dataset& dataset) {
  if (dataset.id.is_open()) return dataset.id;
  const auto found = std::ranges::find(open_, dataset.number, [](const auto& entry) { return entry.first; });
  if (found != open_.end()) {
    std::rotate(found, found + 1, open_.end());
    return open_.back().second;
  }
  if (std::ssize(open_) == most_open) open_.pop_front();
  Handle opened = open_object(open_file(dataset.address.file), dataset.address.path);
  require_same_file(dataset, sys::status_of(file_of(opened)).value_or(sys::FileStatus{}));
  // The buffers were sized for the chunks that it had.
  if (storage_of(opened).chunk != dataset.storage.chunk) throw InputError("was rewritten during the run");
  return open_.emplace_back(dataset.number, std::move(opened)).second;
}

void Workspace::read(const Dataset& dataset, const Hyperslab& hyperslab, std::byte* out,
                     const Shape& out_shape) {
  // Where nothing was written and the fill time is "never", the library leaves the buffer as it is.
  std::memset(out, 0, element_count(out_shape) * type.bytes());
  const auto lock = lock_library();
  const Id id = id_of(dataset);
  note_unwritten(dataset, id, hyperslab);
  const Handle file_space(reading(H5Dget_space(id)));
  const Handle memory_space = make_space(out_shape);
  select_in(file_space, hyperslab);
  select_in(memory_space, select(whole(hyperslab.count)));
  reading(H5Dread(id, type.memory, memory_space, file_space, H5P_DEFAULT, out));
}

DatasetFile::DatasetFile(const Dataset& dataset, Workspace& workspace) : dataset_(dataset) {
  if (workspace.may_keep_descriptor()) kept_ = open();
}

std::shared_ptr<const sys::File> DatasetFile::open() const {
  if (kept_) return kept_;
  auto file = std::make_shared<const sys::File>(dataset_.file, O_RDONLY);
  require_same_file(dataset_, file->status());
  return file;
}

void require_same_file(const Dataset& dataset, const sys::FileStatus& now) {
  if (!now.is_same_file(dataset.status)) throw InputError("was replaced during the run");
}

}  // namespace crunch::h5
