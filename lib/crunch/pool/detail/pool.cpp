#include "crunch/pool/detail/pool.hpp"

#include <bit>

#include "crunch/core/error.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

/// `release_start` is the reservation of the release in progress.
enum Counter { read_count, write_count, release_start, counter_count };

struct Ring {
  Word* ids;
  Word mask;

  CRUNCH_INLINE Word& operator[](Word count) const { return ids[count & mask]; }
};

struct FillRing {
  Ring ring;
  Word first_count;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    ring[first_count + static_cast<Word>(at[0])] = static_cast<Word>(at[0]);
  }
};

/// One atomic add claims a stretch of the ring for a whole upload or release.
struct Reserve {
  Word* counter;
  Word count;
  Word* start;

  CRUNCH_INLINE void operator()(const Offsets<1>& /*at*/) const { *start = atomic_add(counter, count); }
};

void reserve(const ExecutionSpace& space, const Reserve& reservation) {
  launch_elementwise("crunch::pool::reserve", space, BatchAxes<1>({}, {Shape{}}), reservation);
}

/// Gives each of `count` tasks to a group of lanes: a warp, or on a CPU the one lane.
template <class Task>
struct TaskKernel {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 32;

  Task task;
  Divisor group;
  Tiling<Index> tasks;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*scratch*/) const {
    for_each_tile<Mapping::direct>(lanes.team(), tasks, [&](const Tile<Index>& own) CRUNCH_INLINED {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        const Division place = group.divide(lane.rank);
        const Worker groups{place.quotient, group.divide(lane.count).quotient};
        for_each_index(groups, static_cast<int>(own.size()), [&](int i) CRUNCH_INLINED {
          task(own.begin + i, Worker{place.remainder, group.value()});
        });
      });
    });
  }
};

template <class Task>
void launch_tasks(const char* label, const ExecutionSpace& space, const Machine& machine, Index count,
                  const Task& task) {
  using Kernel = TaskKernel<Task>;
  const Kernel kernel{task, Divisor(machine.is_cpu ? 1 : warp_lanes), {.end = count, .size = 16}};
  launch_teams(label, space,
               {workers_for<Mapping::direct>(kernel.tasks), machine.is_cpu ? 1 : Kernel::max_lanes, 0,
                machine.lane_order},
               kernel);
}

struct CopySource {
  const BlockSource* sources;
  const Word* lists;
  const Word* payload;
  const Word* reservation;
  Word first_handle;
  Ring ring;
  Ring heads;
  Word* blocks;

  CRUNCH_INLINE void operator()(Index number, const Worker& lane) const {
    const BlockSource source = sources[number];
    const Word place = *reservation + source.id.index();
    if (source.id.kind() != BlockKind::data) return copy_list(source, ring[place], lane);
    for (int word = 0; word < source.words; word += block_words) {
      copy_data(payload + source.first_word + word, std::min(int{block_words}, source.words - word),
                blocks + Index{ring[place + word / block_words]} * block_words, lane);
    }
  }

  CRUNCH_INLINE void copy_list(const BlockSource& source, Word index, const Worker& lane) const {
    Word* const block = blocks + Index{index} * block_words;
    const int first_id = source.id.kind() == BlockKind::head ? int{Head::first_id} : 0;
    for_each_index(lane, source.words, [&](int i) CRUNCH_INLINED {
      Word word = lists[source.first_word + i];
      if (i >= first_id) {
        const BlockId child{word};
        word = BlockId::of(child.kind(), ring[*reservation + child.index()]).bits;
      } else if (i == Head::handle) {
        word += first_handle;
        heads[word] = BlockId::of(BlockKind::head, index).bits;
      }
      block[i] = word;
    });
  }

  CRUNCH_INLINE static void copy_data(const Word* from, int words, Word* to, const Worker& lane) {
    if (!CRUNCH_ON_DEVICE && lane.count == 1) {
      memcpy(to, from, words * sizeof(Word));
      return;
    }
    constexpr int depth = block_words / warp_lanes;
    Word held[depth];
    CRUNCH_UNROLL
    for (int i = 0; i < depth; ++i) held[i] = from[std::min(lane.rank + i * warp_lanes, words - 1)];
    CRUNCH_UNROLL
    for (int i = 0; i < depth; ++i) to[lane.rank + i * warp_lanes] = held[i];
  }
};

