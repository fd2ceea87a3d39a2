#pragma once

#include <fcntl.h>

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "files/hdf5/library.hpp"
#include "files/reading/dataset.hpp"

// The records of a file that the library doesn't show, as the HDF5 File Format Specification describes them.
namespace crunch::h5 {

using Unsigned = std::uint64_t;

/// The first five bytes of a node of a version 1 B-tree: "TREE", and the type for chunks.
inline constexpr Unsigned tree_signature = 0x01'45'45'52'54;

inline void require_index(bool holds) {
  if (!holds) throw InputError("is corrupt: its chunk index disagrees with itself");
}

/// Reads little-endian fields, one after the other.
class Fields {
 public:
  explicit Fields(Bytes bytes) : bytes_(std::move(bytes)) {}

  Unsigned next(std::size_t width) {
    require_index(width <= left());
    Unsigned value = 0;
    for (std::size_t i = std::min(width, sizeof value); i-- > 0;) {
      value = value << 8 | std::to_integer<Unsigned>(bytes_[at_ + i]);
    }
    at_ += width;
    return value;
  }

  void skip(std::size_t width) { std::ignore = next(width); }

  Fields part(std::size_t width) {
    skip(width);
    return Fields(Bytes(bytes_.data() + at_ - width, bytes_.data() + at_));
  }

  [[nodiscard]] std::size_t left() const { return bytes_.size() - at_; }

 private:
  Bytes bytes_;
  std::size_t at_ = 0;
};

/// The file, by the addresses that HDF5 uses in it.
class Image {
 public:
  explicit Image(const Dataset& dataset) : file_(dataset.file, O_RDONLY), bytes_(file_.status().bytes) {
    const Handle creation(reading(H5Fget_create_plist(Handle(reading(H5Iget_file_id(dataset.id))))));
    reading(H5Pget_userblock(creation, &base_));
    reading(H5Pget_sizes(creation, &address_bytes, &length_bytes));
  }

  [[nodiscard]] bool holds(Unsigned address, Unsigned bytes) const {
    return address <= bytes_ - base_ && bytes <= bytes_ - base_ - address;
  }

  [[nodiscard]] Fields read(Unsigned address, Unsigned bytes) const {
    require_index(holds(address, bytes));
    Bytes data(bytes);
    file_.read(static_cast<Index>(base_ + address), data.data(), std::ssize(data));
    return Fields(std::move(data));
  }

  /// An address of all ones leads nowhere.
  [[nodiscard]] bool is_undefined(Unsigned address) const {
    return address == ~Unsigned{0} >> (64 - 8 * std::min<std::size_t>(address_bytes, 8));
  }

  [[nodiscard]] Unsigned base() const { return base_; }

  std::size_t address_bytes = 0;
  std::size_t length_bytes = 0;

 private:
  sys::File file_;
  Unsigned bytes_;
  hsize_t base_ = 0;
};

}  // namespace crunch::h5
