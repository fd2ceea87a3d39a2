#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "files/codecs/pipeline.hpp"
#include "files/reading/chunk_cache.hpp"
#include "files/reading/chunk_reader.hpp"
#include "files/reading/unwritten.hpp"

namespace crunch::h5 {

/// Lends out the buffers in which chunks are decoded, and so bounds their memory.
class Workbenches {
 public:
  using Bench = DecodingBuffers;
  using Loan = std::unique_ptr<Bench, std::function<void(Bench*)>>;

  explicit Workbenches(Index count) : count_(count) {}

  /// Waits until one is free.
  [[nodiscard]] Loan borrow();

 private:
  Index count_;
  Index lent_ = 0;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Bench>> idle_;
};

/// The memory and the open files that the readers of one input share, however many sources it has.
class Workspace {
 public:
  Workspace(const ChunkNeeds& needs, const StoredType& stored_type, const ReadBudget& budget);

  /// Opens a source again, and closes another if too many are open. So the caller holds the library's lock
  /// for as long as it uses the result.
  [[nodiscard]] Id id_of(const Dataset& dataset);

  [[nodiscard]] OpenDataset opener() {
    return [this](const Dataset& dataset) { return id_of(dataset); };
  }

  /// True for the first few readers that ask. The others open their file for each read.
  [[nodiscard]] bool may_keep_descriptor() { return kept_descriptors_++ < most_open; }

  /// Reads through the library, which knows every layout and filter but uses one thread. `hyperslab` lands at
  /// the origin of an array of `out_shape`.
  void read(const Dataset& dataset, const Hyperslab& hyperslab, std::byte* out, const Shape& out_shape);

  const StoredType& type;
  Workbenches benches;
  ChunkCache cache;

 private:
  static constexpr Index most_open = 32;

  /// By their numbers. The one that was used last is at the back.
  std::deque<std::pair<Index, Handle>> open_;
  Index kept_descriptors_ = 0;
};

/// The file of a dataset, for a reader that goes around the library.
class DatasetFile {
 public:
  /// The caller holds the library's lock.
  DatasetFile(const Dataset& dataset, Workspace& workspace);

  [[nodiscard]] std::shared_ptr<const sys::File> open() const;

 private:
  const Dataset& dataset_;
  std::shared_ptr<const sys::File> kept_;
};

/// Throws InputError if `now` is not the file in which `dataset` was found. Its old offsets mean nothing
/// there.
void require_same_file(const Dataset& dataset, const sys::FileStatus& now);

}  // namespace crunch::h5
