#include "engine/references/signals/direct_transform.hpp"

#include <algorithm>

#include "engine/references/signals/fourier_sums.hpp"

namespace crunch::reference {
namespace {

double gain(const AxisSum& sum, Index j) {
  const bool stands_for_two = sum.is_halved && j != 0 && 2 * j != sum.length;
  return (stands_for_two ? 2 : 1) * (sum.window.empty() ? 1 : sum.window[j]);
}

class DirectSum {
 public:
  explicit DirectSum(const TransformSum& sum) : axes_(sum.axes) {
    std::ranges::sort(axes_, std::greater{}, &AxisSum::axis);
    for (const AxisSum& axis : axes_) roots_.emplace_back(axis.length, sum.is_inverse);
  }

  /// What the `values` of a tile of the input add to the output at `bin`.
  [[nodiscard]] c128 part(const Region& tile, Values values, const Shape& bin) const {
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const AxisSum& sum = axes_[i];
      const Index n = sum.length;
      const Index frequency = (bin[sum.axis] - sum.output_origin + n) % n;
      Index j = tile.start[sum.axis];
      Index power = (j - sum.input_origin + n) % n * frequency % n;
      Values weights(tile.count[sum.axis]);
      for (c128& weight : weights) {
        weight = roots_[i](power) * gain(sum, j++);
        power += power + frequency < n ? frequency : frequency - n;
      }
      values = contract(values, weights);
    }
    return values[0];
  }

  /// By Parseval's theorem, what they add to the mean square of the output.
  [[nodiscard]] long double energy(const Region& tile, const Values& values) const {
    long double energy = 0;
    Shape place(tile.count.size(), 0);
    for (c128 value : values) {
      for (const AxisSum& sum : axes_) value = value * gain(sum, tile.start[sum.axis] + place[sum.axis]);
      energy += Deviation::square(value);
      advance(place, tile.count);
    }
    return energy;
  }

 private:
  std::vector<AxisSum> axes_;
  std::vector<Roots> roots_;
};

}  // namespace

Deviation check_transform(const ItemArray& in, const ItemArray& out, const TransformSum& sum) {
  Region used = whole(in.shape);
  for (const AxisSum& axis : sum.axes) {
    used.start[axis.axis] = axis.first;
    used.count[axis.axis] = axis.end - axis.first;
  }
  const auto bins = sampled_bins(out.shape, used.size());
  const DirectSum direct(sum);
  const Partition tiles(used, run_tile(used.count, 1 << 16));
  Values exact(bins.size());
  long double energy = 0;
  for (Index t = 0; t < tiles.size(); ++t) {
    const Values values = in.values(tiles[t]);
    for (std::size_t b = 0; b < bins.size(); ++b) {
      exact[b] = exact[b] + direct.part(tiles[t], values, bins[b]) * sum.scale;
    }
    energy += direct.energy(tiles[t], values) * sum.scale * sum.scale;
  }

  Deviation deviation{.tolerance = sum.is_double ? 1e-13 : 1e-5};
  const bool is_real = std::ranges::any_of(sum.axes, &AxisSum::is_halved);
  for (std::size_t b = 0; b < bins.size(); ++b) {
    c128 actual = out.values({bins[b], Shape(out.shape.size(), 1)})[0];
    if (is_real) exact[b].im = 0;
    if (sum.magnitude_power > 0) exact[b] = {std::hypot(exact[b].re, exact[b].im), 0};
    if (sum.magnitude_power == 2) actual.re = std::sqrt(actual.re);
    deviation.add(actual, exact[b]);
    deviation.scale += std::max(energy, Deviation::square(exact[b]));
  }
  return deviation;
}

}  // namespace crunch::reference
