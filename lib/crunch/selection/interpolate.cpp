#include <cstring>
#include <limits>

#include "crunch/selection/detail/row_interpolation.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

/// A lane takes a run of one row's keys. The offsets are those of its first output and key, of its rows of
/// places and of values, and the number of that key in its row.
template <class R>
struct Interpolation {
  static constexpr int registers = 64;
  static constexpr int run = on_gpu ? 1 : 128;

  const double* x;
  const Index* above;
  const double* all_places;
  const R* all_values;
  Index keys;
  Index points;
  std::optional<double> left;
  std::optional<double> right;
  double* out;

  [[nodiscard]] CRUNCH_INLINE Index places_up_to(double key, const double* places) const {
    Index count = 0;
    for (Index span = points; span > 0; span /= 2)
      count += places[count + (span - 1) / 2] <= key ? (span + 1) / 2 : 0;
    return count;
  }

  /// `high` is the first place above the `key`.
  [[nodiscard]] CRUNCH_INLINE double at(double key, Index high, const double* places, const R* values) const {
    if (high == 0 || high == points) [[unlikely]] {
      if (key < places[0]) return left ? *left : values[0];
      if (key > places[points - 1]) return right ? *right : values[points - 1];
      return points > 1 && std::isnan(key) ? key : values[points - 1];
    }
    const double x0 = places[high - 1];
    const double x1 = places[high];
    const double y0 = values[high - 1];
    const double y1 = values[high];
    if (x0 == key) return y0;
    const double slope = (y1 - y0) / (x1 - x0);
    // An infinite end gives NaN from its own side, and perhaps a value from the other.
    const double from_low = slope * (key - x0) + y0;
    if (!std::isnan(from_low)) [[likely]]
      return from_low;
    const double from_high = slope * (key - x1) + y1;
    return std::isnan(from_high) && y0 == y1 ? y0 : from_high;
  }

  /// `at` without a branch, for a CPU's vectors. It gives NaN for the keys that need more care.
  CRUNCH_INLINE void strictly_between(const double* own_keys, const Index* highs, int count,
                                      const double* places, const R* values, double* results) const {
    double xs[run][2];
    R ys[run][2];
    const Index last = points - 1;
    for (int k = 0; k < count; ++k) {
      const Index low = std::min(std::max<Index>(highs[k], 1), last) - 1;
      memcpy(xs[k], places + low, sizeof xs[k]);
      memcpy(ys[k], values + low, sizeof ys[k]);
      // The processor doesn't foresee that the next row is read at the same places.
      if constexpr (!on_gpu) __builtin_prefetch(values + low + points);
    }
    for (int k = 0; k < count; ++k) {
      const double key = own_keys[k];
      const double y0 = ys[k][0];
      const double result = (ys[k][1] - y0) / (xs[k][1] - xs[k][0]) * (key - xs[k][0]) + y0;
      results[k] = (xs[k][0] < key) & (key < xs[k][1]) ? result : std::numeric_limits<double>::quiet_NaN();
    }
  }

  CRUNCH_INLINE void operator()(const Offsets<5>& i) const {
    const auto count = static_cast<int>(std::min<Index>(keys - i[4], +run));
    const double* const places = all_places + i[2];
    const R* const values = all_values + i[3];
    double* const results = out + i[0];
    const bool has_tried = !on_gpu && above != nullptr && points > 1;
    if (has_tried) {
      strictly_between(x + i[1], above + i[1], count, places, values, results);
      int missing = 0;
      for (int k = 0; k < count; ++k) missing += std::isnan(results[k]) ? 1 : 0;
      if (missing == 0) return;
    }
    for (int k = 0; k < count; ++k) {
      if (has_tried && !std::isnan(results[k])) continue;
      const double key = x[i[1] + k];
      results[k] = at(key, above != nullptr ? above[i[1] + k] : places_up_to(key, places), places, values);
    }
  }
};

}  // namespace

void detail::interpolate_rows(const ExecutionSpace& space, const RowInterpolation& rows) {
  constexpr Index run = Interpolation<f64>::run;
  const auto with_last = [](Shape all, Index last) {
    all.back() = last;
    return all;
  };
  const Index keys = rows.out.shape.back();
  const BatchAxes<5> runs(
      with_last(rows.out.shape, ceil_div(keys, run)),
      {with_last(rows.out.strides, run), with_last(rows.x.strides, run), with_last(rows.places.strides, 0),
       with_last(rows.values.strides, 0), with_last(Shape(rows.out.shape.size()), run)});
  const auto launch = [&]<class R>(R /*zero*/) {
    launch_elementwise(
        "crunch::interpolate", space, runs,
        Interpolation<R>{rows.x.data, rows.above, rows.places.data, static_cast<const R*>(rows.values.data),
                         keys, rows.places.shape.back(), rows.left, rows.right, rows.out.data});
  };
  rows.has_double_values ? launch(f64{}) : launch(f32{});
}

void interpolate(const ExecutionSpace& space, const Polyline& line, const double* x, double* out,
                 Index count) {
  detail::interpolate_rows(space, {.x = {x, {count}, {1}},
                                   .above = nullptr,
                                   .places = {line.places, {line.count}, {1}},
                                   .values = {line.values, {line.count}, {1}},
                                   .has_double_values = true,
                                   .left = line.left,
                                   .right = line.right,
                                   .out = {out, {count}, {1}}});
}

}  // namespace crunch
