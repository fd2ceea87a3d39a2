// The records are those of the HDF5 File Format Specification: the version 1 B-tree (III.A.1), which
// chunk_index.cpp describes, the fixed array (VII.C) and the extensible array (VII.D). An entry of an array
// is a chunk's address and, if the dataset has filters, its size and its filter mask.

#include "files/reading/chunk_finder.hpp"

#include <algorithm>
#include <bit>

#include "files/reading/file_image.hpp"

namespace crunch::h5 {
namespace {

/// Every record of an array begins with its signature, its version and the kind of its entries.
constexpr Unsigned array_prefix_bytes = 6;
constexpr Unsigned record_checksum_bytes = 4;

Unsigned power_of_two(Unsigned exponent) {
  require_index(exponent < 64);
  return Unsigned{1} << exponent;
}

/// The entries of a data block, from the end of its head. If they are more than a page holds, the head ends
/// with a checksum, and so does each page.
struct DataBlock {
  Unsigned entries;
  Unsigned page_entries;
  Unsigned entry_bytes;

  [[nodiscard]] Unsigned pages() const {
    return entries > page_entries ? ceil_div(entries, page_entries) : 0;
  }
  /// One bit for each page says whether it was written.
  [[nodiscard]] Unsigned bitmap_bytes() const { return ceil_div(pages(), Unsigned{8}); }

  [[nodiscard]] Unsigned offset_of(Unsigned entry) const {
    require_index(entry < entries);
    return entry * entry_bytes + (pages() > 0 ? (1 + entry / page_entries) * record_checksum_bytes : 0);
  }
};

}  // namespace

ChunkFinder::ChunkFinder(const sys::File& file, Index file_bytes, const Dataset& dataset)
    : file_(file),
      file_bytes_(std::max<Unsigned>(file_bytes, dataset.index->base) - dataset.index->base),
      storage_(dataset.storage),
      index_(*dataset.index) {}

std::optional<ChunkPlace> ChunkFinder::find(const Shape& origin) {
  if (index_.kind == ChunkIndex::Kind::tree) return find_in_tree(origin);
  Unsigned entry = 0;
  for (std::size_t axis = 0; axis < origin.size(); ++axis)
    entry += static_cast<Unsigned>(origin[axis] / storage_.chunk[axis]) * index_.steps[axis];
  const Unsigned entry_bytes = number_at(index_.root + array_prefix_bytes, 1);
  const Address at = index_.kind == ChunkIndex::Kind::fixed_array
                         ? entry_of_fixed_array(entry, entry_bytes)
                         : entry_of_extensible_array(entry, entry_bytes);
  if (storage_.filters.empty()) return place_of(address_at(at), index_.chunk_bytes, 0);
  const Address mask_at = at + entry_bytes - 4;
  require_index(entry_bytes > index_.address_bytes + 4);
  return place_of(address_at(at),
                  number_at(at + index_.address_bytes, entry_bytes - index_.address_bytes - 4),
                  number_at(mask_at, 4));
}

std::optional<ChunkPlace> ChunkFinder::find_in_tree(const Shape& origin) {
  const Unsigned key_bytes = 8 + 8 * (origin.size() + 1);
  const Unsigned pair_bytes = key_bytes + index_.address_bytes;
  const auto order_of = [&](Address key) {
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      const auto order = number_at(key + 8 + 8 * axis, 8) <=> static_cast<Unsigned>(origin[axis]);
      if (std::is_neq(order)) return order;
    }
    return std::strong_ordering::equal;
  };
  Address node = index_.root;
  for (Unsigned level = number_at(node, 6) >> 40;; --level) {
    require_index(number_at(node, 6) == (level << 40 | tree_signature));
    const Address keys = node + 8 + 2 * index_.address_bytes;
    // The keys before `after` are not beyond the chunk.
    Unsigned after = 0;
    for (Unsigned end = number_at(node + 6, 2); after < end;) {
      const Unsigned middle = (after + end) / 2;
      std::is_gt(order_of(keys + middle * pair_bytes)) ? end = middle : after = middle + 1;
    }
    if (after == 0) return std::nullopt;
    const Address key = keys + (after - 1) * pair_bytes;
    node = address_at(key + key_bytes);
    if (level > 0) continue;
    if (std::is_neq(order_of(key))) return std::nullopt;
    return place_of(node, number_at(key, 4), number_at(key + 4, 4));
  }
}

