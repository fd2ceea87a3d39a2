#include "engine/ops/arrays/shapes.hpp"

#include <algorithm>

#include "engine/ops/arrays/moving_node.hpp"
#include "engine/ops/arrays/reshaped_axes.hpp"
#include "engine/ops/arrays/view_of_node.hpp"

namespace crunch::ops {
namespace {

using graph::Tie;

Tie tie_by(int axis, const graph::Link& link) {
  const bool is_plain = link.step == 1 && link.first == 0 && link.last == 0 && link.divisor == 1;
  return is_plain ? Tie{axis} : Tie{axis, {link}};
}

class ViewNode final : public MovingNode {
 public:
  ViewNode(const Value& value, View view) : MovingNode("view"), view_(std::move(view)) {
    grid_.operands = {graph::along_first_axes(value.shape, 0, value.type)};
    grid_.results = {graph::along_first_axes(view_.shape, 0, value.type)};
    for (std::size_t axis = 0; axis < view_.shape.size(); ++axis) {
      if (!is_window(axis)) tie_result_axis(axis);
    }
    for (std::size_t from = 0; from < value.shape.size(); ++from) {
      graph::Link link{0, view_.origin[from], view_.origin[from], 1, value.shape[from]};
      int along = graph::untied;
      for (std::size_t axis = 0; axis < view_.shape.size(); ++axis) {
        const Index step = step_of(axis, from);
        if (step != 0 && !is_window(axis)) {
          link.step = step;
          along = grid_.results[0].ties[axis].axis;
        } else {
          (step < 0 ? link.first : link.last) += step * (view_.shape[axis] - 1);
        }
      }
      // A slice of one place is tied too, so that only the slabs that have this place need it.
      for (std::size_t axis = 0; axis < view_.shape.size() && along == graph::untied; ++axis) {
        if (view_.shape[axis] != 1 || view_.steps[axis][from] == 0 || link.first != link.last) continue;
        link.step = 1;
        along = grid_.results[0].ties[axis].axis;
      }
      grid_.operands[0].ties[from] = tie_by(along, link);
    }
  }

  [[nodiscard]] const View& view() const { return view_; }

  [[nodiscard]] std::string settings() const override {
    std::string text = to_string(view_.origin);
    for (const Shape& steps : view_.steps) text += to_string(steps);
    return text;
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    results[0] = view_.axes_from(operands[0]);
  }

 private:
  [[nodiscard]] Index step_of(std::size_t axis, std::size_t from) const {
    return view_.shape[axis] > 1 ? view_.steps[axis][from] : 0;
  }

  /// Of several axes that move along one of the operand's, only the longest can be tied to it.
  [[nodiscard]] bool is_window(std::size_t axis) const {
    for (std::size_t other = 0; other < view_.shape.size(); ++other) {
      if (std::pair(view_.shape[other], axis) <= std::pair(view_.shape[axis], other)) continue;
      for (std::size_t from = 0; from < view_.origin.size(); ++from) {
        if (step_of(axis, from) != 0 && step_of(other, from) != 0) return true;
      }
    }
    return false;
  }

  [[nodiscard]] Shape source_of(const Shape& place) const {
    Shape source = view_.origin;
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      for (std::size_t from = 0; from < source.size(); ++from)
        source[from] += place[axis] * view_.steps[axis][from];
    }
    return source;
  }

  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    const Region held = grid_.operands[0].part(slab.region);
    const Region wanted = grid_.results[0].part(slab.region);
    const Shape stored = dense_strides(held.count);
    Shape strides;
    for (const Shape& steps : view_.steps) strides.push_back(offset_of(steps, stored));
    const Index offset = offset_of(source_of(wanted.start), stored) - offset_of(held.start, stored);
    copy_array(space, any_array(slab.operands[0], type(), offset, wanted.count, strides),
               any_array(slab.results[0], type()));
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& item) const override {
    return operand_at(0, source_of(place), item);
  }

  View view_;
};

