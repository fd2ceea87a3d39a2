#include "crunch/ragged/queue.hpp"

#include <deque>
#include <map>
#include <optional>
#include <stdexcept>
#include <unordered_map>

#include "crunch/pool/detail/pool.hpp"
#include "crunch/ragged/detail/kernel.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

/// A launch on this much keeps a GPU busy for longer than it takes to start.
constexpr Index launch_bytes = Index{8} << 20;

/// A bound on the ring, the maps, the lists and the records, for each block. An item is at least one.
constexpr Index bookkeeping_bytes = 256;

}  // namespace

class RaggedQueue::Packed {
 public:
  Upload blocks;
  const void* values;
  /// By size class, with handles that count from zero.
  std::unordered_map<Index, std::vector<RaggedItem>> items;
  Index count;
};

class RaggedQueue::State {
 public:
  State(std::unique_ptr<RaggedKernel> kernel, const Machine& machine)
      : kernel_(std::move(kernel)), machine_(machine) {}

  [[nodiscard]] const RaggedKernel& kernel() const { return *kernel_; }

  void reserve(const ExecutionSpace& space, Index pool_bytes, Index longest) {
    const Index blocks = std::max<Index>(pool_bytes / block_bytes, 1);
    pool_.emplace(space, blocks, machine_);
    records_ = allocate<RaggedItem>(space, "crunch::ragged::items", blocks);
    kernel_->reserve(space, pool_bytes, longest);
  }

  Index submit(const ExecutionSpace& space, const Packed& slab) {
    const auto admit = [&] {
      const Index oldest = open_.empty() ? next_item_ : open_.front().first_item;
      return next_item_ + slab.count - oldest <= pool_->handle_count() &&
             pool_->admit(space, slab.blocks, slab.values, static_cast<Word>(next_item_));
    };
    while (!admit()) {
      if (open_.empty()) throw std::logic_error("a ragged slab is larger than the pool");
      finish(space, open_.front().ticket);
    }
    open_.push_back({next_ticket_, next_item_, slab.blocks});
    for (const auto& [size_class, items] : slab.items) {
      Waiting& waiting = waiting_.try_emplace(size_class, Waiting{next_ticket_}).first->second;
      waiting.items.insert(waiting.items.end(), items.begin(), items.end());
      for (RaggedItem& item : std::span(waiting.items).last(items.size())) {
        item.handle += static_cast<Word>(next_item_);
        waiting.bytes += item.rows * kernel_->sizes().row_bytes;
      }
    }
    next_item_ += slab.count;
    launch(space, [](const Waiting& waiting) { return waiting.bytes >= launch_bytes; });
    return next_ticket_++;
  }

  void finish(const ExecutionSpace& space, Index ticket) {
    launch(space, [ticket](const Waiting& waiting) { return waiting.oldest_ticket <= ticket; });
    wait_for(space);
    while (!open_.empty() && open_.front().ticket <= ticket) open_.pop_front();
  }

 private:
  struct Waiting {
    Index oldest_ticket;
    Index bytes = 0;
    std::vector<RaggedItem> items{};
  };

  struct OpenSlab {
    Index ticket;
    Index first_item;
    /// Kept until its copy has surely run.
    Upload blocks;
  };

  /// Runs the classes that are `due`, the largest first, and releases their items.
  template <class Due>
  void launch(const ExecutionSpace& space, const Due& due) {
    std::vector<RaggedItem>& items = launched_;
    items.clear();
    std::vector<std::pair<Index, Index>> class_sizes;
    for (auto entry = waiting_.begin(); entry != waiting_.end();) {
      if (!due(entry->second)) {
        ++entry;
        continue;
      }
      items.insert(items.end(), entry->second.items.begin(), entry->second.items.end());
      class_sizes.emplace_back(entry->first, std::ssize(entry->second.items));
      entry = waiting_.erase(entry);
    }
    if (items.empty()) return;

    upload_bytes(space, records_.data(), items.data(), std::ssize(items) * Index{sizeof(RaggedItem)});
    std::vector<ItemList> classes;
    Index first = 0;
    for (const auto& [size_class, count] : class_sizes) {
      classes.push_back(ItemList{pool_->view(), size_class, items, records_.data()}.part(first, count));
      first += count;
    }
    kernel_->run_classes(space, classes);
    held_.clear();
    for (const RaggedItem& item : items)
      held_.push_back({item.handle, item.rows * kernel_->sizes().row_bytes});
    pool_->release(space, held_);
  }

