#include "crunch/h5/dataset.hpp"

#include <algorithm>

#include "crunch/h5/library.hpp"
#include "crunch/h5/mappings.hpp"
#include "crunch/h5/selection.hpp"

namespace crunch::h5 {

Dataset::Dataset(Handle opened)
    : id(std::move(opened)),
      file(file_of(id)),
      status(sys::status_of(file).value_or(sys::FileStatus{})),
      // A named type would keep its file open, and a copy does not.
      file_type(reading(H5Tcopy(Handle(reading(H5Dget_type(id)))))) {
  held = open_live_sources(id);
  storage = storage_of(id);
  // In a file with a user block, unallocated data has an offset that looks valid. Its size tells.
  if (storage.placement == Placement::contiguous && H5Dget_storage_size(id) > 0) {
    offset = static_cast<Index>(H5Dget_offset(id));
  }
}

Selection Piece::to_source(const Selection& elements) const {
  Selection result = in_source;
  const Selection places = within(elements, in_virtual);
  for (const auto& [from, to] : axes) {
    result.start[to] += places.start[from] * in_source.step[to];
    result.count[to] = places.count[from];
    result.step[to] *= places.step[from];
  }
  if (element_count(elements.count) == 0) std::ranges::fill(result.count, 0);
  return result;
}

}  // namespace crunch::h5
