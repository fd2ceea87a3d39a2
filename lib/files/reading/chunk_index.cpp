// The indices of HDF5 1.10's formats have checksums, which the library tests. The default one has none. It is
// the "version 1 B-tree" of the HDF5 File Format Specification (III.A.1), whose nodes are
//
//     "TREE", type, level, n, left sibling, right sibling, key 0, child 0, ..., child n - 1, key n
//
// A key is a chunk's size, its filter mask and its origin. Child i holds the origins from key i up to key i +
// 1, and in a leaf it is the chunk of key i. The library shows neither the nodes nor the root, so they are
// read here.

#include "files/reading/chunk_index.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "base/sys/stop.hpp"
#include "crunch/core/error.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

using Unsigned = std::uint64_t;

void require(bool holds) {
  if (!holds) throw InputError("is corrupt: its chunk index disagrees with itself");
}

/// Reads little-endian fields, one after the other.
class Fields {
 public:
  explicit Fields(Bytes bytes) : bytes_(std::move(bytes)) {}

  Unsigned next(std::size_t width) {
    require(width <= left());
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
    require(holds(address, bytes));
    Bytes data(bytes);
    file_.read(static_cast<Index>(base_ + address), data.data(), std::ssize(data));
    return Fields(std::move(data));
  }

  std::size_t address_bytes = 0;
  std::size_t length_bytes = 0;

 private:
  sys::File file_;
  Unsigned bytes_;
  hsize_t base_ = 0;
};

Unsigned header_address(Id dataset) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  haddr_t address = 0;
  reading(H5Oget_info3(dataset, &info, H5O_INFO_BASIC));
  reading(H5VLnative_token_to_addr(dataset, info.token, &address));
  return address;
#else
  H5O_info_t info{};
  reading(H5Oget_info2(dataset, &info, H5O_INFO_BASIC));
  return info.addr;
#endif
}

/// The body of the data layout message in an object header of version 1 or 2 (IV.A.1).
Fields layout_message(const Image& image, Unsigned address) {
  constexpr Unsigned layout = 8;
  constexpr Unsigned continuation = 16;
  Fields prefix = image.read(address, 6);
  const bool is_old = prefix.next(5) % 256 == 1;
  const Unsigned flags = is_old ? 0 : prefix.next(1);
  // Version 2 may have four times and two limits for attributes before the size, and a number for each
  // message.
  const Unsigned size_at = is_old ? 8 : 6 + (flags & 32U ? 16 : 0) + (flags & 16U ? 4 : 0);
  const Unsigned size_bytes = is_old ? 4 : 1U << (flags & 3U);
  const Unsigned type_bytes = is_old ? 2 : 1;
  const Unsigned flag_bytes = is_old ? 4 : 1 + (flags & 4U ? 2 : 0);
  std::vector<std::pair<Unsigned, Unsigned>> blocks{
      {address + (is_old ? 16 : size_at + size_bytes),
       image.read(address + size_at, size_bytes).next(size_bytes)}};
  for (std::size_t i = 0;; ++i) {
    require(i < blocks.size());
    for (Fields block = image.read(blocks[i].first, blocks[i].second);
         block.left() >= type_bytes + 2 + flag_bytes;) {
      const Unsigned type = block.next(type_bytes);
      const Unsigned bytes = block.next(2);
      block.skip(flag_bytes);
      Fields body = block.part(bytes);
      if (type == layout) return body;
      if (type != continuation) continue;
      // In version 2, a further block has a signature before it and a checksum after it.
      const Unsigned frame = is_old ? 0 : 4;
      const Unsigned start = body.next(image.address_bytes) + frame;
      blocks.emplace_back(start, body.next(image.length_bytes) - 2 * frame);
    }
  }
}

struct Key {
  Unsigned bytes = 0;
  Unsigned skipped_filters = 0;
  /// In chunks. It has one more axis than the dataset, for the bytes of an element.
  Extents place{};
  bool is_aligned = true;
};

