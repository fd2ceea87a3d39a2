#include "engine/ops/indexing/scatter.hpp"

#include "crunch/indexing/indices.hpp"
#include "crunch/indexing/scatter.hpp"
#include "engine/ops/indexing/indices.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/indexing.hpp"

namespace crunch::ops {
namespace {

/// Slabs cut the axes up to the first indexed one, and have all later ones whole. So the places that they
/// hold are one run, and each has its whole row.
class ScatterNode final : public graph::Node {
 public:
  ScatterNode(const Value& source, const Value& places, const Value& values, int axis, int axes)
      : axis_(axis), axes_(axes) {
    if (element_count(places.shape) > max_writers)
      throw InputError("an assignment takes fewer than 2^32 indices");
    grid_.batch.assign(source.shape.begin(), source.shape.begin() + axis + 1);
    const graph::Binding array = graph::along_first_axes(source.shape, axis + 1, source.type);
    const graph::Binding assigned = graph::along_first_axes(values.shape, axis, source.type);
    grid_.operands = {array, graph::along_first_axes(places.shape, 0, dtype::int64), assigned};
    grid_.results = {array};
  }

  [[nodiscard]] std::string settings() const override { return to_string({axis_, axes_}); }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<Scatter, ScatterNode, OnlyWork<HeldPlaces>>>(
        *this, OnlyWork<HeldPlaces>{{this}});
  }

  void launch(const Scatter& scatter, const ExecutionSpace& space, const graph::Slab& slab) const {
    const Shape& part = slab.operands[0].shape;
    scatter(space,
            {.element_bytes = grid_.results[0].type.bytes(),
             .outer = element_count({part.begin(), part.begin() + axis_}),
             .inner = element_count({part.begin() + axis_ + axes_, part.end()}),
             .count = element_count(slab.operands[1].shape),
             .first = flat_start(grid_.operands[0], slab.region, axis_, axes_),
             .held = places_among(part),
             .has_one_value = slab.operands[2].shape[axis_] == 1},
            slab.operands[0].data, static_cast<const Index*>(slab.operands[1].data), slab.operands[2].data,
            slab.results[0].data);
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_scatter(item, flat_start(grid_.operands[0], item.item, axis_, axes_),
                                    places_among(item.inputs[0].shape));
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    results[0] = operands[0];
  }

 private:
  struct HeldPlaces {
    const ScatterNode* node;

    std::array<Index, 1> operator()(const Region& largest) const {
      return {node->places_among(node->grid_.operands[0].largest(largest.count))};
    }
  };

  [[nodiscard]] Index places_among(const Shape& part) const {
    return element_count({part.begin() + axis_, part.begin() + axis_ + axes_});
  }

  int axis_;
  int axes_;
};

}  // namespace

NodePointer make_scatter(const Value& source, const Value& places, const Value& values, int axis, int axes) {
  return std::make_unique<ScatterNode>(source, places, values, axis, axes);
}

}  // namespace crunch::ops