/// The axes of both shapes fall into groups with equally many elements, such as (6, 4) and (2, 12). Only the
/// outermost axis of a group is tied, so a slab has one run of the group's elements on each side, and the
/// result's lies within the operand's.
class ReshapeNode final : public MovingNode {
 public:
  ReshapeNode(const Value& value, const Shape& shape) : MovingNode("reshape") {
    grid_.operands = {graph::along_first_axes(value.shape, 0, value.type)};
    grid_.results = {graph::along_first_axes(shape, 0, value.type)};
    for (std::size_t from = 0, to = 0;;) {
      while (from < value.shape.size() && value.shape[from] == 1) ++from;
      while (to < shape.size() && shape[to] == 1) ++to;
      if (to == shape.size()) break;
      Group group{from++, to++};
      while (value.shape[group.from] * group.from_inner != shape[group.to] * group.to_inner) {
        const bool is_behind = value.shape[group.from] * group.from_inner < shape[group.to] * group.to_inner;
        is_behind ? group.from_inner *= value.shape[from++] : group.to_inner *= shape[to++];
      }
      grid_.operands[0].ties[group.from] =
          tie_by(tie_result_axis(group.to),
                 {group.to_inner, 0, group.to_inner - 1, group.from_inner, value.shape[group.from]});
      groups_.push_back(group);
    }
  }

  [[nodiscard]] std::string settings() const override { return ""; }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    results[0] = reshaped_axes(operands[0], grid_.results[0].shape);
  }

 private:
  /// Its outermost axis on each side, and the elements of its other axes.
  struct Group {
    std::size_t from;
    std::size_t to;
    Index from_inner = 1;
    Index to_inner = 1;
  };

  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    const Region held = grid_.operands[0].part(slab.region);
    const Region wanted = grid_.results[0].part(slab.region);
    Shape held_runs;
    Shape wanted_runs;
    Shape skipped;
    for (const auto& [from, to, from_inner, to_inner] : groups_) {
      held_runs.push_back(held.count[from] * from_inner);
      wanted_runs.push_back(wanted.count[to] * to_inner);
      skipped.push_back(wanted.start[to] * to_inner - held.start[from] * from_inner);
    }
    const Shape strides = dense_strides(held_runs);
    copy_array(space, any_array(slab.operands[0], type(), offset_of(skipped, strides), wanted_runs, strides),
               any_array(slab.results[0], type(), 0, wanted_runs, dense_strides(wanted_runs)));
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& item) const override {
    return operand_at(
        0, unravel(offset_of(place, dense_strides(grid_.results[0].shape)), grid_.operands[0].shape), item);
  }

  std::vector<Group> groups_;
};

class ConcatenationNode final : public MovingNode {
 public:
  ConcatenationNode(const std::vector<Value>& values, int axis) : MovingNode("concatenate"), axis_(axis) {
    grid_.batch = values[0].shape;
    grid_.batch[axis] = 0;
    for (const Value& value : values) {
      const Index start = starts_.emplace_back(grid_.batch[axis]);
      grid_.operands.push_back(graph::along_first_axes(value.shape, value.shape.size(), value.type));
      grid_.operands.back().ties[axis].links = {{1, -start, -start, 1, value.shape[axis]}};
      grid_.batch[axis] += value.shape[axis];
    }
    grid_.results = {graph::along_first_axes(grid_.batch, grid_.batch.size(), values[0].type)};
  }

  [[nodiscard]] std::string settings() const override { return std::to_string(axis_); }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    Axes parts;
    for (const Axes& operand : operands) parts.push_back(operand[axis_]);
    results[0][axis_] = joined_axes(parts);
    results[0][axis_].is_rearranged = true;
  }

 private:
  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    const Shape strides = dense_strides(slab.results[0].shape);
    Index filled = 0;
    for (const graph::Array& operand : slab.operands) {
      if (operand.shape[axis_] == 0) continue;
      copy_array(space, any_array(operand, type()),
                 any_array(slab.results[0], type(), filled * strides[axis_], operand.shape, strides));
      filled += operand.shape[axis_];
    }
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& item) const override {
    const auto operand = std::ranges::upper_bound(starts_, place[axis_]) - starts_.begin() - 1;
    Shape own = place;
    own[axis_] -= starts_[operand];
    return operand_at(operand, own, item);
  }

  int axis_;
  Shape starts_;
};