  std::unique_ptr<RaggedKernel> kernel_;
  Machine machine_;
  std::optional<BlockPool> pool_;
  Buffer<RaggedItem> records_;
  std::map<Index, Waiting, std::greater<>> waiting_;
  std::deque<OpenSlab> open_;
  /// Of the last launch. Fresh memory for each would cost more than filling it.
  std::vector<RaggedItem> launched_;
  std::vector<BlockPool::Held> held_;
  Index next_ticket_ = 0;
  Index next_item_ = 0;
};

RaggedQueue::RaggedQueue(std::unique_ptr<RaggedKernel> kernel, const Machine& machine)
    : state_(std::make_unique<State>(std::move(kernel), machine)) {}
RaggedQueue::RaggedQueue(RaggedQueue&&) noexcept = default;
RaggedQueue& RaggedQueue::operator=(RaggedQueue&&) noexcept = default;
RaggedQueue::~RaggedQueue() = default;

Index RaggedQueue::result_size(Index rows) const { return state_->kernel().result_size(rows); }

Index RaggedQueue::pool_bytes(Index rows) const {
  return ItemTree(rows * state_->kernel().sizes().row_bytes).blocks() * block_bytes;
}

Index RaggedQueue::bytes(Index pool_bytes, Index longest) const {
  return pool_bytes + pool_bytes / block_bytes * bookkeeping_bytes +
         state_->kernel().work_bytes(pool_bytes, longest);
}

void RaggedQueue::reserve(const ExecutionSpace& space, Index pool_bytes, Index longest) {
  state_->reserve(space, pool_bytes, longest);
}

std::shared_ptr<const RaggedQueue::Packed> RaggedQueue::pack(const ExecutionSpace& space,
                                                             const RaggedSlab& slab) const {
  const ProfilingRegion region("crunch::RaggedQueue::pack");
  const RaggedKernel& kernel = state_->kernel();
  const auto element = [&](const void* array, Index index) {
    return array == nullptr ? nullptr
                            : static_cast<const char*>(array) + index * kernel.sizes().element_bytes;
  };
  const Index count = std::max<Index>(std::ssize(slab.offsets) - 1, 0);
  Packed packed{Upload(space, slab.offsets, kernel.sizes().row_bytes), slab.values, {}, count};
  for (Index item = 0, first = 0; item < count; ++item) {
    const Index rows = slab.offsets[item + 1] - slab.offsets[item];
    packed.items[kernel.size_class(rows)].push_back(
        {static_cast<Word>(item), rows, const_cast<char*>(element(slab.results, first)),
         element(slab.addends, first), element(slab.vectors, item * slab.vector_pitch)});
    first += kernel.result_size(rows);
  }
  return std::make_shared<const Packed>(std::move(packed));
}

Index RaggedQueue::submit(const ExecutionSpace& space, const Packed& packed) {
  const ProfilingRegion region("crunch::RaggedQueue::submit");
  return state_->submit(space, packed);
}
Index RaggedQueue::submit(const ExecutionSpace& space, const RaggedSlab& slab) {
  return submit(space, *pack(space, slab));
}
void RaggedQueue::finish(const ExecutionSpace& space, Index ticket) {
  const ProfilingRegion region("crunch::RaggedQueue::finish");
  state_->finish(space, ticket);
}
std::string RaggedQueue::describe() const { return state_->kernel().describe(); }

}  // namespace crunch
