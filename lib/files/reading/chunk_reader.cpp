#include "files/reading/chunk_reader.hpp"

#include <algorithm>

#include "base/sys/thread_pool.hpp"
#include "files/hdf5/library.hpp"
#include "files/reading/chunk_codec.hpp"
#include "files/reading/workspace.hpp"

namespace crunch::h5 {
namespace {

/// Work smaller than this costs more to hand out than to do.
constexpr Index least_task_bytes = 128 << 10;

bool decodes_here(const Dataset& dataset, const StoredType& type) {
  return type.is_native_in(dataset.file_type) && can_decode(dataset.storage, type.bytes());
}

/// What is decoded at a time: a chunk, or for the library, whose calls are slow, a block of small ones.
Shape unit_of(const Dataset& dataset, const StoredType& type) {
  Shape unit = dataset.storage.chunk;
  const Index least = decodes_here(dataset, type) ? 1 : least_task_bytes / type.bytes();
  for (auto axis = std::ssize(unit) - 1; axis >= 0; --axis) {
    while (element_count(unit) < least && unit[axis] < dataset.storage.shape[axis]) unit[axis] *= 2;
  }
  return unit;
}

/// The elements of `hyperslab` that lie in `region`, in the hyperslab's own coordinates.
Region elements_in(const Hyperslab& hyperslab, const Region& region) {
  Region result = region;
  for (std::size_t axis = 0; axis < region.start.size(); ++axis) {
    const auto first_from = [&](Index place) {
      const Index distance = std::max<Index>(place - hyperslab.start[axis], 0);
      return std::min(ceil_div(distance, hyperslab.step[axis]), hyperslab.count[axis]);
    };
    result.start[axis] = first_from(region.start[axis]);
    result.count[axis] = first_from(region.start[axis] + region.count[axis]) - result.start[axis];
  }
  return result;
}

class ChunkReader final : public Reader {
 public:
  ChunkReader(const Dataset& dataset, Hyperslab wanted, Workspace& workspace)
      : dataset_(dataset),
        workspace_(workspace),
        wanted_(std::move(wanted)),
        decodes_here_(decodes_here(dataset, workspace.type)),
        unit_(unit_of(dataset, workspace.type)),
        element_bytes_(workspace.type.bytes()),
        unit_bytes_(element_count(unit_) * element_bytes_) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    const Hyperslab& hyperslab = request.hyperslab;
    const ChunksMet met(hyperslab, unit_);
    const Index chunks = met.size();
    const Index share_bytes = element_count(hyperslab.count) * element_bytes_ / chunks;
    // Neighbouring chunks fill the same cache lines of `out`, so they go to one thread.
    const Index per_task =
        std::min(ceil_div(least_task_bytes, share_bytes), ceil_div(chunks, pool.threads()));
    pool.for_each(ceil_div(chunks, per_task), [&](Index task) {
      for (Index i = task * per_task; i < std::min(chunks, (task + 1) * per_task); ++i)
        read_part(request, met[i]);
    });
  }

 private:
  void read_part(const Request& request, const Region& chunk) {
    const Region taken = elements_in(request.hyperslab, chunk);
    ChunkCache::Part part{unit_, request.hyperslab.part(taken),
                          request.out + offset_of(taken.start, request.strides), request.strides};
    for (std::size_t axis = 0; axis < unit_.size(); ++axis) part.in_chunk.start[axis] -= chunk.start[axis];
    const ChunkCache::Key key{dataset_.number, offset_of(chunk.start, dense_strides(dataset_.storage.shape))};
    const ChunkCache::Demand demand{elements_in(wanted_, chunk).size(),
                                    elements_in(request.fresh, chunk).size()};
    workspace_.cache.copy(key, demand, part, [&](const auto& use) {
      const auto bench = workspace_.benches.borrow();
      decode(chunk, *bench);
      use(bench->chunk);
    });
  }

  void decode(const Region& chunk, Workbenches::Bench& bench) const {
    if (const auto skipped = decodes_here_ ? fetch(chunk.start, bench.chunk) : std::nullopt) {
      decode_chunk(dataset_.storage.filters, *skipped, unit_bytes_, bench.chunk, bench.spare);
    } else {
      bench.chunk.resize(unit_bytes_);
      const Region inside{chunk.start, elements_in(select(whole(dataset_.storage.shape)), chunk).count};
      workspace_.read(dataset_, select(inside), bench.chunk.data(), unit_);
    }
  }

  /// Reads a chunk as it is stored, and returns its filter mask. Nothing if it was never written.
  std::optional<std::uint32_t> fetch(const Shape& origin, Bytes& stored) const {
    const Extents place = extents(origin);
    // Fresh memory is slow to touch, so that happens before the others have to wait.
    if (stored.empty()) stored.resize(unit_bytes_);
    const auto lock = lock_library();
    const Id id = workspace_.id_of(dataset_);
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(id, place.data(), &bytes) < 0 || bytes == 0) return std::nullopt;
    if (bytes > 2 * static_cast<hsize_t>(unit_bytes_) + 4096) {
      throw InputError("is corrupt: a chunk is too large");
    }
    stored.resize(bytes);
    std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = stored.size();
    reading(H5Dread_chunk2(id, H5P_DEFAULT, place.data(), &skipped, stored.data(), &room));
#else
    reading(H5Dread_chunk(id, H5P_DEFAULT, place.data(), &skipped, stored.data()));
#endif
    return skipped;
  }

  const Dataset& dataset_;
  Workspace& workspace_;
  Hyperslab wanted_;
  bool decodes_here_;
  Shape unit_;
  Index element_bytes_;
  Index unit_bytes_;
};

}  // namespace

ChunkNeeds chunk_needs(const Dataset& dataset, const StoredType& type) {
  ChunkNeeds needs;
  if (dataset.storage.placement == Placement::chunked) {
    needs.chunk_bytes = saturated_product({saturated_product(unit_of(dataset, type)), type.bytes()});
    // The library holds a chunk twice while it filters it, beside our copy.
    needs.decode_bytes = needs.chunk_bytes * (decodes_here(dataset, type) ? 2 : 3);
  }
  if (!dataset.pieces) return needs;
  for (const Piece& piece : *dataset.pieces) {
    needs.include(chunk_needs(piece.source, type));
  }
  return needs;
}

std::unique_ptr<Reader> make_chunk_reader(const Dataset& dataset, const Hyperslab& wanted,
                                          Workspace& workspace) {
  return std::make_unique<ChunkReader>(dataset, wanted, workspace);
}

}  // namespace crunch::h5
