#include "engine/ops/arrays/patches.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/ops/arrays/moving_node.hpp"

namespace crunch::ops {
namespace {

/// The elements of a patch that lie in `region` of the whole array, by their places in the patch.
Region patch_within(const Hyperslab& places, const Region& region) {
  Region own = whole(places.count);
  for (std::size_t axis = 0; axis < own.count.size(); ++axis) {
    const auto count_before = [&](Index place) {
      return std::min(ceil_div(std::max<Index>(place - places.start[axis], 0), places.step[axis]),
                      places.count[axis]);
    };
    own.start[axis] = count_before(region.start[axis]);
    own.count[axis] = count_before(region.start[axis] + region.count[axis]) - own.start[axis];
  }
  return own;
}

class PatchesNode final : public MovingNode {
 public:
  PatchesNode(const Shape& shape, Type type, std::vector<Hyperslab> places)
      : MovingNode("assign"), places_(std::move(places)) {
    grid_ = {.batch = shape, .results = {graph::along_first_axes(shape, shape.size(), type)}};
    for (const auto& [start, count, step] : places_) {
      graph::Binding& patch = grid_.operands.emplace_back(graph::along_first_axes(count, count.size(), type));
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (count[axis] < shape[axis])
          patch.ties[axis].links = {{1, -start[axis], -start[axis], step[axis], count[axis]}};
      }
    }
  }

  [[nodiscard]] std::string settings() const override {
    std::string text;
    for (const Hyperslab& places : places_) text += to_string(places.start) + to_string(places.step);
    return text;
  }

 private:
  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    const Region wanted = grid_.results[0].part(slab.region);
    const Shape strides = dense_strides(wanted.count);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (element_count(slab.operands[i].shape) == 0) continue;
      // Where a slab begins between two elements of a patch, it also holds the one before.
      const Region held = grid_.operands[i].part(slab.region);
      const Region own = patch_within(places_[i], wanted);
      if (own.size() == 0) continue;
      const Hyperslab target = places_[i].part(own);
      const Shape held_strides = dense_strides(held.count);
      Shape target_strides = strides;
      for (std::size_t axis = 0; axis < strides.size(); ++axis) target_strides[axis] *= target.step[axis];
      const Index from = offset_of(own.within(held).start, held_strides);
      const Index to = offset_of(target.start, strides) - offset_of(wanted.start, strides);
      copy_array(space, any_array(slab.operands[i], type(), from, own.count, held_strides),
                 any_array(slab.results[0], type(), to, own.count, target_strides));
    }
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& item) const override {
    for (std::size_t i = places_.size(); i-- > 0;) {
      const Region own = patch_within(places_[i], {place, Shape(place.size(), 1)});
      if (own.size() > 0) return operand_at(i, own.start, item);
    }
    throw std::logic_error("no patch covers the place " + to_string(place));
  }

  std::vector<Hyperslab> places_;
};

}  // namespace

NodePointer make_patches(const Shape& shape, Type type, std::vector<Hyperslab> places) {
  return std::make_unique<PatchesNode>(shape, type, std::move(places));
}

}  // namespace crunch::ops
