#include "crunch/h5/chunk_reader.hpp"

#include <algorithm>

#include "crunch/h5/chunk_cache.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/sys/strided_copy.hpp"
#include "crunch/sys/thread_pool.hpp"

namespace crunch::h5 {
namespace {

/// Work smaller than this costs more to hand out than to do.
constexpr Index least_task_bytes = 128 << 10;

bool decodes_here(const Dataset& dataset) {
  return dataset.type.is_native && can_decode(dataset.storage, dataset.type.element.bytes());
}

/// What is decoded at a time: a chunk, or for the library, whose calls are slow, a block of small ones.
Shape unit_of(const Dataset& dataset) {
  Shape unit = dataset.storage.chunk;
  const Index least = decodes_here(dataset) ? 1 : least_task_bytes / dataset.type.element.bytes();
  for (auto axis = std::ssize(unit) - 1; axis >= 0; --axis) {
    while (element_count(unit) < least && unit[axis] < dataset.storage.shape[axis]) unit[axis] *= 2;
  }
  return unit;
}

/// The elements of `selection` that lie in `region`, in the selection's own coordinates.
Region elements_in(const Selection& selection, const Region& region) {
  Region result = region;
  for (std::size_t axis = 0; axis < region.start.size(); ++axis) {
    const auto first_from = [&](Index place) {
      const Index distance = std::max<Index>(place - selection.start[axis], 0);
      return std::min(ceil_div(distance, selection.step[axis]), selection.count[axis]);
    };
    result.start[axis] = first_from(region.start[axis]);
    result.count[axis] = first_from(region.start[axis] + region.count[axis]) - result.start[axis];
  }
  return result;
}

/// Lends out the buffers in which chunks are decoded, and so bounds their memory.
class Workbenches {
 public:
  struct Bench {
    Bytes chunk;
    Bytes spare;
  };

  explicit Workbenches(Index count) : count_(count) {}

  [[nodiscard]] auto borrow() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return lent_ < count_; });
    ++lent_;
    if (idle_.empty()) idle_.push_back(std::make_unique<Bench>());
    Bench* bench = idle_.back().release();
    idle_.pop_back();
    const auto give_back = [this](Bench* used) {
      const std::scoped_lock returning(mutex_);
      idle_.emplace_back(used);
      --lent_;
      returned_.notify_one();
    };
    return std::unique_ptr<Bench, decltype(give_back)>(bench, give_back);
  }

 private:
  Index count_;
  Index lent_ = 0;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Bench>> idle_;
};

class ChunkReader final : public Reader {
 public:
  ChunkReader(const Dataset& dataset, Wanted wanted, const ReadBudget& budget)
      : dataset_(dataset),
        wanted_(std::move(wanted)),
        unit_(unit_of(dataset)),
        element_bytes_(dataset.type.element.bytes()),
        unit_bytes_(element_count(unit_) * element_bytes_),
        benches_(std::max<Index>(1, budget.decode_bytes / decode_bytes(dataset))),
        cache_(unit_, element_bytes_, budget) {}

  void read(const Selection& selection, std::byte* out, sys::ThreadPool& pool) override {
    // With a step longer than a chunk, each selected element has a chunk of its own.
    Shape touched(unit_.size());
    for (std::size_t axis = 0; axis < unit_.size(); ++axis) {
      const Index last = selection.start[axis] + (selection.count[axis] - 1) * selection.step[axis];
      touched[axis] =
          std::min(selection.count[axis], last / unit_[axis] - selection.start[axis] / unit_[axis] + 1);
    }
    const Index chunks = element_count(touched);
    const Index share_bytes = element_count(selection.count) * element_bytes_ / chunks;
    // Neighbouring chunks fill the same cache lines of `out`, so they go to one thread.
    const Index per_task =
        std::min(ceil_div(least_task_bytes, share_bytes), ceil_div(chunks, pool.threads()));
    const Selection fresh = without_overlap(selection);
    pool.for_each(ceil_div(chunks, per_task), [&](Index task) {
      for (Index i = task * per_task; i < std::min(chunks, (task + 1) * per_task); ++i) {
        Shape origin = unravel(i, touched);
        for (std::size_t axis = 0; axis < unit_.size(); ++axis) {
          const Index inside =
              selection.start[axis] + origin[axis] * std::max(selection.step[axis], unit_[axis]);
          origin[axis] = inside - inside % unit_[axis];
        }
        read_part(selection, fresh, {origin, unit_}, out);
      }
    });
  }

