#include "engine/ops/indexing/interpolation.hpp"

#include <algorithm>

#include "crunch/selection/detail/row_interpolation.hpp"
#include "engine/ops/unplanned_kernel.hpp"

namespace crunch::ops {
namespace {

std::vector<double> reals_of(const graph::ItemArray& array) {
  std::vector<double> reals;
  for (const c128 value : array.values(whole(array.shape))) reals.push_back(value.re);
  return reals;
}

Items rows_of(const Value& value) {
  return {value.shape, {static_cast<int>(value.shape.size()) - 1}, value.name};
}

class InterpolationNode final : public graph::Node {
 public:
  InterpolationNode(const Value& x, const Value& places, const Value& values, Beyond beyond)
      : x_(rows_of(x)), places_(rows_of(places)), values_(rows_of(values)), beyond_(beyond) {
    const Shape rows = broadcast_batches({x_, places_, values_});
    out_ = result_items(rows, {x.shape.back()});
    grid_ = {.batch = out_.shape,
             .operands = {x_.in_grid(rows, x.type), x_.in_grid(rows, dtype::int64),
                          places_.in_grid(rows, places.type), values_.in_grid(rows, values.type)},
             .results = {graph::along_first_axes(out_.shape, out_.shape.size(), x.type)}};
    grid_.operands[0].ties.back() = grid_.operands[1].ties.back() = grid_.results[0].ties.back();
  }

  [[nodiscard]] std::string settings() const override {
    const auto& [left, right] = beyond_;
    return (left ? exact_text(*left) : "") + "," + (right ? exact_text(*right) : "");
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<InterpolationNode>>(*this, "interp");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    const Region rows = graph::batch_of(slab.region);
    detail::interpolate_rows(space, {.x = x_.view<const double>(slab.operands[0], rows),
                                     .above = static_cast<const Index*>(slab.operands[1].data),
                                     .places = places_.view<const double>(slab.operands[2], rows),
                                     .values = values_.view<const void>(slab.operands[3], rows),
                                     .has_double_values = grid_.operands[3].type.is_double,
                                     .left = beyond_.left,
                                     .right = beyond_.right,
                                     .out = out_.view<double>(slab.results[0], rows)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const double x = reals_of(item.inputs[0])[0];
    const std::vector<double> places = reals_of(item.inputs[2]);
    const std::vector<double> values = reals_of(item.inputs[3]);
    if (std::isnan(x) || !std::ranges::is_sorted(places)) return {};
    const Index high = std::ranges::upper_bound(places, x) - places.begin();
    const double from = high == 0 ? beyond_.left.value_or(values[0]) : values[high - 1];
    const double beyond = x > places.back() ? beyond_.right.value_or(from) : from;
    const bool is_between = high > 0 && high < std::ssize(places);
    const double to = is_between ? values[high] : beyond;
    const double part = is_between ? (x - places[high - 1]) / (places[high] - places[high - 1]) : 0;
    const double exact = is_between ? from * (1 - part) + to * part : beyond;
    reference::Deviation deviation{.tolerance = 1e-14,
                                   .scale = reference::Deviation::square({is_between ? from : 0, to})};
    deviation.add({reals_of(item.results[0])[0], 0}, {exact, 0});
    return deviation;
  }

 private:
  Items x_;
  Items places_;
  Items values_;
  Items out_;
  Beyond beyond_;
};

}  // namespace

NodePointer make_interpolation(const Value& x, const Value& places, const Value& values, Beyond beyond) {
  return std::make_unique<InterpolationNode>(x, places, values, beyond);
}

}  // namespace crunch::ops
