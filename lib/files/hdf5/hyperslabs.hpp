#pragma once

#include <cstddef>

#include "base/layout/region.hpp"

namespace crunch::h5 {

/// Whether two hyperslabs of one array have an element in common.
[[nodiscard]] bool meet(const Hyperslab& a, const Hyperslab& b);

/// The elements that are in both. There may be none. Further axes of `b` are left out.
[[nodiscard]] Hyperslab intersection(const Hyperslab& a, const Hyperslab& b);

/// The elements of `inner`, which all belong to `outer`, where that is seen as an array of its own.
[[nodiscard]] Hyperslab within(const Hyperslab& inner, const Hyperslab& outer);

/// The first `rank` axes of a hyperslab.
[[nodiscard]] Hyperslab outer_axes(Hyperslab hyperslab, std::size_t rank);

/// The chunks that hold an element of a hyperslab, which is not empty, in row-major order.
class ChunksMet {
 public:
  ChunksMet(Hyperslab hyperslab, Shape chunk);

  [[nodiscard]] Index size() const { return element_count(counts_); }
  [[nodiscard]] Region operator[](Index number) const;

 private:
  Hyperslab hyperslab_;
  Shape chunk_;
  Shape counts_;
};

/// One read: the elements that it takes, and where they go.
struct Request {
  Hyperslab hyperslab;
  /// Those of them that no earlier read has taken.
  Hyperslab fresh;
  std::byte* out;
  /// In bytes, along the axes of `hyperslab`.
  Shape strides;

  /// The share of this read that lies in `bounds`. It may be empty.
  [[nodiscard]] Request narrowed(const Hyperslab& bounds) const;

  [[nodiscard]] bool is_dense(Index element_bytes) const;

  /// Sets all its elements to `element`.
  void fill(const std::vector<std::byte>& element) const;
};

}  // namespace crunch::h5
