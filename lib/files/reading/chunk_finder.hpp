#pragma once

#include <optional>
#include <vector>

#include "files/reading/dataset.hpp"

namespace crunch::h5 {

struct ChunkPlace {
  Index offset = 0;
  Index bytes = 0;
  unsigned skipped_filters = 0;
};

/// Looks chunks up in the index of a dataset, on one thread and without the library. It keeps the last pages
/// that it has read, so that a chunk's neighbours cost no further read.
class ChunkFinder {
 public:
  /// The dataset has an `index`. Both it and the file must outlive the finder.
  ChunkFinder(const sys::File& file, Index file_bytes, const Dataset& dataset);

  /// Nothing if the chunk was never written. The place lies within the file.
  [[nodiscard]] std::optional<ChunkPlace> find(const Shape& origin);

  [[nodiscard]] const sys::File& file() const { return file_; }

 private:
  using Address = std::uint64_t;

  struct Page {
    Address start = 0;
    Bytes bytes{};
  };

  [[nodiscard]] std::optional<ChunkPlace> find_in_tree(const Shape& origin);
  [[nodiscard]] Address entry_of_fixed_array(std::uint64_t entry, std::uint64_t entry_bytes);
  [[nodiscard]] Address entry_of_extensible_array(std::uint64_t entry, std::uint64_t entry_bytes);
  [[nodiscard]] ChunkPlace place_of(Address address, std::uint64_t bytes,
                                    std::uint64_t skipped_filters) const;

  [[nodiscard]] std::uint64_t number_at(Address address, std::size_t width);
  [[nodiscard]] Address address_at(Address address) { return number_at(address, index_.address_bytes); }

  const sys::File& file_;
  /// Without the user block.
  std::uint64_t file_bytes_;
  const Storage& storage_;
  const ChunkIndex& index_;
  /// The one that was used last comes first.
  std::vector<Page> pages_;
};

}  // namespace crunch::h5
