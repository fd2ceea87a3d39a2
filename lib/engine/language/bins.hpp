#pragma once

#include "engine/language/graph_builder.hpp"

namespace crunch::language {

/// Which bin each term of a row belongs to. Terms without a bin are left out.
class Bins {
 public:
  /// `numbers` is a row of booleans or integers.
  Bins(const Array& numbers, Index count);

  /// `x` is a floating row, and its type holds the `edges`, which don't fall.
  Bins(const Array& x, const graph::Values& edges);

  /// In int64.
  [[nodiscard]] Array counts() const;

  /// From real or complex `weights`, `[..., terms]`, to `[..., bins]` in double precision. All sums by the
  /// same bins share one sort of them.
  [[nodiscard]] Array sums(const Array& weights) const;

  /// The same for booleans or integers, in int64. They are exact, or wrap.
  [[nodiscard]] Array whole_sums(const Array& weights) const;

 private:
  /// The terms, and then the edges if there are any.
  std::vector<Array> operands_;
  Index count_;
  double unevenness_ = 1;
};

/// The least and the greatest value of an array that has any. They are computed now, in one pass.
[[nodiscard]] std::array<Number, 2> asked_range(const Array& array);

/// What `array` is after `numpy.add.at(array, key, values)`. The terms of an element are added up first, in
/// double precision or exactly.
[[nodiscard]] Array added_at(const Array& array, const Object& key, const Object& values);

}  // namespace crunch::language
