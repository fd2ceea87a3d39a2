#pragma once

#include <vector>

#include "crunch/core/shape.hpp"

namespace crunch {

/// How an axis with the elements a b c d goes on beyond its ends. The names are those of `scipy.ndimage`.
enum class Edge {
  reflect,  ///< b a | a b c d | d c
  mirror,   ///< c b | a b c d | c b
  nearest,  ///< a a | a b c d | d d
  wrap,     ///< c d | a b c d | a b
  constant,
};

/// What a filter makes of the elements under its footprint.
enum class Statistic {
  /// Sums are in double, and take `float` or `double` arrays.
  weighted_sum,
  /// Without the elements whose weight is zero, which matters if one of them is not finite.
  sparse_sum,
  mean,
  /// These three also take integers of 32 and 64 bits. NaN is larger than every number, as in `numpy.sort`.
  minimum,
  maximum,
  rank,
};

struct Footprint {
  /// It has an extent for each axis of the array.
  Shape shape;
  /// In row-major order, or empty for all ones. An order statistic takes the elements whose weight isn't
  /// zero.
  std::vector<double> weights{};
};

struct NeighbourhoodOptions {
  Statistic statistic = Statistic::weighted_sum;
  /// A separable filter has several, along different axes. Each takes the rounded result of the one before,
  /// also beyond the edges. A `rank` has only one.
  std::vector<Footprint> footprints{};
  /// For each axis: the footprint of output i begins at the element `i - before`.
  Shape before{};
  std::vector<Edge> edges{};
  /// The value beyond a constant edge. The array's type must hold it.
  double fill = 0;
  /// For `Statistic::rank`. The least element has the rank 0.
  Index rank = 0;
  /// Whether each sum is cut towards zero, as for an integer result. It must be below 2^24 in magnitude.
  bool truncates = false;

  /// The extents of all footprints together.
  [[nodiscard]] Shape window() const {
    Shape extents(before.size(), 1);
    for (const Footprint& footprint : footprints) {
      for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] += footprint.shape[axis] - 1;
    }
    return extents;
  }

  [[nodiscard]] bool filters(Index axis) const { return window()[axis] > 1 || before[axis] != 0; }
  [[nodiscard]] bool is_sum() const { return statistic < Statistic::minimum; }
};

/// The last axes of an array are *channels* if no footprint runs along them and they have fewer elements than
/// this, as the colours of a picture do.
inline constexpr Index channel_limit = 32;

/// The rank of the array, if it has no channels.
[[nodiscard]] inline Index first_channel_axis(const Shape& input, const Shape& output,
                                              const NeighbourhoodOptions& options) {
  Index elements = 1;
  for (Index axis = std::ssize(input) - 1; axis >= 0; elements *= input[axis--]) {
    if (options.filters(axis) || input[axis] != output[axis])
      return elements < channel_limit ? axis + 1 : std::ssize(input);
  }
  return std::ssize(input);
}

}  // namespace crunch
