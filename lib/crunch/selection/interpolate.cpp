#include "crunch/selection/detail/row_interpolation.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

/// The offsets are those of an output, of its key, and of its rows of places and values.
template <class R>
struct Interpolation {
  static constexpr int registers = 64;

  const double* x;
  const Index* above;
  const double* all_places;
  const R* all_values;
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

  CRUNCH_INLINE void operator()(const Offsets<4>& i) const {
    const double key = x[i[1]];
    const double* const places = all_places + i[2];
    out[i[0]] =
        at(key, above != nullptr ? above[i[1]] : places_up_to(key, places), places, all_values + i[3]);
  }
};

}  // namespace

void detail::interpolate_rows(const ExecutionSpace& space, const RowInterpolation& rows) {
  const auto by_rows = [](Shape strides) {
    strides.back() = 0;
    return strides;
  };
  const BatchAxes<4> outputs(rows.out.shape, {rows.out.strides, rows.x.strides, by_rows(rows.places.strides),
                                              by_rows(rows.values.strides)});
  const auto launch = [&]<class R>(R /*zero*/) {
    launch_elementwise(
        "crunch::interpolate", space, outputs,
        Interpolation<R>{rows.x.data, rows.above, rows.places.data, static_cast<const R*>(rows.values.data),
                         rows.places.shape.back(), rows.left, rows.right, rows.out.data});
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
