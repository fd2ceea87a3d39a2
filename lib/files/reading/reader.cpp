#include "files/reading/reader.hpp"

#include "base/sys/file_array.hpp"
#include "base/sys/strided_copy.hpp"
#include "base/sys/thread_pool.hpp"
#include "files/hdf5/extraction.hpp"
#include "files/reading/chunk_reader.hpp"
#include "files/reading/virtual_reader.hpp"
#include "files/reading/workspace.hpp"

namespace crunch::h5 {
namespace {

constexpr Index tile_bytes = 1 << 20;

Partition tiles_of(const Shape& count, Index element_bytes) {
  return {whole(count), run_tile(count, tile_bytes / element_bytes)};
}

/// Where the buffer has long runs with gaps between them, a tile takes one run, and needs no second copy.
Partition tiles_of(const Request& request, Index element_bytes) {
  constexpr Index long_run_bytes = 16 << 10;
  const Shape& count = request.hyperslab.count;
  Index run = element_bytes;
  for (auto axis = std::ssize(count) - 1; axis >= 0 && (count[axis] == 1 || request.strides[axis] == run);
       --axis) {
    run *= count[axis];
  }
  return {whole(count),
          run_tile(count, (run < long_run_bytes ? tile_bytes : std::min(run, tile_bytes)) / element_bytes)};
}

/// Serves a request tile by tile, with a function that can only fill a dense buffer.
void read_tiles(const Request& request, Index element_bytes, sys::ThreadPool& pool,
                const std::function<void(const Hyperslab&, std::byte*)>& read_dense) {
  const Partition tiles = tiles_of(request, element_bytes);
  pool.for_each(tiles.size(), [&](Index i) {
    const Request tile = request.narrowed(request.hyperslab.part(tiles[i]));
    const Shape& count = tile.hyperslab.count;
    if (tile.is_dense(element_bytes)) return read_dense(tile.hyperslab, tile.out);
    const auto dense = std::make_unique_for_overwrite<std::byte[]>(element_count(count) * element_bytes);
    read_dense(tile.hyperslab, dense.get());
    sys::strided_copy(dense.get(), sys::byte_strides(count, element_bytes), tile.out, tile.strides, count,
                      element_bytes);
  });
}

class LibraryReader final : public Reader {
 public:
  LibraryReader(const Dataset& dataset, Workspace& workspace) : dataset_(dataset), workspace_(workspace) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    const auto read_dense = [&](const Hyperslab& hyperslab, std::byte* out) {
      workspace_.read(dataset_, hyperslab, out, hyperslab.count);
    };
    if (request.is_dense(workspace_.type.bytes())) return read_dense(request.hyperslab, request.out);
    read_tiles(request, workspace_.type.bytes(), pool, read_dense);
  }

 private:
  const Dataset& dataset_;
  Workspace& workspace_;
};

/// Contiguous data needs no library, and several threads copy it from the page cache faster than one.
class ContiguousReader final : public Reader {
 public:
  ContiguousReader(const Dataset& dataset, Extraction extraction, Workspace& workspace)
      : dataset_(dataset),
        file_(dataset, workspace),
        extraction_(std::move(extraction)),
        element_bytes_(workspace.type.bytes()) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    const auto file = file_.open();
    const sys::FileArray array(*file, *dataset_.offset, dataset_.storage.shape, extraction_.stored_bytes());
    read_tiles(request, element_bytes_, pool, [&](const Hyperslab& hyperslab, std::byte* out) {
      extraction_.changes_nothing() ? array.read(hyperslab, out) : extract(array, hyperslab, out);
    });
  }

 private:
  /// The stored elements pass through a buffer that stays in the cache.
  void extract(const sys::FileArray& array, const Hyperslab& hyperslab, std::byte* out) const {
    constexpr Index buffer_bytes = 256 << 10;
    const Index stored_bytes = extraction_.stored_bytes();
    const Partition runs(whole(hyperslab.count),
                         run_tile(hyperslab.count, std::max<Index>(1, buffer_bytes / stored_bytes)));
    const auto stored = std::make_unique_for_overwrite<std::byte[]>(runs[0].size() * stored_bytes);
    for (Index i = 0; i < runs.size(); ++i) {
      const Region run = runs[i];
      array.read(hyperslab.part(run), stored.get());
      extraction_.apply(stored.get(), out, run.size());
      out += run.size() * element_bytes_;
    }
  }

