#pragma once

#include "engine/language/reductions.hpp"

// Sorts, and the values at given ranks. NaNs come last.
namespace crunch::language {

[[nodiscard]] Array sorted(const Array& array, int axis);

/// NumPy's stable `argsort`.
[[nodiscard]] Array sorting_places(const Array& array, int axis);

/// The values at some ranks, and at the next ones. The last value is its own next.
struct Ranked {
  Array lower;
  Array upper;
};

/// `ranks` is int64, with the queries along its last axis. Its other axes broadcast against those of `array`
/// that are not among `over`'s, and the results have them all. They keep no axes and no units. With
/// `spreads_nan`, terms with a NaN give NaN for every rank.
[[nodiscard]] Ranked at_ranks(const Array& array, const Over& over, const Array& ranks, bool spreads_nan);

/// How many terms are not NaN, with one more axis of length 1, as for `ranks`.
[[nodiscard]] Array count_for_ranks(const Array& array, const Over& over);

/// With axes of length 1 for those that `over` keeps. The `first` axes of `result` are not among `array`'s.
[[nodiscard]] Array with_kept_axes(Array result, const Over& over, int first = 0);

[[nodiscard]] Array median(const Array& array, const Over& over);
[[nodiscard]] Array nanmedian(const Array& array, const Over& over);

}  // namespace crunch::language
