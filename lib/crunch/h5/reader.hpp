#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "crunch/core/region.hpp"
#include "crunch/h5/storage.hpp"
#include "crunch/h5/stored_type.hpp"

namespace crunch::sys {
class ThreadPool;
}

namespace crunch::h5 {

/// What a reader of chunks may use, beyond the buffer that it fills.
struct ReadBudget {
  /// For chunks that are being decoded. One is decoded at a time, however small this is.
  Index decode_bytes = 16 << 20;
  /// For decoded chunks of which a later read wants the rest.
  Index cache_bytes = 16 << 20;
  /// Where those go that the cache can't hold. If it is empty, they are decoded again.
  std::string spill_path{};
};

/// What all the reads of one reader will take together.
struct Wanted {
  Selection selection;
  /// Along each axis: the elements that a read has in common with the one that ends there. Empty for none.
  Shape overlap{};
};

/// Reads parts of one dataset, for any number of threads at once.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Fills `out` densely with the stored elements of `selection`, which is not empty.
  virtual void read(const Selection& selection, std::byte* out, sys::ThreadPool& pool) = 0;
};

/// An open dataset of numbers.
struct Dataset {
  Handle id;
  Storage storage;
  StoredType type;

  /// Reads through the library, which knows every layout and filter but uses one thread. `selection`
  /// lands at the origin of an array of `out_shape`.
  void read(const Selection& selection, std::byte* out, const Shape& out_shape) const;
};

/// The fastest reader for `dataset`, which must outlive it. All reads will lie within `wanted`.
[[nodiscard]] std::unique_ptr<Reader> make_reader(const Dataset& dataset, const Wanted& wanted,
                                                  const ReadBudget& budget);

}  // namespace crunch::h5
