#pragma once

#include <cstddef>

#include "crunch/core/region.hpp"

namespace crunch::h5 {

/// Whether two selections of one array have an element in common.
[[nodiscard]] bool meet(const Selection& a, const Selection& b);

/// The elements that are in both. There may be none. Further axes of `b` are left out.
[[nodiscard]] Selection intersection(const Selection& a, const Selection& b);

/// The elements of `inner`, which all belong to `outer`, where that is seen as an array of its own.
[[nodiscard]] Selection within(const Selection& inner, const Selection& outer);

/// The first `rank` axes of a selection.
[[nodiscard]] Selection outer_axes(Selection selection, std::size_t rank);

/// The chunks that hold an element of a selection, which is not empty, in row-major order.
class ChunksMet {
 public:
  ChunksMet(Selection selection, Shape chunk);

  [[nodiscard]] Index size() const { return element_count(counts_); }
  [[nodiscard]] Region operator[](Index number) const;

 private:
  Selection selection_;
  Shape chunk_;
  Shape counts_;
};

/// One read: the elements that it takes, and where they go.
struct Request {
  Selection selection;
  /// Those of them that no earlier read has taken.
  Selection fresh;
  std::byte* out;
  /// In bytes, along the axes of `selection`.
  Shape strides;

  /// The share of this read that lies in `bounds`. It may be empty.
  [[nodiscard]] Request narrowed(const Selection& bounds) const;

  [[nodiscard]] bool is_dense(Index element_bytes) const;

  /// Sets all its elements to `element`.
  void fill(const std::vector<std::byte>& element) const;
};

}  // namespace crunch::h5
