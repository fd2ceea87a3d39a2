#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "crunch/core/shape.hpp"
#include "files/codecs/filter.hpp"
#include "files/hdf5/stored_type.hpp"

namespace crunch::h5 {

enum class Placement { compact, contiguous, external, chunked, is_virtual };

/// Where a dataset's elements are kept, and in what form.
struct Storage {
  Shape shape;
  Placement placement = Placement::contiguous;
  Shape chunk;
  /// In the order in which they were applied.
  std::vector<Filter> filters;
  bool filters_edge_chunks = true;
};

[[nodiscard]] Storage storage_of(Id dataset);

/// Throws InputError if the sizes that the file gives for a dataset contradict each other. The library
/// doesn't compare them, and would read past the data or past the buffer.
void require_consistent(Id dataset, const Storage& storage);

/// What an element that was never written reads as. Zeros, unless the dataset says otherwise.
[[nodiscard]] Bytes fill_value(Id dataset, const StoredType& type);

[[nodiscard]] std::string name_of(Placement placement);

}  // namespace crunch::h5