class RollNode final : public MovingNode {
 public:
  RollNode(const Value& value, Shape shifts) : MovingNode("roll"), shifts_(std::move(shifts)) {
    grid_.results = {graph::along_first_axes(value.shape, 0, value.type)};
    for (std::size_t axis = 0; axis < shifts_.size(); ++axis) {
      if (shifts_[axis] == 0) tie_result_axis(axis);
    }
    grid_.operands = grid_.results;
  }

  [[nodiscard]] std::string settings() const override { return to_string(shifts_); }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    for (std::size_t i = 0; i < shifts_.size(); ++i) {
      results[0][i] = operands[0][i].rolled(shifts_[i]);
      if (shifts_[i] != 0) results[0][i].is_rearranged = true;
    }
  }

 private:
  /// Each shifted axis has two parts: the one that moves on, and the one that wraps around.
  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    const Shape& shape = slab.results[0].shape;
    const Shape strides = dense_strides(shape);
    Shape parts;
    for (const Index shift : shifts_) parts.push_back(shift == 0 ? 1 : 2);
    Shape wraps(shape.size());
    do {
      Shape count = shape;
      Index from = 0;
      Index to = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Index rest = shape[axis] - shifts_[axis];
        count[axis] = wraps[axis] == 1 ? shifts_[axis] : rest;
        (wraps[axis] == 1 ? from : to) += (shape[axis] - count[axis]) * strides[axis];
      }
      copy_array(space, any_array(slab.operands[0], type(), from, count, strides),
                 any_array(slab.results[0], type(), to, count, strides));
    } while (advance(wraps, parts));
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& item) const override {
    const Shape& shape = grid_.results[0].shape;
    Shape source = place;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      source[axis] = (place[axis] + shape[axis] - shifts_[axis]) % shape[axis];
    return operand_at(0, source, item);
  }

  Shape shifts_;
};

}  // namespace

View View::of_all(const Shape& shape) {
  View view{shape, Shape(shape.size()), std::vector<Shape>(shape.size(), Shape(shape.size()))};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) view.steps[axis][axis] = 1;
  return view;
}

Axes View::axes_from(const Axes& base) const {
  Axes axes = unnamed_axes(shape);
  std::vector<bool> is_taken(base.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto from = std::ranges::find_if(steps[i], [](Index step) { return step != 0; }) - steps[i].begin();
    // Of sliding windows, the first axis has the places at which they begin.
    if (from == std::ssize(base) || is_taken[from] || shape[i] == 0) continue;
    is_taken[from] = true;
    axes[i] = base[from].sliced(origin[from], shape[i], steps[i][from]);
    axes[i].is_rearranged = base[from].is_rearranged || shape[i] != base[from].length || steps[i][from] != 1;
  }
  return axes;
}

NodePointer make_view(const Value& value, const View& view) {
  return std::make_unique<ViewNode>(value, view);
}

const View* view_of(const graph::Node& node) {
  const auto* const viewing = dynamic_cast<const ViewNode*>(&node);
  return viewing != nullptr ? &viewing->view() : nullptr;
}

NodePointer make_reshape(const Value& value, const Shape& shape) {
  return std::make_unique<ReshapeNode>(value, shape);
}

NodePointer make_concatenation(const std::vector<Value>& values, int axis) {
  return std::make_unique<ConcatenationNode>(values, axis);
}

NodePointer make_roll(const Value& value, const Shape& shifts) {
  return std::make_unique<RollNode>(value, shifts);
}

}  // namespace crunch::ops
