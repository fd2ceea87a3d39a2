#include "base/sys/file_array.hpp"

#include <algorithm>
#include <vector>

#include "base/sys/parallel_write.hpp"
#include "base/sys/strided_copy.hpp"

namespace crunch::sys {
namespace {

/// Reading this many unwanted bytes costs about as much as one more system call.
constexpr Index cheap_gap = 2048;
/// A write costs more than a read, by about as much as reading and writing this many bytes.
constexpr Index cheap_gap_to_rewrite = 8192;
constexpr Index largest_gather = 256 << 10;

Index span_bytes(const Shape& count, const Shape& strides, Index element_bytes) {
  for (std::size_t axis = 0; axis < count.size(); ++axis) element_bytes += (count[axis] - 1) * strides[axis];
  return element_bytes;
}

}  // namespace

FileArray::FileArray(const File& file, Index offset, const Shape& shape, Index element_bytes)
    : file_(&file),
      offset_(offset),
      shape_(shape),
      strides_(byte_strides(shape, element_bytes)),
      element_bytes_(element_bytes) {}

/// The part of a transfer that one system call serves.
Shape FileArray::transfer_tile(const Shape& count, const Shape& strides, Index largest_gap) const {
  Shape tile(count.size(), 1);
  Index span = element_bytes_;
  bool has_gaps = false;
  for (auto axis = std::ssize(count) - 1; axis >= 0; --axis) {
    if (count[axis] <= 1) continue;
    if (strides[axis] - span > largest_gap) break;
    has_gaps = has_gaps || strides[axis] != span;
    tile[axis] = has_gaps ? std::clamp<Index>(largest_gather / strides[axis], 1, count[axis]) : count[axis];
    if (tile[axis] < count[axis]) break;
    span += (tile[axis] - 1) * strides[axis];
  }
  return tile;
}

void FileArray::read(const Hyperslab& hyperslab, std::byte* out) const {
  Shape strides = strides_;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= hyperslab.step[axis];
  const Index first = offset_ + offset_of(hyperslab.start, strides_);
  const Partition tiles(whole(hyperslab.count), transfer_tile(hyperslab.count, strides, cheap_gap));
  std::vector<std::byte> gathered;
  for (Index i = 0; i < tiles.size(); ++i) {
    const Region tile = tiles[i];
    const Index offset = first + offset_of(tile.start, strides);
    const Index wanted = tile.size() * element_bytes_;
    const Index span = span_bytes(tile.count, strides, element_bytes_);
    if (span == wanted) {
      file_->read(offset, out, span);
    } else {
      gathered.resize(span);
      file_->read(offset, gathered.data(), span);
      strided_copy(gathered.data(), strides, out, byte_strides(tile.count, element_bytes_), tile.count,
                   element_bytes_);
    }
    out += wanted;
  }
}

void FileArray::write(const Region& region, const std::byte* in) const {
  const Partition runs(region, transfer_tile(region.count, strides_, 0));
  for (Index i = 0; i < runs.size(); ++i) {
    const ByteRange run = span(runs[i]);
    file_->write(run.offset, in, run.bytes);
    in += run.bytes;
  }
}

void FileArray::write(const Region& region, const std::byte* in, const Region& owned,
                      ThreadPool* pool) const {
  if (region.size() == 0) return;
  Shape tile = transfer_tile(region.count, strides_, cheap_gap_to_rewrite);
  // A step along one axis passes over all places of the later axes, so those must be ours.
  bool is_ours = true;
  for (auto axis = std::ssize(tile) - 1; axis >= 0; --axis) {
    if (!is_ours) tile[axis] = 1;
    is_ours = is_ours && owned.count[axis] == shape_[axis];
  }
  const Partition tiles(region, tile);
  std::vector<std::byte> joined;
  for (Index i = 0; i < tiles.size(); ++i) {
    const Region runs = tiles[i];
    const ByteRange range = span(runs);
    const Index bytes = runs.size() * element_bytes_;
    if (range.bytes > bytes) {
      joined.resize(range.bytes);
      file_->read(range.offset, joined.data(), range.bytes);
      strided_copy(in, byte_strides(runs.count, element_bytes_), joined.data(), strides_, runs.count,
                   element_bytes_);
      file_->write(range.offset, joined.data(), range.bytes);
    } else if (pool != nullptr) {
      write_in_parallel(*file_, range.offset, in, bytes, *pool);
    } else {
      file_->write(range.offset, in, bytes);
    }
    in += bytes;
  }
}

ByteRange FileArray::span(const Region& region) const {
  return {offset_ + offset_of(region.start, strides_), span_bytes(region.count, strides_, element_bytes_)};
}

std::optional<ByteRange> FileArray::settled(const Region& region) const {
  constexpr Index long_run = 64 << 10;
  if (region.size() == 0 ||
      element_count(transfer_tile(region.count, strides_, 0)) * element_bytes_ < long_run) {
    return {};
  }
  return span(region);
}

}  // namespace crunch::sys
