#include "files/reading/dataset.hpp"

#include <algorithm>
#include <atomic>

#include "files/hdf5/hyperslabs.hpp"
#include "files/hdf5/library.hpp"
#include "files/reading/virtual_mappings.hpp"

namespace crunch::h5 {

Dataset::Dataset(Handle opened)
    : id(std::move(opened)),
      file(file_of(id)),
      status(sys::status_of(file).value_or(sys::FileStatus{})),
      // A named type would keep its file open, and a copy does not.
      owner_of_type_(std::make_shared<Handle>(reading(H5Tcopy(Handle(reading(H5Dget_type(id))))))) {
  file_type = *owner_of_type_;
  held = open_live_sources(id);
  storage = storage_of(id);
  // In a file with a user block, unallocated data has an offset that looks valid. Its size tells.
  if (storage.placement == Placement::contiguous && H5Dget_storage_size(id) > 0) {
    offset = static_cast<Index>(H5Dget_offset(id));
  }
}

Index Dataset::new_number() {
  static std::atomic<Index> made{0};
  return made++;
}

Dataset Dataset::twin(const std::string& other_file, const sys::FileStatus& other_status) const {
  Dataset other;
  other.address = {other_file, address.path, ""};
  other.file = other_file;
  other.status = other_status;
  other.storage = storage;
  other.file_type = file_type;
  other.offset = offset;
  other.owner_of_type_ = owner_of_type_;
  return other;
}

Hyperslab Piece::to_source(const Hyperslab& elements) const {
  Hyperslab result = in_source;
  const Hyperslab places = within(elements, in_virtual);
  for (const auto& [from, to] : axes) {
    result.start[to] += places.start[from] * in_source.step[to];
    result.count[to] = places.count[from];
    result.step[to] *= places.step[from];
  }
  if (element_count(elements.count) == 0) std::ranges::fill(result.count, 0);
  return result;
}

Request Piece::to_source(const Request& share) const {
  Shape strides(in_source.count.size(), 0);
  for (const auto& [from, to] : axes) strides[to] = share.strides[from];
  return {to_source(share.hyperslab), to_source(share.fresh), share.out, strides};
}

}  // namespace crunch::h5