ChunkFinder::Address ChunkFinder::entry_of_fixed_array(Unsigned entry, Unsigned entry_bytes) {
  const Address header = index_.root + array_prefix_bytes;
  const DataBlock block{.entries = number_at(header + 2, index_.length_bytes),
                        .page_entries = power_of_two(number_at(header + 1, 1)),
                        .entry_bytes = entry_bytes};
  const Address start = address_at(header + 2 + index_.length_bytes);
  return start + array_prefix_bytes + index_.address_bytes + block.bitmap_bytes() + block.offset_of(entry);
}

// The first few entries are in the index block. The others are in groups, each twice as large as the one
// before. Group g has 2^(g / 2) data blocks. The index block points to those of the first groups itself, and
// to those of each later group through a secondary block.
ChunkFinder::Address ChunkFinder::entry_of_extensible_array(Unsigned entry, Unsigned entry_bytes) {
  const Address header = index_.root + array_prefix_bytes;
  const Unsigned head_bytes = array_prefix_bytes + index_.address_bytes;
  const Unsigned head_with_offset_bytes = head_bytes + ceil_div(number_at(header + 1, 1), Unsigned{8});
  const Unsigned own_entries = number_at(header + 2, 1);
  const Unsigned first_group_entries = number_at(header + 3, 1);
  const Unsigned least_pointers = number_at(header + 4, 1);
  const Address index_block = address_at(header + 6 + 6 * index_.length_bytes) + head_bytes;
  if (entry < own_entries) return index_block + entry * entry_bytes;

  require_index(first_group_entries > 0 && least_pointers > 0);
  const Unsigned group = std::bit_width((entry - own_entries) / first_group_entries + 1) - 1;
  const Unsigned in_group = entry - own_entries - first_group_entries * (power_of_two(group) - 1);
  const auto blocks_of = [](Unsigned some_group) { return power_of_two(some_group / 2); };
  const DataBlock block{.entries = first_group_entries * power_of_two((group + 1) / 2),
                        .page_entries = power_of_two(number_at(header + 5, 1)),
                        .entry_bytes = entry_bytes};

  const Unsigned direct_groups = 2 * Unsigned{std::bit_width(least_pointers) - 1U};
  Address pointers = index_block + own_entries * entry_bytes;
  for (Unsigned earlier = 0; earlier < group; ++earlier)
    pointers += (earlier < direct_groups ? blocks_of(earlier) : 1) * index_.address_bytes;
  if (group >= direct_groups)
    pointers = address_at(pointers) + head_with_offset_bytes + blocks_of(group) * block.bitmap_bytes();
  const Address start = address_at(pointers + in_group / block.entries * index_.address_bytes);
  return start + head_with_offset_bytes + block.offset_of(in_group % block.entries);
}

ChunkPlace ChunkFinder::place_of(Address address, Unsigned bytes, Unsigned skipped_filters) const {
  if (address > file_bytes_ || bytes > file_bytes_ - address)
    throw DamagedChunk("lies beyond the end of the file");
  return {static_cast<Index>(index_.base + address), static_cast<Index>(bytes),
          static_cast<unsigned>(skipped_filters)};
}

Unsigned ChunkFinder::number_at(Address address, std::size_t width) {
  constexpr Unsigned page_bytes = 2048;
  constexpr std::size_t most_pages = 12;
  width = std::min(width, sizeof(Unsigned));
  require_index(address <= file_bytes_ && width <= file_bytes_ - address);
  const auto has_number = [&](const Page& page) {
    return page.start <= address && address + width <= page.start + page.bytes.size();
  };
  auto page = std::ranges::find_if(pages_, has_number);
  if (page == pages_.end()) {
    pages_.resize(std::min(pages_.size() + 1, most_pages));
    page = pages_.end() - 1;
    page->start = address - address % page_bytes;
    // A number that begins in a page ends in it too.
    page->bytes.resize(std::min(page_bytes + sizeof(Unsigned), file_bytes_ - page->start));
    file_.read(static_cast<Index>(index_.base + page->start), page->bytes.data(), std::ssize(page->bytes));
  }
  std::rotate(pages_.begin(), page, page + 1);
  Unsigned number = 0;
  while (width-- > 0)
    number = number << 8 | std::to_integer<Unsigned>(pages_[0].bytes[address - pages_[0].start + width]);
  return number;
}

}  // namespace crunch::h5
