// The indices of HDF5 1.10's formats have checksums, which the library tests. The default one has none. It is
// the "version 1 B-tree" of the HDF5 File Format Specification (III.A.1), whose nodes are
//
//     "TREE", type, level, n, left sibling, right sibling, key 0, child 0, ..., child n - 1, key n
//
// A key is a chunk's size, its filter mask and its origin. Child i holds the origins from key i up to key i +
// 1, and in a leaf it is the chunk of key i. The library shows neither the nodes nor the root, so they are
// read here.

#include "files/reading/chunk_index.hpp"

#include "base/sys/stop.hpp"
#include "files/codecs/pipeline.hpp"
#include "files/reading/chunk_layout.hpp"

namespace crunch::h5 {
namespace {

struct Key {
  Unsigned bytes = 0;
  Unsigned skipped_filters = 0;
  /// In chunks. It has one more axis than the dataset, for the bytes of an element.
  Extents place{};
  bool is_aligned = true;
};

class Tree {
 public:
  Tree(const Storage& storage, const Image& image, const ChunkLayout& layout, const Hyperslab& wanted)
      : storage_(storage), image_(image), chunk_(layout.chunk) {
    for (std::size_t axis = 0; axis < wanted.count.size(); ++axis) {
      first_.push_back(wanted.start[axis] / chunk_[axis]);
      last_.push_back((wanted.start[axis] + (wanted.count[axis] - 1) * wanted.step[axis]) / chunk_[axis]);
    }
    first_.push_back(0);
    last_.push_back(0);
    visit(layout.index->root, nullptr);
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
    require_index(head.next(5) == tree_signature);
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
      require_index(keys[i].place < keys[i + 1].place);
    }
    if (parent != nullptr) {
      require_index(level + 1 == parent->level && count > 0 && keys[0].place == parent->left.place);
      require_index(keys[count - 1].place < parent->right.place);
      // A last key that names a chunk is the next node's first. Otherwise `count` has lost some chunks.
      require_index(keys[count].bytes == 0 || keys[count].place >= parent->right.place);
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
    require_index(key.is_aligned && key.place.back() == 0 && key.bytes > 0 &&
                  image_.holds(address, key.bytes));
    Unsigned bytes = chunk_.back();
    for (std::size_t axis = 0; axis < storage_.shape.size(); ++axis) {
      require_index(key.place[axis] < ceil_div(static_cast<Unsigned>(storage_.shape[axis]), chunk_[axis]));
      bytes *= chunk_[axis];
    }
    const auto known = filtered_bytes(storage_.filters, key.skipped_filters, static_cast<Index>(bytes));
    require_index(!known || key.bytes == static_cast<Unsigned>(*known));
  }

  const Storage& storage_;
  const Image& image_;
  Extents chunk_;
  /// The first and the last wanted chunk, in the order of the keys.
  Extents first_;
  Extents last_;
};

}  // namespace

std::shared_ptr<const ChunkIndex> sound_index(const Dataset& dataset, const Hyperslab& wanted) {
  if (element_count(wanted.count) == 0) return nullptr;
  const Image image(dataset);
  const ChunkLayout layout(dataset, image);
  require_index(layout.chunk.back() == H5Tget_size(dataset.file_type) ||
                (layout.chunk.back() > 0 && points_elsewhere(dataset.file_type)));
  if (!layout.index) return nullptr;
  if (layout.index->kind == ChunkIndex::Kind::tree) Tree(dataset.storage, image, layout, wanted);
  return std::make_shared<const ChunkIndex>(*layout.index);
}

}  // namespace crunch::h5
