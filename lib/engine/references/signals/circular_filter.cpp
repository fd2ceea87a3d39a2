#include "engine/references/signals/circular_filter.hpp"

#include <algorithm>

#include "engine/references/elementwise.hpp"
#include "engine/references/signals/direct_transform.hpp"
#include "engine/references/signals/fourier_sums.hpp"

namespace crunch::reference {
namespace {

/// The transform of every `step`-th of the `points`, from `first` on. Each value of the result needs every
/// bin, so the definition alone would take too long. This is Cooley and Tukey's recursion, by the least
/// factor.
Values spectrum_of(const Values& points, const Roots& roots, Index first = 0, Index step = 1) {
  const Index length = std::ssize(points) / step;
  if (length == 1) return {points[first]};
  Index factor = 2;
  while (length % factor != 0) ++factor;
  Values bins(length);
  for (Index j = 0; j < factor; ++j) {
    const Values part = spectrum_of(points, roots, first + j * step, step * factor);
    for (Index k = 0; k < length; ++k)
      bins[k] = bins[k] + part[k % std::ssize(part)] * roots(j * k % length * step);
  }
  return bins;
}

long double sum_of_squares(const Values& values) {
  long double sum = 0;
  for (const c128 value : values) sum += Deviation::square(value);
  return sum;
}

}  // namespace

Deviation check_circular_filter(const ItemArray& x, const ItemArray& h, const ItemArray& out,
                                const CircularSum& sum) {
  const Index length = out.shape.back();
  Region used = whole(x.shape);
  used.count.back() = std::min(length, x.shape.back());
  Values points = x.values(used);
  points.resize(length);
  const Values response = h.values(whole(h.shape));
  Values bins = spectrum_of(points, Roots(length, false));
  bins.resize(response.size());
  for (std::size_t k = 0; k < bins.size(); ++k) {
    const c128 bin = (sum.conjugates_spectrum ? conj(bins[k]) : bins[k]) * sum.forward_scale;
    bins[k] =
        rounded_to({sum.is_double, true}, bin * (sum.conjugates_response ? conj(response[k]) : response[k]));
  }

  Shape shape = out.shape;
  shape.back() = std::ssize(bins);
  const AxisSum axis{.axis = static_cast<int>(shape.size()) - 1,
                     .length = length,
                     .end = shape.back(),
                     .is_halved = sum.is_real};
  Deviation deviation = check_transform(
      graph::array_of(shape, std::move(bins)), out,
      {.axes = {axis}, .is_inverse = true, .scale = sum.inverse_scale, .is_double = sum.is_double});
  // By Parseval's theorem, the mean square of the bins is the sum of squares of the points.
  const long double scale = sum.forward_scale * sum.inverse_scale;
  deviation.scale += deviation.values * sum_of_squares(points) * sum_of_squares(response) * scale * scale;
  return deviation;
}

}  // namespace crunch::reference
