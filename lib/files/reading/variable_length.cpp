#include "files/reading/variable_length.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

#include "base/sys/stop.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

constexpr Index most_items = 1 << 16;

/// In the file, an item is its length in four bytes and then its place in the heap. Converting it to the
/// length alone spares reading the heap twice.
herr_t keep_lengths(hid_t from, hid_t /*to*/, H5T_cdata_t* conversion, std::size_t count, std::size_t stride,
                    std::size_t /*background_stride*/, void* buffer, void* /*background*/,
                    hid_t /*transfer*/) {
  if (conversion->command != H5T_CONV_CONV || stride != 0) return 0;
  auto* bytes = static_cast<std::byte*>(buffer);
  const std::size_t item_bytes = H5Tget_size(from);
  for (std::size_t i = 0; i < count; ++i) std::memmove(bytes + 4 * i, bytes + item_bytes * i, 4);
  return 0;
}

Handle length_type() {
  Handle type(reading(H5Tcreate(H5T_OPAQUE, 4)));
  H5Tset_tag(type, "length");
  [[maybe_unused]] static const herr_t registered =
      H5Tregister(H5T_PERS_SOFT, "length", Handle(H5Tvlen_create(H5T_NATIVE_FLOAT)), type, keep_lengths);
  return type;
}

/// Frees what the library allocates for each item.
struct Items {
  explicit Items(Index count) : lists(count) {}
  Items(const Items&) = delete;
  Items& operator=(const Items&) = delete;
  ~Items() {
    for (const hvl_t& list : lists) std::free(list.p);
  }

  std::vector<hvl_t> lists;
};

}  // namespace

std::optional<StoredType> list_element(Id file_type, const std::string& field) {
  if (!field.empty()) {
    const int member =
        H5Tget_class(file_type) == H5T_COMPOUND ? H5Tget_member_index(file_type, field.c_str()) : -1;
    return member < 0 ? std::nullopt : list_element(Handle(reading(H5Tget_member_type(file_type, member))));
  }
  if (H5Tget_class(file_type) != H5T_VLEN) return std::nullopt;
  StoredType element = stored_type(Handle(reading(H5Tget_super(file_type))));
  if (!element.inner.empty()) throw NotNumeric("holds variable-length lists of arrays, not of numbers");
  return element;
}

Index batch_end(const Shape& offsets, Index first, Index row_bytes) {
  const auto last = offsets.begin() + std::min(first + most_items, std::ssize(offsets) - 1);
  return std::lower_bound(offsets.begin() + first + 1, last, offsets[first] + (4 << 20) / row_bytes) -
         offsets.begin();
}

ListReader::ListReader(Id dataset, const StoredType& type, std::string field, Hyperslab items, Index row)
    : dataset_(dataset),
      type_(type),
      field_(std::move(field)),
      items_(std::move(items)),
      row_bytes_(row * type.element.bytes()) {
  if (items_.count.size() != 1) throw InputError("is variable-length, and must then have one axis");
  if (items_.count[0] > Index{1} << 31) throw InputError("has more than 2^31 items; take a slice of it");
  Shape offsets{0};
  for (Index first = 0; first < items_.count[0]; first += most_items) {
    std::vector<std::uint32_t> lengths(std::min(most_items, items_.count[0] - first));
    read_items(first, std::ssize(lengths), length_type(), lengths.data());
    for (const std::uint32_t length : lengths) {
      if (length % row != 0) {
        throw InputError(fmt::format("has {} values in item {}, but --pairs needs an even number", length,
                                     offsets.size() - 1));
      }
      offsets.push_back(offsets.back() + length / row);
    }
  }
  offsets_ = std::make_shared<const Shape>(std::move(offsets));
}

void ListReader::read_items(Index first, Index count, Id type, void* out) const {
  sys::throw_if_stopped();
  Handle record;
  if (!field_.empty()) {
    record = Handle(reading(H5Tcreate(H5T_COMPOUND, H5Tget_size(type))));
    reading(H5Tinsert(record, field_.c_str(), 0, type));
  }
  const Handle file_space(reading(H5Dget_space(dataset_)));
  select_in(file_space, items_.part({{first}, {count}}));
  reading(H5Dread(dataset_, record.is_open() ? Id{record} : type, make_space({count}), file_space,
                  H5P_DEFAULT, out));
}

void ListReader::read(const Request& request, sys::ThreadPool& /*pool*/) {
  const Shape& offsets = *offsets_;
  const Index begin = request.hyperslab.start[0];
  const Index end = begin + request.hyperslab.count[0];
  const Index last = std::ranges::lower_bound(offsets, end) - offsets.begin();
  for (Index item = std::ranges::upper_bound(offsets, begin) - offsets.begin() - 1; item < last;) {
    Items items(std::min(batch_end(offsets, item, row_bytes_), last) - item);
    {
      const auto lock = lock_library();
      read_items(item, std::ssize(items.lists), Handle(reading(H5Tvlen_create(type_.memory))),
                 items.lists.data());
    }
    for (const hvl_t& list : items.lists) {
      if (static_cast<Index>(list.len) * type_.element.bytes() !=
          (offsets[item + 1] - offsets[item]) * row_bytes_) {
        throw InputError(fmt::format("is corrupt: item {} has two lengths", item));
      }
      const Index from = std::max(begin, offsets[item]);
      const Index rows = std::min(end, offsets[item + 1]) - from;
      const auto* values = static_cast<const std::byte*>(list.p);
      if (rows > 0)
        std::memcpy(request.out + (from - begin) * row_bytes_, values + (from - offsets[item]) * row_bytes_,
                    rows * row_bytes_);
      ++item;
    }
  }
}

}  // namespace crunch::h5
