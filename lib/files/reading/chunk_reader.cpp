#include "files/reading/chunk_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/sys/thread_pool.hpp"
#include "files/hdf5/extraction.hpp"
#include "files/hdf5/library.hpp"
#include "files/reading/chunk_finder.hpp"
#include "files/reading/workspace.hpp"

namespace crunch::h5 {
namespace {

/// Work smaller than this costs more to hand out than to do.
constexpr Index least_task_bytes = 128 << 10;

/// Nothing if the library must decode the chunks.
std::optional<Extraction> extraction_here(const Dataset& dataset, const StoredType& type) {
  return can_decode(dataset.storage.filters) ? Extraction::of(dataset.file_type, type) : std::nullopt;
}

/// The library's calls are slow, so it decodes a block of small chunks at a time.
Shape block_for_library(const Dataset& dataset, const StoredType& type) {
  Shape unit = dataset.storage.chunk;
  const Index least = least_task_bytes / type.bytes();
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
        extraction_(extraction_here(dataset, workspace.type)),
        unit_(extraction_ ? dataset.storage.chunk : block_for_library(dataset, workspace.type)),
        element_bytes_(workspace.type.bytes()),
        unit_elements_(element_count(unit_)) {
    if (extraction_ && dataset.index) file_.emplace(dataset, workspace);
  }

  void read(const Request& request, sys::ThreadPool& pool) override {
    const Hyperslab& hyperslab = request.hyperslab;
    const ChunksMet met(hyperslab, unit_);
    const Index chunks = met.size();
    const Index share_bytes = element_count(hyperslab.count) * element_bytes_ / chunks;
    // Neighbouring chunks fill the same cache lines of `out`, so they go to one thread.
    const Index per_task =
        std::min(ceil_div(least_task_bytes, share_bytes), ceil_div(chunks, pool.threads()));
    const auto file = file_ ? file_->open() : nullptr;
    const Index file_bytes = file ? file->status().bytes : 0;
    pool.for_each(ceil_div(chunks, per_task), [&](Index task) {
      std::optional<ChunkFinder> finder;
      if (file) finder.emplace(*file, file_bytes, dataset_);
      for (Index i = task * per_task; i < std::min(chunks, (task + 1) * per_task); ++i)
        read_part(request, met[i], finder);
    });
  }

 private:
  /// A chunk as its filters have left it.
  struct Stored {
    ByteView bytes;
    unsigned skipped_filters = 0;
  };

  void read_part(const Request& request, const Region& chunk, std::optional<ChunkFinder>& finder) {
    const Region taken = elements_in(request.hyperslab, chunk);
    ChunkCache::Part part{unit_, request.hyperslab.part(taken),
                          request.out + offset_of(taken.start, request.strides), request.strides};
    for (std::size_t axis = 0; axis < unit_.size(); ++axis) part.in_chunk.start[axis] -= chunk.start[axis];
    const ChunkCache::Key key{dataset_.number, offset_of(chunk.start, dense_strides(dataset_.storage.shape))};
    const ChunkCache::Demand demand{elements_in(wanted_, chunk).size(),
                                    elements_in(request.fresh, chunk).size()};
    if (demand.of_this == unit_elements_ &&
        Request{part.in_chunk, {}, part.out, part.out_strides}.is_dense(element_bytes_)) {
      decode(chunk, finder, *workspace_.benches.borrow(), part.out);
      return;
    }
    workspace_.cache.copy(key, demand, part, [&](const auto& use) {
      const auto buffers = workspace_.benches.borrow();
      use(decode(chunk, finder, *buffers, nullptr));
    });
  }

  /// The elements go to `out`, or if that is null to one of the buffers.
  ByteView decode(const Region& chunk, std::optional<ChunkFinder>& finder, DecodingBuffers& buffers,
                  std::byte* out) const try {
    const Index bytes = unit_elements_ * element_bytes_;
    const auto room_beside = [&](ByteView input) {
      return out != nullptr ? Room(out, bytes) : buffers.room_beside(input, bytes);
    };
    const Storage& storage = dataset_.storage;
    const Region inside{chunk.start, elements_in(select(whole(storage.shape)), chunk).count};
    std::byte* const last_place = extraction_ && extraction_->changes_nothing() ? out : nullptr;
    const auto room_for = [&](Index stored_bytes) {
      if (stored_bytes > most_filtered_bytes(stored_unit_bytes())) throw DamagedChunk("is too long");
      const bool is_final = last_place != nullptr && storage.filters.empty() && stored_bytes == bytes;
      return is_final ? Room(last_place, bytes) : buffers.room_beside({}, stored_bytes);
    };
    const auto stored = extraction_ ? fetch(chunk.start, finder, room_for) : std::nullopt;
    if (!stored) {
      const Room room = room_beside({});
      workspace_.read(dataset_, select(inside), room.data(), unit_);
      return room;
    }
    const unsigned skipped =
        storage.filters_edge_chunks || inside.count == unit_ ? stored->skipped_filters : ~0U;
    const ByteView elements =
        decode_chunk(storage.filters, skipped, stored->bytes, stored_unit_bytes(), buffers, last_place);
    if (extraction_->changes_nothing()) return elements;
    const Room room = room_beside(elements);
    extraction_->apply(elements.data(), room.data(), unit_elements_);
    return room;
  } catch (const DamagedChunk& error) {
    throw InputError(fmt::format("is corrupt: its chunk at {} {}", to_string(chunk.start), error.what()));
  }

  /// Nothing if the chunk was never written.
  std::optional<Stored> fetch(const Shape& origin, std::optional<ChunkFinder>& finder,
                              const std::function<Room(Index)>& room_for) const {
    if (!finder) return fetch_from_library(extents(origin), room_for);
    const std::optional<ChunkPlace> place = finder->find(origin);
    if (!place) return std::nullopt;
    const Room room = room_for(place->bytes);
    finder->file().read(place->offset, room.data(), place->bytes);
    return Stored{room, place->skipped_filters};
  }

  std::optional<Stored> fetch_from_library(const Extents& origin,
                                           const std::function<Room(Index)>& room_for) const {
    const auto lock = lock_library();
    const Id id = workspace_.id_of(dataset_);
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(id, origin.data(), &bytes) < 0 || bytes == 0) return std::nullopt;
    const Room room =
        room_for(static_cast<Index>(std::min<hsize_t>(bytes, std::numeric_limits<Index>::max())));
    std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t size = room.size();
    reading(H5Dread_chunk2(id, H5P_DEFAULT, origin.data(), &skipped, room.data(), &size));
#else
    reading(H5Dread_chunk(id, H5P_DEFAULT, origin.data(), &skipped, room.data()));
#endif
    return Stored{room, skipped};
  }

  [[nodiscard]] Index stored_unit_bytes() const { return unit_elements_ * extraction_->stored_bytes(); }

  const Dataset& dataset_;
  Workspace& workspace_;
  Hyperslab wanted_;
  std::optional<Extraction> extraction_;
  /// What is decoded at a time.
  Shape unit_;
  Index element_bytes_;
  Index unit_elements_;
  std::optional<DatasetFile> file_;
};

}  // namespace

ChunkNeeds chunk_needs(const Dataset& dataset, const StoredType& type) {
  ChunkNeeds needs;
  if (dataset.storage.placement == Placement::chunked) {
    const auto extraction = extraction_here(dataset, type);
    const Index elements =
        saturated_product(extraction ? dataset.storage.chunk : block_for_library(dataset, type));
    needs.chunk_bytes = saturated_product({elements, type.bytes()});
    // The library holds a chunk twice while it filters it, beside our copy.
    needs.decode_bytes =
        saturated_product({elements, extraction ? 2 * extraction->stored_bytes() : 3 * type.bytes()});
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
