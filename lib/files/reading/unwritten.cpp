#include "files/reading/unwritten.hpp"

#include <algorithm>

#include "base/sys/stop.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

Index place_of(const Dataset& dataset, const Region& chunk) {
  return offset_of(chunk.start, dense_strides(dataset.storage.shape));
}

bool is_written(const Dataset& dataset, Id id, const Region& chunk) {
  hsize_t bytes = 0;
  return !dataset.unwritten_chunks_read.contains(place_of(dataset, chunk)) &&
         H5Dget_chunk_storage_size(id, extents(chunk.start).data(), &bytes) >= 0 && bytes > 0;
}

bool meets_missing_chunk(const Dataset& dataset, Id id, const ChunksMet& chunks) {
  for (Index i = 0; i < chunks.size(); ++i) {
    sys::throw_if_stopped();
    if (!is_written(dataset, id, chunks[i])) return true;
  }
  return false;
}

bool overlap(const std::vector<Hyperslab>& parts) {
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (std::any_of(parts.begin(), part, [&](const Hyperslab& other) { return meet(*part, other); }))
      return true;
  }
  return false;
}

/// Whether a source is mapped to each element of `hyperslab`.
bool is_covered(const Dataset& dataset, const std::vector<Piece>& pieces, const Hyperslab& hyperslab) {
  // Comparing all pairs of more would take longer than opening them.
  constexpr std::size_t most_compared = 256;
  const Index wanted = element_count(hyperslab.count);
  std::vector<Hyperslab> parts;
  Index mapped = 0;
  for (const Piece& piece : pieces) {
    if (!meet(hyperslab, piece.in_virtual)) continue;
    mapped += element_count(parts.emplace_back(intersection(hyperslab, piece.in_virtual)).count);
  }
  if (mapped < wanted) return false;
  if (hyperslab.count.empty() || (mapped == wanted && (parts.size() > most_compared || !overlap(parts))))
    return true;
  const Handle united = make_space(dataset.storage.shape);
  reading(H5Sselect_none(united));
  for (const auto& [start, count, step] : parts) {
    reading(H5Sselect_hyperslab(united, H5S_SELECT_OR, extents(start).data(), extents(step).data(),
                                extents(count).data(), nullptr));
  }
  return reading(H5Sget_select_npoints(united)) == wanted;
}

}  // namespace

bool finds_unwritten(const Dataset& dataset, const Hyperslab& wanted) {
  const Storage& storage = dataset.storage;
  if (element_count(wanted.count) == 0) return false;
  if (storage.placement == Placement::contiguous) return !dataset.offset;
  if (dataset.pieces) {
    return !is_covered(dataset, *dataset.pieces, wanted) ||
           std::ranges::any_of(*dataset.pieces,
                               [](const Piece& piece) { return piece.source.has_unwritten; });
  }
  if (storage.placement != Placement::chunked) return dataset.has_unwritten;
  // Counting all chunks is several times as fast as looking each one up.
  const ChunksMet chunks(wanted, storage.chunk);
  const Index all = ChunksMet(select(whole(storage.shape)), storage.chunk).size();
  hsize_t written = 0;
  const bool is_counted = 4 * chunks.size() > all &&
                          H5Dget_num_chunks(dataset.id, Handle(H5Dget_space(dataset.id)), &written) >= 0;
  return !(is_counted && static_cast<Index>(written) == all) &&
         meets_missing_chunk(dataset, dataset.id, chunks);
}

bool meets_unwritten(const Dataset& dataset, const Hyperslab& hyperslab, const OpenDataset& open) {
  if (!dataset.has_unwritten || element_count(hyperslab.count) == 0) return false;
  if (dataset.storage.placement == Placement::chunked)
    return meets_missing_chunk(dataset, open(dataset), ChunksMet(hyperslab, dataset.storage.chunk));
  if (!dataset.pieces || !is_covered(dataset, *dataset.pieces, hyperslab)) return true;
  return std::ranges::any_of(*dataset.pieces, [&](const Piece& piece) {
    return piece.source.has_unwritten &&
           meets_unwritten(piece.source, piece.to_source(intersection(hyperslab, piece.in_virtual)), open);
  });
}

void note_unwritten(const Dataset& dataset, Id id, const Hyperslab& hyperslab) {
  if (!dataset.has_unwritten || dataset.storage.placement != Placement::chunked) return;
  const ChunksMet chunks(hyperslab, dataset.storage.chunk);
  for (Index i = 0; i < chunks.size(); ++i) {
    if (!is_written(dataset, id, chunks[i]))
      dataset.unwritten_chunks_read.insert(place_of(dataset, chunks[i]));
  }
}

bool can_mark_unwritten(const Dataset& dataset) {
  if (!dataset.has_unwritten || dataset.storage.placement != Placement::is_virtual) return true;
  return dataset.pieces && std::ranges::all_of(*dataset.pieces, can_mark_unwritten, &Piece::source);
}

void mark_unwritten(const Dataset& dataset, const Request& mask, const OpenDataset& open) {
  if (!dataset.has_unwritten || element_count(mask.hyperslab.count) == 0) return;
  if (dataset.storage.placement == Placement::chunked) {
    const ChunksMet chunks(mask.hyperslab, dataset.storage.chunk);
    for (Index i = 0; i < chunks.size(); ++i) {
      if (!is_written(dataset, open(dataset), chunks[i]))
        mask.narrowed(select(chunks[i])).fill({std::byte{1}});
    }
    return;
  }
  mask.fill({std::byte{1}});
  if (!dataset.pieces) return;
  for (const Piece& piece : *dataset.pieces) {
    if (!meet(mask.hyperslab, piece.in_virtual)) continue;
    const Request share = mask.narrowed(piece.in_virtual);
    share.fill({std::byte{0}});
    mark_unwritten(piece.source, piece.to_source(share), open);
  }
}

}  // namespace crunch::h5
