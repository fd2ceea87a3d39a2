#include "crunch/selection/interpolate.hpp"

#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

struct Interpolation {
  Polyline line;
  const double* x;
  double* out;

  [[nodiscard]] CRUNCH_INLINE double at(double place) const {
    const double* const places = line.places;
    const double* const values = line.values;
    const Index last = line.count - 1;
    if (place < places[0]) return line.left ? *line.left : values[0];
    if (place > places[last]) return line.right ? *line.right : values[last];
    if (last > 0 && std::isnan(place)) return place;
    Index low = 0;
    for (Index high = line.count; high - low > 1;) {
      const Index middle = (low + high) / 2;
      (places[middle] <= place ? low : high) = middle;
    }
    if (low == last || places[low] == place) return values[low];
    const double slope = (values[low + 1] - values[low]) / (places[low + 1] - places[low]);
    // An infinite end gives NaN from its own side, and perhaps a value from the other.
    const double from_low = slope * (place - places[low]) + values[low];
    if (!std::isnan(from_low)) return from_low;
    const double from_high = slope * (place - places[low + 1]) + values[low + 1];
    return std::isnan(from_high) && values[low] == values[low + 1] ? values[low] : from_high;
  }

  CRUNCH_INLINE void operator()(const Offsets<1>& i) const { out[i[0]] = at(x[i[0]]); }
};

}  // namespace

void interpolate(const ExecutionSpace& space, const Polyline& line, const double* x, double* out,
                 Index count) {
  launch_elementwise("crunch::interpolate", space, BatchAxes<1>({count}, {Shape{1}}),
                     Interpolation{line, x, out});
}

}  // namespace crunch
