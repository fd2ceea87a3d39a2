#include "crunch/team/buffer.hpp"
#include "engine/ops/arrays/elementwise.hpp"
#include "engine/ops/arrays/moving_node.hpp"
#include "engine/ops/arrays/shapes.hpp"
#include "engine/references/elementwise.hpp"

namespace crunch::ops {
namespace {

class RampNode final : public MovingNode {
 public:
  explicit RampNode(Index length) : MovingNode("arange") {
    grid_ = {.batch = {length}, .results = {graph::along_first_axes({length}, 1, dtype::int64)}};
  }

  [[nodiscard]] std::string settings() const override { return ""; }

 private:
  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    fill_ramp(space, slab.region.start[0], any_array(slab.results[0], type()));
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& /*item*/) const override {
    return {static_cast<double>(place[0]), 0};
  }
};

/// A list of constants is as short as a program, so it is sent whole each time.
class ConstantNode final : public MovingNode {
 public:
  ConstantNode(const Shape& shape, Type type, graph::Values values)
      : MovingNode("constant"), values_(std::move(values)) {
    if (values_.size() == 1) grid_.batch = shape;
    grid_.results = {graph::along_first_axes(shape, grid_.batch.size(), type)};
    bytes_.resize(values_.size() * type.bytes());
    for (c128& value : values_) value = reference::rounded_to(type, value);
    graph::store_values(values_, element_of(type), bytes_.data());
  }

  [[nodiscard]] std::string settings() const override {
    return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()};
  }

 private:
  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    if (values_.size() == 1)
      return fill_array(space, literal_of(type(), values_[0]), any_array(slab.results[0], type()));
    upload_bytes(space, slab.results[0].data, bytes_.data(), std::ssize(bytes_));
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& /*item*/) const override {
    return values_[values_.size() == 1 ? 0 : offset_of(place, dense_strides(grid_.results[0].shape))];
  }

  graph::Values values_;
  std::vector<std::byte> bytes_;
};

}  // namespace

NodePointer make_ramp(Index length) { return std::make_unique<RampNode>(length); }

NodePointer make_constant(const Shape& shape, Type type, graph::Values values) {
  return std::make_unique<ConstantNode>(shape, type, std::move(values));
}

}  // namespace crunch::ops