class Tree {
 public:
  Tree(const Dataset& dataset, const Hyperslab& wanted) : storage_(dataset.storage), image_(dataset) {
    Fields layout = layout_message(image_, header_address(dataset.id));
    layout.skip(layout.next(1) < 3 ? 7 : 2);
    const Unsigned root = layout.next(image_.address_bytes);
    for (std::size_t axis = 0; axis <= storage_.shape.size(); ++axis) chunk_.push_back(layout.next(4));
    require(chunk_.back() == H5Tget_size(dataset.file_type) ||
            (chunk_.back() > 0 && points_elsewhere(dataset.file_type)));
    for (std::size_t axis = 0; axis < wanted.count.size(); ++axis) {
      first_.push_back(wanted.start[axis] / chunk_[axis]);
      last_.push_back((wanted.start[axis] + (wanted.count[axis] - 1) * wanted.step[axis]) / chunk_[axis]);
    }
    first_.push_back(0);
    last_.push_back(0);
    // An address of all ones means that no chunk was written.
    if (root != ~Unsigned{0} >> (64 - 8 * std::min<std::size_t>(image_.address_bytes, 8)))
      visit(root, nullptr);
  }

 private:
  /// What a node says of one of its children.
  struct Parent {
    Unsigned level;
    const Key& left;
    const Key& right;
  };

  void visit(Unsigned address, const Parent* parent) const {
    sys::throw_if_stopped();
    Fields head = image_.read(address, 8);
    // "TREE", and the type for chunks.
    require(head.next(5) == 0x01'45'45'52'54);
    const Unsigned level = head.next(1);
    const Unsigned count = head.next(2);
    const Unsigned key_bytes = 8 + 8 * chunk_.size();
    Fields body = image_.read(address + 8 + 2 * image_.address_bytes,
                              count * (key_bytes + image_.address_bytes) + key_bytes);
    std::vector<Key> keys{next_key(body)};
    Extents children;
    for (Unsigned i = 0; i < count; ++i) {
      children.push_back(body.next(image_.address_bytes));
      keys.push_back(next_key(body));
      require(keys[i].place < keys[i + 1].place);
    }
    if (parent != nullptr) {
      require(level + 1 == parent->level && count > 0 && keys[0].place == parent->left.place);
      require(keys[count - 1].place < parent->right.place);
      // A last key that names a chunk is the next node's first. Otherwise `count` has lost some chunks.
      require(keys[count].bytes == 0 || keys[count].place >= parent->right.place);
    }
    for (Unsigned i = 0; i < count; ++i) {
      const Parent self{level, keys[i], keys[i + 1]};
      if (level == 0) {
        require_chunk(keys[i], children[i]);
      } else if ((i == 0 || keys[i].place <= last_) && (i + 1 == count || first_ < keys[i + 1].place)) {
        visit(children[i], &self);
      }
    }
  }

  Key next_key(Fields& fields) const {
    Key key{.bytes = fields.next(4), .skipped_filters = fields.next(4), .place = chunk_};
    for (hsize_t& place : key.place) {
      const Unsigned origin = fields.next(8);
      key.is_aligned = key.is_aligned && origin % place == 0;
      place = origin / place;
    }
    return key;
  }

  void require_chunk(const Key& key, Unsigned address) const {
    require(key.is_aligned && key.place.back() == 0 && key.bytes > 0 && image_.holds(address, key.bytes));
    Unsigned bytes = chunk_.back();
    for (std::size_t axis = 0; axis < storage_.shape.size(); ++axis) {
      require(key.place[axis] < ceil_div(static_cast<Unsigned>(storage_.shape[axis]), chunk_[axis]));
      bytes *= chunk_[axis];
    }
    // The size is known unless the chunk was compressed.
    for (std::size_t i = 0; i < storage_.filters.size(); ++i) {
      const int filter = storage_.filters[i].id;
      if ((key.skipped_filters >> i & 1U) != 0 || filter == H5Z_FILTER_SHUFFLE) continue;
      if (filter != H5Z_FILTER_FLETCHER32) return;
      bytes += 4;
    }
    require(key.bytes == bytes);
  }

  const Storage& storage_;
  Image image_;
  Extents chunk_;
  /// The first and the last wanted chunk, in the order of the keys.
  Extents first_;
  Extents last_;
};

}  // namespace

void require_sound_index(const Dataset& dataset, const Hyperslab& wanted) {
  H5D_chunk_index_t kind{};
  reading(H5Dget_chunk_index_type(dataset.id, &kind));
  if (kind == H5D_CHUNK_IDX_BTREE && element_count(wanted.count) > 0) Tree(dataset, wanted);
}

}  // namespace crunch::h5
