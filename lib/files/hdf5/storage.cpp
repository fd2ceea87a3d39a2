#include "files/hdf5/storage.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "crunch/core/error.hpp"
#include "files/codecs/pipeline.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

Filter filter_at(Id creation, unsigned position) {
  // Files often hold no name for a filter, or a whole sentence.
  static const std::map<int, std::string> of_plugins{{307, "bzip2"}, {32013, "zfp"}, {32026, "blosc2"}};
  Filter filter{.parameters = std::vector<unsigned>(32)};
  std::size_t count = filter.parameters.size();
  std::array<char, 64> name{};
  filter.id = reading(H5Pget_filter2(creation, position, nullptr, &count, filter.parameters.data(),
                                     name.size(), name.data(), nullptr));
  filter.parameters.resize(std::min(count, filter.parameters.size()));
  filter.name = of_plugins.contains(filter.id) ? of_plugins.at(filter.id) : name.data();
  if (const Codec* codec = codec_of(filter.id)) filter.name = codec->name;
  if (filter.name.empty()) filter.name = "unnamed";
  return filter;
}

void read_chunking(Id creation, Storage& storage) {
  Extents chunk(storage.shape.size());
  const int rank = reading(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  storage.chunk.assign(chunk.begin(), chunk.end());
  if (rank != std::ssize(chunk) || saturated_product(storage.chunk) == 0) {
    throw InputError("is corrupt: its chunks don't fit its shape");
  }
  unsigned options = 0;
  reading(H5Pget_chunk_opts(creation, &options));
  storage.filters_edge_chunks = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) == 0;
  for (int i = 0; i < reading(H5Pget_nfilters(creation)); ++i) {
    storage.filters.push_back(filter_at(creation, i));
  }
}

}  // namespace

Storage storage_of(Id dataset) {
  Storage storage;
  storage.shape = shape_of_space(Handle(reading(H5Dget_space(dataset))));
  const Handle creation(reading(H5Dget_create_plist(dataset)));
  switch (reading(H5Pget_layout(creation))) {
    case H5D_COMPACT:
      storage.placement = Placement::compact;
      break;
    case H5D_CHUNKED:
      storage.placement = Placement::chunked;
      read_chunking(creation, storage);
      break;
    case H5D_VIRTUAL:
      storage.placement = Placement::is_virtual;
      break;
    default:
      if (reading(H5Pget_external_count(creation)) > 0) storage.placement = Placement::external;
  }
  return storage;
}

void require_consistent(Id dataset, const Storage& storage) {
  const Handle space(reading(H5Dget_space(dataset)));
  Extents largest(storage.shape.size());
  reading(H5Sget_simple_extent_dims(space, nullptr, largest.data()));
  if (!std::ranges::equal(extents(storage.shape), largest, std::less_equal{})) {
    throw InputError("is corrupt: its shape is larger than its own maximum");
  }
  const Handle type(reading(H5Dget_type(dataset)));
  if (storage.placement != Placement::contiguous || points_elsewhere(type)) return;
  const hsize_t stored = H5Dget_storage_size(dataset);
  if (stored != 0 && stored != saturated_product(storage.shape) * H5Tget_size(type)) {
    throw InputError("is corrupt: the size of its data does not fit its shape");
  }
}

Bytes fill_value(Id dataset, const StoredType& type) {
  Bytes fill(type.bytes());
  const Handle creation(reading(H5Dget_create_plist(dataset)));
  H5D_fill_value_t state{};
  reading(H5Pfill_value_defined(creation, &state));
  if (state == H5D_FILL_VALUE_USER_DEFINED) reading(H5Pget_fill_value(creation, type.memory, fill.data()));
  return fill;
}

std::string name_of(Placement placement) {
  return std::array{"compact", "contiguous", "external", "chunked", "virtual"}[static_cast<int>(placement)];
}

}  // namespace crunch::h5
