#pragma once

#include <optional>

#include "base/layout/offsets.hpp"
#include "files/reading/reader.hpp"

namespace crunch::h5 {

/// The type of the numbers in a variable-length type, or in that `field` of a compound. Nothing if it is not
/// variable-length. Throws NotNumeric if they aren't numbers.
[[nodiscard]] std::optional<StoredType> list_element(Id file_type, const std::string& field = "");

/// Reads a variable-length dataset as the flat array of all its items' elements.
class ListReader final : public Reader {
 public:
  /// `type` is that of an element. Only the `items` count. `row` elements form a row.
  ListReader(Id dataset, const StoredType& type, std::string field, Hyperslab items, Index row);

  [[nodiscard]] const ItemOffsets& offsets() const { return offsets_; }

  /// The request is dense, and its first axis is a range of rows.
  void read(const Request& request, sys::ThreadPool& pool) override;

 private:
  void read_items(Index first, Index count, Id type, void* out) const;

  Id dataset_;
  const StoredType& type_;
  std::string field_;
  Hyperslab items_;
  Index row_bytes_;
  ItemOffsets offsets_;
};

/// The end of the items from `first` on that are worth one call of the library: a few megabytes.
[[nodiscard]] Index batch_end(const Shape& offsets, Index first, Index row_bytes);

}  // namespace crunch::h5