 private:
  [[nodiscard]] Selection without_overlap(const Selection& selection) const {
    Region fresh = whole(selection.count);
    for (std::size_t axis = 0; axis < wanted_.overlap.size(); ++axis) {
      if (selection.start[axis] == wanted_.selection.start[axis]) continue;
      fresh.start[axis] = wanted_.overlap[axis];
      fresh.count[axis] -= wanted_.overlap[axis];
    }
    return selection.part(fresh);
  }

  void read_part(const Selection& selection, const Selection& fresh, const Region& chunk, std::byte* out) {
    const Region taken = elements_in(selection, chunk);
    const Shape strides = sys::byte_strides(selection.count, element_bytes_);
    ChunkCache::Part part{selection.part(taken), out + offset_of(taken.start, strides), strides};
    for (std::size_t axis = 0; axis < unit_.size(); ++axis) part.in_chunk.start[axis] -= chunk.start[axis];
    const Index number = offset_of(chunk.start, dense_strides(dataset_.storage.shape));
    const ChunkCache::Demand demand{elements_in(wanted_.selection, chunk).size(),
                                    elements_in(fresh, chunk).size()};
    cache_.copy(number, demand, part, [&](const auto& use) {
      const auto bench = benches_.borrow();
      decode(chunk, *bench);
      use(bench->chunk);
    });
  }

  void decode(const Region& chunk, Workbenches::Bench& bench) const {
    if (const auto skipped = decodes_here(dataset_) ? fetch(chunk.start, bench.chunk) : std::nullopt) {
      decode_chunk(dataset_.storage.filters, *skipped, unit_bytes_, bench.chunk, bench.spare);
    } else {
      bench.chunk.resize(unit_bytes_);
      dataset_.read(select({chunk.start, elements_in(select(whole(dataset_.storage.shape)), chunk).count}),
                    bench.chunk.data(), unit_);
    }
  }

  /// Reads a chunk as it is stored, and returns its filter mask. Nothing if it was never written.
  std::optional<std::uint32_t> fetch(const Shape& origin, Bytes& stored) const {
    const Extents place = extents(origin);
    hsize_t bytes = 0;
    auto lock = lock_library();
    if (H5Dget_chunk_storage_size(dataset_.id, place.data(), &bytes) < 0 || bytes == 0) return std::nullopt;
    lock.unlock();
    if (bytes > 2 * static_cast<hsize_t>(unit_bytes_) + 4096) {
      throw InputError("is corrupt: a chunk is too large");
    }
    stored.resize(bytes);
    std::uint32_t skipped = 0;
    lock.lock();
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = stored.size();
    reading(H5Dread_chunk2(dataset_.id, H5P_DEFAULT, place.data(), &skipped, stored.data(), &room));
#else
    reading(H5Dread_chunk(dataset_.id, H5P_DEFAULT, place.data(), &skipped, stored.data()));
#endif
    return skipped;
  }

  const Dataset& dataset_;
  Wanted wanted_;
  Shape unit_;
  Index element_bytes_;
  Index unit_bytes_;
  Workbenches benches_;
  ChunkCache cache_;
};

}  // namespace

Index decode_bytes(const Dataset& dataset) {
  if (dataset.storage.placement != Placement::chunked) return 0;
  // The library holds a chunk twice while it filters it, beside our copy.
  return saturated_product(
      {saturated_product(unit_of(dataset)), dataset.type.element.bytes(), decodes_here(dataset) ? 2 : 3});
}

std::unique_ptr<Reader> make_chunk_reader(const Dataset& dataset, const Wanted& wanted,
                                          const ReadBudget& budget) {
  return std::make_unique<ChunkReader>(dataset, wanted, budget);
}

}  // namespace crunch::h5
