#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "crunch/h5/chunk_codec.hpp"
#include "crunch/h5/reader.hpp"
#include "crunch/sys/file.hpp"

namespace crunch::h5 {

/// Keeps each decoded chunk that a read takes only a part of, until later reads have taken the rest.
/// So a chunk is decoded once, however the slabs cut it. What memory can't hold goes to a nameless file.
class ChunkCache {
 public:
  /// The elements that a read takes from one chunk, and where they go.
  struct Part {
    Selection in_chunk;
    std::byte* out;
    Shape out_strides;
  };

  /// The elements of a chunk that all reads together take, and those that count for this one: an element that
  /// several reads take counts for one of them.
  struct Demand {
    Index of_all;
    Index of_this;
  };

  /// Decodes a chunk, and shows the result to its argument.
  using Decode = std::function<void(const std::function<void(const Bytes&)>&)>;

  ChunkCache(Shape chunk, Index element_bytes, const ReadBudget& budget);

  void copy(Index number, Demand demand, const Part& part, const Decode& decode);

 private:
  struct Entry {
    std::mutex filling;
    Index unread = 0;
    std::byte* in_memory = nullptr;
    std::optional<Index> spilled_at;
  };

  /// Null if the chunk is not worth keeping.
  [[nodiscard]] std::shared_ptr<Entry> claim(Index number, Demand demand);
  void keep(Entry& entry, const Bytes& decoded);
  void add_block(Index chunk_bytes);
  void forget(const Entry& entry);
  void copy_from_memory(const std::byte* decoded, const Part& part) const;
  void copy_from_spill(Index offset, const Part& part) const;

  Shape chunk_;
  Index element_bytes_;
  std::string spill_path_;

  std::mutex mutex_;
  Index free_bytes_;
  std::vector<std::unique_ptr<std::byte, void (*)(void*)>> blocks_;
  std::vector<std::byte*> vacant_memory_;
  std::optional<sys::File> spill_;
  Index spill_end_ = 0;
  std::vector<Index> vacant_offsets_;
  // Last, since an entry gives its room back when it ends.
  std::map<Index, std::shared_ptr<Entry>> entries_;
};

}  // namespace crunch::h5
