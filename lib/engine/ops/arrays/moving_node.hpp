#pragma once

#include "crunch/arrays/copy.hpp"
#include "engine/graph/queue.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

inline AnyArray any_array(const graph::Array& array, Type type, Index offset, Shape shape, Shape strides) {
  return {static_cast<std::byte*>(array.data) + offset * type.bytes(), type, std::move(shape),
          std::move(strides)};
}

inline AnyArray any_array(const graph::Array& array, Type type) {
  return any_array(array, type, 0, array.shape, dense_strides(array.shape));
}

/// Each element of its result is a copy of one that it can name.
class MovingNode : public graph::Node {
 public:
  [[nodiscard]] bool is_light() const override { return true; }
  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Mover>(*this);
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const Region part = grid_.results[0].part(item.item);
    reference::Deviation deviation{.scale = 1};
    for (const Index flat : {Index{0}, part.size() / 3, part.size() - 1}) {
      const Region place{unravel(flat, part.count), Shape(part.count.size(), 1)};
      deviation.add(item.results[0].values(place)[0], element_at(part.part(place).start, item));
    }
    return deviation;
  }

 protected:
  explicit MovingNode(const char* name) : name_(name) {}

  virtual void move(const ExecutionSpace& space, const graph::Slab& slab) const = 0;
  [[nodiscard]] virtual c128 element_at(const Shape& place, const graph::Sample& item) const = 0;

  /// Of an operand, by its place in the whole.
  [[nodiscard]] c128 operand_at(std::size_t operand, const Shape& place, const graph::Sample& item) const {
    const Region one{place, Shape(place.size(), 1)};
    return item.inputs[operand].values(one.within(grid_.operands[operand].part(item.item)))[0];
  }

  [[nodiscard]] Type type() const { return grid_.results[0].type; }

  /// Gives the result an axis, which is one of the grid's too.
  int tie_result_axis(std::size_t axis) {
    grid_.batch.push_back(grid_.results[0].shape[axis]);
    return grid_.results[0].ties[axis].axis = grid_.summed_axis() - 1;
  }

 private:
  class Mover final : public graph::Kernel {
   public:
    explicit Mover(const MovingNode& node) : node_(node) {}
    void run(const Queue& queue, const graph::Slab& slab) const override { node_.move(queue.space, slab); }
    [[nodiscard]] std::string describe() const override { return node_.name_; }

   private:
    const MovingNode& node_;
  };

  const char* name_;
};

}  // namespace crunch::ops