struct ReleaseItem {
  PoolView pool;
  const Word* releases;
  const Word* start;
  Ring ring;

  CRUNCH_INLINE void operator()(Index number, const Worker& lane) const {
    const Word handle = releases[2 * number];
    const PooledItem item = pool.item(handle);
    const ItemTree tree(item.bytes());
    Word next = *start + releases[2 * number + 1];
    for (int level = 0; level <= tree.depth; ++level) {
      const auto count = static_cast<int>(tree.blocks_on(level));
      for_each_index(lane, count, [&](int i) CRUNCH_INLINED { ring[next + i] = item.id(level, i).index(); });
      next += count;
    }
    if (lane.rank == 0) ring[next] = pool.head(handle).index();
  }
};

Ring ring_of(const Buffer<Word>& words) { return {words.data(), static_cast<Word>(words.size() - 1)}; }

}  // namespace

BlockPool::BlockPool(const ExecutionSpace& space, Index blocks, const Machine& machine, Word first_count)
    : machine_(machine), free_(blocks) {
  if (blocks >= Index{1} << BlockId::index_bits) throw InputError("a block pool holds less than 512 GiB");
  const auto ring_size = static_cast<Index>(std::bit_ceil(static_cast<Word>(blocks)));
  blocks_ = allocate<Word>(space, "crunch::pool::blocks", blocks * block_words);
  ring_ = allocate<Word>(space, "crunch::pool::ring", ring_size);
  heads_ = allocate<Word>(space, "crunch::pool::heads", ring_size);
  releases_ = allocate<Word>(space, "crunch::pool::releases", 2 * blocks);
  launch_elementwise("crunch::pool::fill_ring", space, BatchAxes<1>({blocks}, {Shape{1}}),
                     FillRing{ring_of(ring_), first_count});
  counters_ = upload(space, "crunch::pool::counters",
                     std::vector<Word>{first_count, first_count + static_cast<Word>(blocks), 0});
}

bool BlockPool::admit(const ExecutionSpace& space, const Upload& items, const void* payload,
                      Word first_handle) {
  if (items.blocks > free_) return false;
  const ProfilingRegion region("crunch::BlockPool::admit");
  free_ -= items.blocks;
  reserve(space, {counters_.data() + read_count, static_cast<Word>(items.blocks), items.reservation.data()});
  launch_tasks(
      "crunch::pool::copy", space, machine_, static_cast<Index>(items.sources.size()),
      CopySource{items.sources.data(), items.lists.data(), static_cast<const Word*>(payload),
                 items.reservation.data(), first_handle, ring_of(ring_), ring_of(heads_), blocks_.data()});
  admitting_.push_back(std::make_shared<const ExecutionSpace>(space));
  return true;
}

void BlockPool::release(const ExecutionSpace& space, std::span<const Held> items) {
  const ProfilingRegion region("crunch::BlockPool::release");
  // This list is made before any wait, while the items' kernels still run.
  std::vector<Word> releases;
  releases.reserve(2 * items.size());
  Word count = 0;
  for (const Held& item : items) {
    releases.insert(releases.end(), {item.handle, count});
    count += static_cast<Word>(ItemTree(item.bytes).blocks());
  }
  // The ids written here may land on places in the ring that an earlier upload has claimed and not read.
  for (const auto& other : std::exchange(admitting_, {})) wait_for(*other);
  upload_bytes(space, releases_.data(), releases.data(), std::ssize(releases) * Index{sizeof(Word)});
  reserve(space, {counters_.data() + write_count, count, counters_.data() + release_start});
  launch_tasks("crunch::pool::release", space, machine_, std::ssize(items),
               ReleaseItem{view(), releases_.data(), counters_.data() + release_start, ring_of(ring_)});
  // Only now may an upload on another instance count on these ids.
  wait_for(space);
  free_ += count;
}

std::vector<Word> BlockPool::free_ids(const ExecutionSpace& space) const {
  const std::vector<Word> counters = download(space, counters_.data(), counter_count);
  const std::vector<Word> ring = download(space, ring_.data(), handle_count());
  std::vector<Word> ids;
  for (Word count = counters[read_count]; count != counters[write_count]; ++count)
    ids.push_back(ring[count % ring.size()]);
  return ids;
}

}  // namespace crunch
