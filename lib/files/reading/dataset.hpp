#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/layout/region.hpp"
#include "base/sys/file.hpp"
#include "files/hdf5/address.hpp"
#include "files/hdf5/hyperslabs.hpp"
#include "files/hdf5/storage.hpp"

namespace crunch::h5 {

struct Piece;

/// Where in its file the index of a dataset's chunks begins.
struct ChunkIndex {
  enum class Kind { tree, fixed_array, extensible_array };

  Kind kind = Kind::tree;
  std::uint64_t root = 0;
  /// What HDF5's addresses count from: the end of the user block.
  std::uint64_t base = 0;
  std::size_t address_bytes = 0;
  std::size_t length_bytes = 0;
  /// For an array: how many entries lie between neighbouring chunks, along each axis.
  Shape steps{};
  /// For an array: the size of a chunk, which an entry has only if the dataset has filters.
  std::uint64_t chunk_bytes = 0;
};

/// What a reader needs to know of a dataset. An open file costs the library half a megabyte and a descriptor,
/// so the sources of a virtual dataset are kept closed, and this outlasts their handles.
struct Dataset {
  explicit Dataset(Handle opened);

  /// A closed dataset that is stored as this one is, but in `other_file`. This one depends on no other file.
  [[nodiscard]] Dataset twin(const std::string& other_file, const sys::FileStatus& other_status) const;

  /// Tells it from the others that share a Workspace.
  Index number = new_number();

  /// Not open for a source.
  Handle id;
  /// For a source: where to open it again.
  Address address;
  /// The file that really holds it, as it was at first.
  std::string file;
  sys::FileStatus status;
  Storage storage;
  Id file_type = -1;
  /// Where in the file its elements begin, if they lie there in one piece.
  std::optional<Index> offset;
  /// For chunks that can be found without the library.
  std::shared_ptr<const ChunkIndex> index;

  /// Whether some of the elements that will be read were never written.
  bool has_unwritten = false;
  /// The unwritten chunks that the library has read, by their origins' places. While it holds one in its
  /// cache, it calls that written. The library's lock guards this.
  mutable std::set<Index> unwritten_chunks_read;

  /// For a virtual dataset that is read around the library. Where pieces overlap, the later one counts.
  std::optional<std::vector<Piece>> pieces;
  /// Files and sources that the library opens by itself. While they are open here, it can't fail to.
  std::vector<Handle> held;

 private:
  Dataset() = default;
  [[nodiscard]] static Index new_number();

  /// SameLayout share it, so that they come and go without a call of the library.
  std::shared_ptr<const Handle> owner_of_type_;
};

/// Elements of a virtual dataset, and as many of a source. Both hyperslabs have the same extents, apart from
/// axes of one element.
struct Piece {
  Hyperslab in_virtual;
  Hyperslab in_source;
  /// The axes that correspond: in the virtual dataset, and in the source.
  std::vector<std::pair<int, int>> axes;
  Dataset source;

  /// Where the source has `elements` of the virtual dataset, which all belong to this piece.
  [[nodiscard]] Hyperslab to_source(const Hyperslab& elements) const;
  [[nodiscard]] Request to_source(const Request& share) const;
};

}  // namespace crunch::h5
