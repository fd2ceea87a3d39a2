#pragma once

#include <optional>
#include <string>

#include "files/arrays/array.hpp"
#include "files/arrays/text_column.hpp"

namespace crunch::diff {

/// With none of them set, values must be equal.
struct Tolerance {
  /// For each element: |a - e| <= absolute + relative * |e|.
  double relative = 0;
  double absolute = 0;
  /// Instead, for each row along the last axis: ||a - e|| <= norm * ||e||.
  std::optional<double> norm{};
};

struct Comparison {
  /// The elements, or with a norm tolerance the rows, that were compared and that differ.
  Index compared = 0;
  Index differing = 0;
  /// Of those that differ, the element that is farthest off, and its two values as text.
  Shape worst_place{};
  std::string worst_actual{};
  std::string worst_expected{};
  /// Its distance, or with a norm tolerance its row's relative error.
  double worst_error = 0;
  /// The largest such error of all, within the tolerance or not.
  double largest_error = 0;
  /// The largest |a - e| / |e| where e is not zero. With a norm tolerance it is `largest_error`.
  double largest_relative_error = 0;
  bool is_text = false;
};

/// Compares the unpacked values of two sources of one shape, in bounded memory. A gap is NaN. NaN and
/// infinity equal only themselves, and 64-bit integers are compared exactly.
[[nodiscard]] Comparison compare(const h5::Array& actual, const h5::Array& expected,
                                 const Tolerance& tolerance, sys::ThreadPool& pool);

/// The first text that differs counts as the worst, and as infinitely far off. No tolerance applies.
[[nodiscard]] Comparison compare_texts(const h5::TextColumn& actual, const h5::TextColumn& expected);

}  // namespace crunch::diff
