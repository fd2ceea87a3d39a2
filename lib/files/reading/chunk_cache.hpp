#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/sys/file.hpp"
#include "files/reading/reader.hpp"

namespace crunch::h5 {

/// Keeps each decoded chunk that a read takes only a part of, until later reads have taken the rest.
/// So a chunk is decoded once, however the slabs cut it. What memory can't hold goes to a nameless file.
class ChunkCache {
 public:
  /// The number of a dataset, and that of one of its chunks.
  using Key = std::pair<Index, Index>;

  /// The elements that a read takes from one chunk, and where they go.
  struct Part {
    const Shape& chunk;
    Hyperslab in_chunk;
    std::byte* out;
    const Shape& out_strides;
  };

  /// The elements of a chunk that all reads together take, and those that count for this one: an element that
  /// several reads take counts for one of them.
  struct Demand {
    Index of_all;
    Index of_this;
  };

  /// Decodes a chunk, and shows the result to its argument.
  using Decode = std::function<void(const std::function<void(ByteView)>&)>;

  /// No chunk is larger than `chunk_bytes`.
  ChunkCache(Index chunk_bytes, Index element_bytes, const ReadBudget& budget);

  void copy(Key key, Demand demand, const Part& part, const Decode& decode);

 private:
  struct Entry {
    std::mutex filling;
    Index unread = 0;
    std::byte* in_memory = nullptr;
    std::optional<Index> spilled_at;
  };

  /// Null if the chunk is not worth keeping.
  [[nodiscard]] std::shared_ptr<Entry> claim(Key key, Demand demand);
  void keep(Entry& entry, ByteView decoded);
  void add_block();
  void forget(const Entry& entry);
  void copy_from_memory(const std::byte* decoded, const Part& part) const;
  void copy_from_spill(Index offset, const Part& part) const;

  Index chunk_bytes_;
  Index element_bytes_;
  std::string spill_path_;
  /// For sparse reads. Otherwise zero, and no entry ends before its chunk has been read.
  std::size_t most_entries_ = 0;

  std::mutex mutex_;
  Index free_bytes_;
  std::vector<std::unique_ptr<std::byte, void (*)(void*)>> blocks_;
  std::vector<std::byte*> vacant_memory_;
  std::optional<sys::File> spill_;
  Index spill_end_ = 0;
  std::vector<Index> vacant_offsets_;
  std::deque<Key> latest_;
  // Last, since an entry gives its room back when it ends.
  std::map<Key, std::shared_ptr<Entry>> entries_;
};

}  // namespace crunch::h5
