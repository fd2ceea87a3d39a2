#include "engine/references/signals/direct_neighbourhood.hpp"

#include <algorithm>
#include <optional>

namespace crunch::reference {
namespace {

/// Steps back over the ends until the place is inside. Nothing beyond a constant edge.
std::optional<Index> place_inside(Index place, Index extent, Edge edge) {
  while (place < 0 || place >= extent) {
    if (edge == Edge::constant) return std::nullopt;
    if (edge == Edge::nearest || extent == 1) return std::clamp<Index>(place, 0, extent - 1);
    if (edge == Edge::wrap) place += place < 0 ? extent : -extent;
    if (edge == Edge::reflect) place = place < 0 ? -1 - place : 2 * extent - 1 - place;
    if (edge == Edge::mirror) place = place < 0 ? -place : 2 * extent - 2 - place;
  }
  return place;
}

class NeighbourhoodSums {
 public:
  /// A long double holds every integer of 64 bits.
  struct Exact {
    long double value;
    long double size;
  };

  NeighbourhoodSums(const ItemArray& in, const NeighbourhoodItem& item)
      : item_(item), values_(in.values(whole(in.shape))), strides_(dense_strides(in.shape)) {}

  /// What the first `count` footprints make of the window that begins at `corner`.
  [[nodiscard]] Exact operator()(const Shape& corner, std::size_t count) const {
    if (count == 0) return element(corner);
    const NeighbourhoodOptions& options = item_.options;
    const auto& [shape, weights] = options.footprints[count - 1];
    std::vector<long double> members;
    Exact sum{0, 0};
    for (Index i = 0; i < element_count(shape); ++i) {
      const double weight = weights.empty() ? 1 : weights[i];
      if (weight == 0 && options.statistic != Statistic::weighted_sum) continue;
      Shape place = unravel(i, shape);
      for (std::size_t axis = 0; axis < place.size(); ++axis) place[axis] += corner[axis];
      const Exact term = (*this)(place, count - 1);
      members.push_back(term.value);
      sum = {sum.value + weight * term.value, sum.size + std::abs(weight) * term.size};
    }
    const auto divisor = static_cast<long double>(options.statistic == Statistic::mean ? members.size() : 1);
    if (options.is_sum()) return {sum.value / divisor, sum.size / divisor};
    std::ranges::sort(members,
                      [](long double a, long double b) { return std::isnan(b) ? !std::isnan(a) : a < b; });
    if (options.statistic == Statistic::minimum) return {members.front(), 1};
    return {options.statistic == Statistic::maximum ? members.back() : members[options.rank], 1};
  }

 private:
  [[nodiscard]] Exact element(const Shape& place) const {
    Index offset = 0;
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      const std::optional<Index> inside =
          place_inside(place[axis], item_.shape[axis], item_.options.edges[axis]);
      if (!inside) return {item_.options.fill, std::abs(item_.options.fill)};
      offset += (*inside - item_.first_input[axis]) * strides_[axis];
    }
    const c128 value = values_.at(offset);
    return {static_cast<long double>(value.re) + value.im, std::abs(value.re)};
  }

  const NeighbourhoodItem& item_;
  Values values_;
  Shape strides_;
};

}  // namespace

Deviation check_neighbourhoods(const ItemArray& in, const ItemArray& out, const NeighbourhoodItem& item) {
  const NeighbourhoodSums exact_at(in, item);
  const Index size = element_count(out.shape);
  const Index checked = std::min<Index>(size, 5);
  Deviation deviation{.tolerance = !item.options.is_sum() ? 0 : item.type.is_double ? 1e-13 : 2e-7};
  for (Index turn = 0; turn < checked; ++turn) {
    const Shape place = unravel(checked == 1 ? 0 : turn * (size - 1) / (checked - 1), out.shape);
    Shape corner = place;
    for (std::size_t axis = 0; axis < corner.size(); ++axis)
      corner[axis] += item.first_output[axis] - item.options.before[axis];
    const auto [exact, magnitude] = exact_at(corner, item.options.footprints.size());
    // Results below this are subnormal, and lose their digits.
    const long double scale = magnitude + (item.type.is_double ? 1e-300 : 1e-36);
    if (!std::isfinite(scale)) continue;
    // Each truncation loses at most 1.
    const double lost = item.options.truncates
                            ? static_cast<double>(item.options.footprints.size()) / deviation.tolerance
                            : 0;
    deviation.scale += (scale + lost) * (scale + lost);
    deviation.add(out.values({place, Shape(place.size(), 1)})[0],
                  item.type.is_floating() ? c128{static_cast<double>(exact), 0}
                                          : graph::value_of_integer(static_cast<Integer>(exact)));
  }
  return deviation;
}

}  // namespace crunch::reference
