#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/graph/tie.hpp"

namespace crunch::graph {

/// The least run of an array of this `shape` that holds the run `flat` and is also a box. In the shape (10,
/// 4), that is 5 to 6 for 5 to 6, and 4 to 11 for 7 to 8.
[[nodiscard]] Range boxed(Range flat, const Shape& shape);

/// A tie that depends on values, as that of a gather does: for each place of a grid's axis, a run of the flat
/// elements of some axes of an array.
///
/// The runs are as long as a slab should be, so a slab can be one place. Several places are one slab only if
/// their runs lie close together.
class Runs {
 public:
  /// Each run is a box in `shape`. One may be empty if the runs are in order and `shape` has one axis.
  Runs(std::vector<Range> runs, Shape shape);

  [[nodiscard]] Index size() const { return std::ssize(runs_); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Range operator[](Index place) const { return runs_[place]; }

  /// Whether each run begins and ends no earlier than the one before.
  [[nodiscard]] bool are_in_order() const { return are_in_order_; }
  /// Whether they also hold over half of what lies between the first and the last.
  [[nodiscard]] bool are_dense() const { return are_dense_; }

  /// The box around the runs of some `places`, as a flat run and along one axis.
  [[nodiscard]] Range around(Range places) const;
  [[nodiscard]] Range along(int axis, Range places) const;

  /// At least the longest `along` of any `count` consecutive places.
  [[nodiscard]] Index most(int axis, Index count) const;

  /// The elements of the runs of some `places`, without those between them.
  [[nodiscard]] Index elements(Range places) const;

  /// A short text that differs between different runs.
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  [[nodiscard]] Range projected(int axis, Range flat) const;

  std::vector<Range> runs_;
  Shape shape_;
  Shape strides_;
  bool are_in_order_ = true;
  bool are_dense_ = false;
  /// For runs that aren't in order: the range around the first n + 1.
  std::vector<Range> around_first_;
  Shape most_of_one_;
  std::string digest_;
};

/// A short text that differs between different arrays.
[[nodiscard]] std::string digest_of_bytes(const void* bytes, std::size_t count);

}  // namespace crunch::graph
