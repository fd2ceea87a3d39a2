#include "files/hdf5/library_filters.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "files/codecs/pipeline.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

/// The library doesn't tell a filter how long its result must be, and takes a whole chunk even from a shorter
/// one. So the lengths that are right are noted in advance, for each filter and its parameters.
struct DecodedLengths {
  std::set<Index> exact;
  /// Whether some dataset has another compressor before this filter.
  bool may_vary = false;
  Index most = 0;
};

using FilterKey = std::pair<int, std::vector<unsigned>>;

/// h5py may call the same library, without our lock.
std::mutex lengths_mutex;
std::map<FilterKey, DecodedLengths> lengths_by_filter;

DecodedLengths lengths_for(const Filter& filter) {
  const std::scoped_lock lock(lengths_mutex);
  return lengths_by_filter[{filter.id, filter.parameters}];
}

Bytes decoded_for_library(const Filter& filter, ByteView stored) {
  const DecodedLengths lengths = lengths_for(filter);
  Bytes decoded(lengths.most);
  decoded.resize(codec_of(filter.id)->decode(filter, stored, decoded));
  if (!lengths.may_vary && !lengths.exact.contains(std::ssize(decoded))) throw DamagedChunk("is too short");
  return decoded;
}

template <int FilterId>
std::size_t run_filter(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t bytes,
                       std::size_t* capacity, void** buffer) try {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const Filter filter{.id = FilterId, .parameters = {parameters, parameters + count}};
  const Bytes decoded = decoded_for_library(filter, {static_cast<const std::byte*>(*buffer), bytes});
  const auto room = static_cast<std::size_t>(lengths_for(filter).most);
  void* const out = decoded.empty() ? nullptr : H5allocate_memory(room, true);
  if (out == nullptr) return 0;
  std::memcpy(out, decoded.data(), decoded.size());
  H5free_memory(std::exchange(*buffer, out));
  *capacity = room;
  return decoded.size();
} catch (const std::exception& error) {
  H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER, "a chunk %s", error.what());
  return 0;
}

/// As Bitshuffle's plugin does, this puts a version and the bytes of an element before the user's two
/// parameters.
herr_t complete_bitshuffle(hid_t creation, hid_t type, hid_t /*space*/) {
  std::array<unsigned, 5> parameters{0, 5, static_cast<unsigned>(H5Tget_size(type))};
  std::size_t count = 2;
  unsigned flags = 0;
  if (H5Pget_filter_by_id2(creation, filter_id::bitshuffle, &flags, &count, &parameters[3], 0, nullptr,
                           nullptr) < 0)
    return -1;
  return H5Pmodify_filter(creation, filter_id::bitshuffle, flags, parameters.size(), parameters.data());
}

template <int FilterId>
void register_filter(int id, H5Z_set_local_func_t complete = nullptr) {
  unsigned abilities = 0;
  if (id != FilterId || H5Zget_filter_info(id, &abilities) >= 0) return;
  // The library makes no dataset with a filter that doesn't claim to encode.
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS,   id,      1,        1,
                            codec_of(id)->name, nullptr, complete, run_filter<FilterId>};
  reading(H5Zregister(&filter));
}

void lend_codec(int id) {
  register_filter<filter_id::lzf>(id);
  register_filter<filter_id::blosc>(id);
  register_filter<filter_id::lz4>(id);
  register_filter<filter_id::bitshuffle>(id, complete_bitshuffle);
  register_filter<filter_id::zstd>(id);
}

}  // namespace

void lend_decoders(const Storage& storage, Index chunk_bytes) {
  for (std::size_t i = 0; i < storage.filters.size(); ++i) {
    const Filter& filter = storage.filters[i];
    lend_codec(filter.id);
    const auto bytes = filtered_bytes(Filters(storage.filters).first(i), 0, chunk_bytes);
    const std::scoped_lock lock(lengths_mutex);
    DecodedLengths& lengths = lengths_by_filter[{filter.id, filter.parameters}];
    lengths.most = std::max(lengths.most, bytes.value_or(most_filtered_bytes(chunk_bytes)));
    lengths.may_vary = lengths.may_vary || !bytes;
    // A chunk may have been spared a checksum that comes first.
    if (bytes) lengths.exact.insert({*bytes, chunk_bytes});
  }
}

void set_filters(Id creation, const std::vector<Filter>& filters) {
  for (const Filter& filter : filters) {
    lend_codec(filter.id);
    writing(H5Pset_filter(creation, filter.id, H5Z_FLAG_OPTIONAL, filter.parameters.size(),
                          filter.parameters.data()));
  }
}

}  // namespace crunch::h5
