#include "crunch/ragged/detail/dense_copies.hpp"

#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/threads.hpp"

namespace crunch {
namespace {

/// The words that one call copies.
constexpr Index run_words = on_gpu ? 1 : block_words;

/// The offsets are the item, and a word of it.
struct CopyRun {
  PoolView pool;
  const RaggedItem* items;
  Index words;
  /// One of the two is null.
  Word* gathered;
  const Word* results;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    const RaggedItem& item = items[at[0]];
    const Index place = at[0] * words + at[1];
    const Word* const from =
        gathered != nullptr ? pool.item(item.handle).address<Word>(at[1]) : results + place;
    Word* const to = gathered != nullptr ? gathered + place : static_cast<Word*>(item.result) + at[1];
    if constexpr (on_gpu) {
      *to = *from;
    } else {
      memcpy(to, from, std::min(Index{run_words}, words - at[1]) * sizeof(Word));
    }
  }
};

void copy(const ExecutionSpace& space, const ItemList& items, Index bytes, void* gathered,
          const void* results) {
  const Index words = bytes / Index{sizeof(Word)};
  launch_elementwise(
      "crunch::ragged::copy", space,
      BatchAxes<2>({items.size(), ceil_div(words, run_words)}, {Shape{1, 0}, Shape{0, run_words}}),
      CopyRun{items.pool, items.on_device, words, static_cast<Word*>(gathered),
              static_cast<const Word*>(results)});
}

}  // namespace

void gather(const ExecutionSpace& space, const ItemList& items, Index bytes, void* dense) {
  copy(space, items, bytes, dense, nullptr);
}

void scatter(const ExecutionSpace& space, const ItemList& items, Index bytes, const void* dense) {
  copy(space, items, bytes, nullptr, dense);
}

DenseRoom::DenseRoom(Index pool_bytes, Index longest_bytes, const Machine& machine)
    : threads_(machine.threads) {
  // An item of this size has enough teams to keep the threads busy by itself.
  constexpr Index long_item_bytes = Index{4} << 20;
  const Index wanted = threads_ * round_up(std::min(longest_bytes, long_item_bytes), alignment);
  bytes_ = std::max(longest_bytes, std::min(pool_bytes, wanted));
}

void DenseRoom::reserve(const ExecutionSpace& space) {
  room_ = allocate<std::byte>(space, "crunch::ragged::dense_room", bytes_);
}

void DenseRoom::for_each(const ExecutionSpace& space, const ItemList& items, Index row_bytes,
                         const std::function<void(const RaggedItem&, const void*)>& body) const {
  const auto bytes_of = [&](Index item) { return items.on_host[item].rows * row_bytes; };
  const auto run = [&](Index item, std::byte* values) {
    gather(space, items.part(item, 1), bytes_of(item), values);
    body(items.on_host[item], values);
  };
  for_each_on_host(items.size(), threads_, [&](Index item, int thread) {
    if (bytes_of(item) <= thread_bytes()) run(item, room_.data() + thread * thread_bytes());
  });
  for (Index item = 0; item < items.size(); ++item) {
    if (bytes_of(item) > thread_bytes()) run(item, room_.data());
  }
}

}  // namespace crunch
