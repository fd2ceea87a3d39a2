#include "files/reading/chunk_cache.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/sys/file_array.hpp"
#include "base/sys/strided_copy.hpp"

namespace crunch::h5 {

ChunkCache::ChunkCache(Index chunk_bytes, Index element_bytes, const ReadBudget& budget)
    : chunk_bytes_(chunk_bytes),
      element_bytes_(element_bytes),
      spill_path_(budget.spill_path),
      free_bytes_(budget.cache_bytes) {
  constexpr Index enough_bytes = 128 << 20;
  if (budget.is_sparse)
    most_entries_ = std::max<Index>(std::min(free_bytes_, enough_bytes) / std::max<Index>(chunk_bytes, 1), 1);
}

void ChunkCache::copy(Key key, Demand demand, const Part& part, const Decode& decode) {
  const auto entry = claim(key, demand);
  if (!entry) {
    decode([&](ByteView decoded) { copy_from_memory(decoded.data(), part); });
    return;
  }
  std::unique_lock filling(entry->filling);
  if (entry->in_memory == nullptr && !entry->spilled_at) {
    decode([&](ByteView decoded) {
      copy_from_memory(decoded.data(), part);
      keep(*entry, decoded);
    });
    return;
  }
  filling.unlock();
  if (entry->spilled_at) {
    copy_from_spill(*entry->spilled_at, part);
  } else {
    copy_from_memory(entry->in_memory, part);
  }
}

std::shared_ptr<ChunkCache::Entry> ChunkCache::claim(Key key, Demand demand) {
  if (demand.of_this == demand.of_all) return nullptr;
  // An entry takes the lock as it ends.
  decltype(entries_)::node_type oldest;
  const std::scoped_lock lock(mutex_);
  // The reads that count may all be over, and then none would end the entry.
  if (demand.of_this == 0 && !entries_.contains(key)) return nullptr;
  auto entry = entries_[key];
  if (!entry) {
    entry = entries_[key] = std::shared_ptr<Entry>(new Entry, [this](const Entry* ended) {
      forget(*ended);
      delete ended;
    });
    entry->unread = demand.of_all;
    if (most_entries_ > 0) latest_.push_back(key);
    if (latest_.size() > most_entries_) {
      oldest = entries_.extract(latest_.front());
      latest_.pop_front();
    }
  }
  entry->unread -= demand.of_this;
  if (entry->unread <= 0) entries_.erase(key);
  return entry;
}

void ChunkCache::keep(Entry& entry, ByteView decoded) {
  const Index bytes = std::ssize(decoded);
  std::unique_lock lock(mutex_);
  if (vacant_memory_.empty() && chunk_bytes_ <= free_bytes_) add_block();
  if (!vacant_memory_.empty()) {
    entry.in_memory = vacant_memory_.back();
    vacant_memory_.pop_back();
    lock.unlock();
    std::memcpy(entry.in_memory, decoded.data(), bytes);
    return;
  }
  if (spill_path_.empty()) return;
  if (!spill_) {
    static std::atomic<int> files_made{0};
    spill_.emplace(spill_path_ + std::to_string(files_made++), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
    unlink(spill_->path().c_str());
  }
  if (vacant_offsets_.empty())
    vacant_offsets_.push_back(std::exchange(spill_end_, spill_end_ + chunk_bytes_));
  const Index offset = vacant_offsets_.back();
  vacant_offsets_.pop_back();
  lock.unlock();
  spill_->write(offset, decoded.data(), bytes);
  entry.spilled_at = offset;
}

/// The cache can grow to gigabytes before the first slab is whole. In small pages, taking that memory and
/// giving it back would last longer than inflating into it.
void ChunkCache::add_block() {
  constexpr Index huge_page = 2 << 20;
  const Index chunks = std::max<Index>(1, std::min(free_bytes_, 16 * huge_page) / chunk_bytes_);
  const Index bytes = round_up(chunks * chunk_bytes_, huge_page);
  auto* block = static_cast<std::byte*>(std::aligned_alloc(huge_page, bytes));
  if (block == nullptr) throw std::bad_alloc();
  blocks_.emplace_back(block, std::free);
  madvise(block, bytes, MADV_HUGEPAGE);
  free_bytes_ -= bytes;
  for (Index i = chunks - 1; i >= 0; --i) vacant_memory_.push_back(block + i * chunk_bytes_);
}

void ChunkCache::forget(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  if (entry.in_memory != nullptr) vacant_memory_.push_back(entry.in_memory);
  if (entry.spilled_at) vacant_offsets_.push_back(*entry.spilled_at);
}

void ChunkCache::copy_from_memory(const std::byte* decoded, const Part& part) const {
  Shape strides = sys::byte_strides(part.chunk, element_bytes_);
  const std::byte* first = decoded + offset_of(part.in_chunk.start, strides);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= part.in_chunk.step[axis];
  sys::strided_copy(first, strides, part.out, part.out_strides, part.in_chunk.count, element_bytes_);
}

void ChunkCache::copy_from_spill(Index offset, const Part& part) const {
  const Shape& count = part.in_chunk.count;
  const Partition pieces(whole(count), run_tile(count, (256 << 10) / element_bytes_));
  const sys::FileArray spilled(*spill_, offset, part.chunk, element_bytes_);
  Bytes buffer(pieces[0].size() * element_bytes_);
  for (Index i = 0; i < pieces.size(); ++i) {
    const Region piece = pieces[i];
    spilled.read(part.in_chunk.part(piece), buffer.data());
    sys::strided_copy(buffer.data(), sys::byte_strides(piece.count, element_bytes_),
                      part.out + offset_of(piece.start, part.out_strides), part.out_strides, piece.count,
                      element_bytes_);
  }
}

}  // namespace crunch::h5
