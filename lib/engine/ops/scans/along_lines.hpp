#pragma once

#include "crunch/scan/lines.hpp"
#include "crunch/scan/recurrence.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// A node whose arrays differ only along one axis, its time. The lines are the first batch axes of its grid.
class AlongLines : public graph::Node {
 public:
  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    results[0][axis_] = operands[0][axis_];
  }

 protected:
  AlongLines(const Value& x, int axis) : axis_(axis), shape_(require_dense(x).shape) {
    grid_.batch = Items{shape_, {axis}}.batch();
  }

  [[nodiscard]] Index length() const { return shape_[axis_]; }

  /// Makes time the last batch axis, with so many `places`, and returns its number.
  int add_time_axis(Index places) {
    grid_.batch.push_back(places);
    return static_cast<int>(shape_.size()) - 1;
  }

  /// An array with so many `times`, which `tie` finds.
  [[nodiscard]] graph::Binding array_with(Index times, Type type, graph::Tie tie = {}) const {
    Items items{shape_, {axis_}};
    items.shape[axis_] = times;
    graph::Binding binding = items.in_grid(items.batch(), type);
    binding.ties[axis_] = std::move(tie);
    return binding;
  }

  /// Binds a result like `x`, whose every output needs its `block` of `x`. A line of one block is one item.
  void bind_by_blocks(Type type, Index block) {
    if (length() > block) add_time_axis(length());
    grid_.operands = {array_with(length(), type, by_blocks(block, block))};
    grid_.results = {array_with(length(), type, {length() > block ? time_axis() : graph::untied})};
  }

  /// After that: for an array that has so many `times` for each block.
  [[nodiscard]] graph::Tie by_blocks(Index block, Index times) const {
    if (length() <= block) return {};
    const Index blocks = ceil_div(length(), block);
    return {time_axis(),
            {{.divisor = block, .extent = blocks},
             {.step = times, .last = times - 1, .extent = times == block ? length() : blocks * times}}};
  }

  [[nodiscard]] LineLayout lines_of(const graph::Slab& slab) const {
    const Shape& shape = slab.results[0].shape;
    return {element_count({shape.begin(), shape.begin() + axis_}),
            element_count({shape.begin() + axis_ + 1, shape.end()})};
  }

  [[nodiscard]] Index first_time(const graph::Binding& array, const Region& region) const {
    return array.part(region).start[axis_];
  }

  [[nodiscard]] Stretch input_of(const graph::Slab& slab, std::size_t number = 0) const {
    const graph::Array& array = slab.operands[number];
    return {array.data, first_time(grid_.operands[number], slab.region), array.shape[axis_]};
  }
  [[nodiscard]] Stretch output_of(const graph::Slab& slab) const {
    return {slab.results[0].data, first_time(grid_.results[0], slab.region), slab.results[0].shape[axis_]};
  }

  /// For `verify`: some times of an item's `array`, or all of them.
  [[nodiscard]] graph::Values times_of(const graph::ItemArray& array, graph::Range times) const {
    Region part = whole(array.shape);
    part.start[axis_] = times.start;
    part.count[axis_] = times.count;
    return array.values(part);
  }
  [[nodiscard]] static graph::Values all_of(const graph::ItemArray& array) {
    return array.values(whole(array.shape));
  }

  /// For `settings`.
  [[nodiscard]] std::string text_of(const Recurrence& recurrence) const {
    return to_string({axis_, static_cast<Index>(recurrence.rule)})
        .append(reinterpret_cast<const char*>(recurrence.coefficients.data()),
                recurrence.coefficients.size() * sizeof(c128));
  }

  int axis_;
  Shape shape_;

 private:
  [[nodiscard]] int time_axis() const { return static_cast<int>(shape_.size()) - 1; }
};

}  // namespace crunch::ops
