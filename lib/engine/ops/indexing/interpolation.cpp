#include "engine/ops/indexing/interpolation.hpp"

#include <algorithm>

#include "crunch/selection/interpolate.hpp"
#include "engine/ops/unplanned_kernel.hpp"

namespace crunch::ops {
namespace {

std::vector<double> reals_of(const graph::ItemArray& array) {
  std::vector<double> reals;
  for (const c128 value : array.values(whole(array.shape))) reals.push_back(value.re);
  return reals;
}

class InterpolationNode final : public graph::Node {
 public:
  InterpolationNode(const Value& x, Index points, std::optional<double> left, std::optional<double> right)
      : points_(points), left_(left), right_(right) {
    const graph::Binding each = graph::along_first_axes(x.shape, x.shape.size(), x.type);
    const graph::Binding table = graph::along_first_axes({points}, 0, x.type);
    grid_ = {.batch = x.shape, .operands = {each, table, table}, .results = {each}};
  }

  [[nodiscard]] std::string settings() const override {
    return (left_ ? exact_text(*left_) : "") + "," + (right_ ? exact_text(*right_) : "");
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<InterpolationNode>>(*this, "interp");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    const auto operand = [&](int i) { return static_cast<const double*>(slab.operands[i].data); };
    interpolate(space, {operand(1), operand(2), points_, left_, right_}, operand(0),
                static_cast<double*>(slab.results[0].data), slab.region.size());
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const double x = reals_of(item.inputs[0])[0];
    const std::vector<double> places = reals_of(item.inputs[1]);
    const std::vector<double> values = reals_of(item.inputs[2]);
    if (std::isnan(x) || !std::ranges::is_sorted(places)) return {};
    const Index high = std::ranges::upper_bound(places, x) - places.begin();
    const double from = high == 0 ? left_.value_or(values[0]) : values[high - 1];
    const double beyond = x > places.back() ? right_.value_or(from) : from;
    const bool is_between = high > 0 && high < points_;
    const double to = is_between ? values[high] : beyond;
    const double part = is_between ? (x - places[high - 1]) / (places[high] - places[high - 1]) : 0;
    const double exact = is_between ? from * (1 - part) + to * part : beyond;
    reference::Deviation deviation{.tolerance = 1e-14,
                                   .scale = reference::Deviation::square({is_between ? from : 0, to})};
    deviation.add({reals_of(item.results[0])[0], 0}, {exact, 0});
    return deviation;
  }

 private:
  Index points_;
  std::optional<double> left_;
  std::optional<double> right_;
};

}  // namespace

NodePointer make_interpolation(const Value& x, Index points, std::optional<double> left,
                               std::optional<double> right) {
  return std::make_unique<InterpolationNode>(x, points, left, right);
}

}  // namespace crunch::ops