  const Dataset& dataset_;
  DatasetFile file_;
  Extraction extraction_;
  Index element_bytes_;
};

class PaddingReader final : public Reader {
 public:
  PaddingReader(std::unique_ptr<Reader> stored, const Shape& shape, Bytes padding)
      : stored_(std::move(stored)), bounds_(select(whole(shape))), padding_(std::move(padding)) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    const Request inside = request.narrowed(bounds_);
    if (inside.hyperslab.count != request.hyperslab.count) request.fill(padding_);
    if (element_count(inside.hyperslab.count) > 0) stored_->read(inside, pool);
  }

 private:
  std::unique_ptr<Reader> stored_;
  Hyperslab bounds_;
  Bytes padding_;
};

class InnerAxesReader final : public Reader {
 public:
  InnerAxesReader(std::unique_ptr<Reader> arrays, const StoredType& type)
      : arrays_(std::move(arrays)), type_(type) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    const std::size_t rank = request.strides.size() - type_.inner.size();
    const Request outer{outer_axes(request.hyperslab, rank), outer_axes(request.fresh, rank), request.out,
                        Shape(request.strides.begin(), request.strides.begin() + rank)};
    const Shape& count = request.hyperslab.count;
    if (std::equal(type_.inner.begin(), type_.inner.end(), count.begin() + rank))
      return arrays_->read(outer, pool);
    const Partition tiles = tiles_of(outer.hyperslab.count, type_.bytes());
    pool.for_each(tiles.size(),
                  [&](Index i) { read_part(outer.narrowed(outer.hyperslab.part(tiles[i])), request, pool); });
  }

 private:
  /// Reads the whole arrays of `tile`, and keeps of each what `request` asks for.
  void read_part(const Request& tile, const Request& request, sys::ThreadPool& pool) const {
    Shape count = tile.hyperslab.count;
    Shape strides = sys::byte_strides(count, type_.bytes());
    Bytes arrays(element_count(count) * type_.bytes());
    arrays_->read({tile.hyperslab, tile.fresh, arrays.data(), strides}, pool);
    const std::byte* first = arrays.data();
    for (const Index stride : sys::byte_strides(type_.inner, type_.element.bytes())) {
      const std::size_t axis = count.size();
      first += request.hyperslab.start[axis] * stride;
      count.push_back(request.hyperslab.count[axis]);
      strides.push_back(request.hyperslab.step[axis] * stride);
    }
    sys::strided_copy(first, strides, tile.out, request.strides, count, type_.element.bytes());
  }

  std::unique_ptr<Reader> arrays_;
  const StoredType& type_;
};

}  // namespace

std::unique_ptr<Reader> make_reader(const Dataset& dataset, const Hyperslab& wanted, Workspace& workspace) {
  if (dataset.pieces) return make_virtual_reader(dataset, *dataset.pieces, wanted, workspace);
  if (dataset.storage.placement == Placement::chunked) return make_chunk_reader(dataset, wanted, workspace);
  if (auto extraction = dataset.offset ? Extraction::of(dataset.file_type, workspace.type) : std::nullopt)
    return std::make_unique<ContiguousReader>(dataset, std::move(*extraction), workspace);
  return std::make_unique<LibraryReader>(dataset, workspace);
}

std::unique_ptr<Reader> with_padding(std::unique_ptr<Reader> stored, const Shape& shape, Bytes padding) {
  return std::make_unique<PaddingReader>(std::move(stored), shape, std::move(padding));
}

std::unique_ptr<Reader> with_inner_axes(std::unique_ptr<Reader> arrays, const StoredType& type) {
  return std::make_unique<InnerAxesReader>(std::move(arrays), type);
}

}  // namespace crunch::h5
