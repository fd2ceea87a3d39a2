#include "engine/ops/arrays/least_exponent.hpp"

#include "base/layout/types.hpp"
#include "crunch/core/error.hpp"
#include "crunch/team/buffer.hpp"
#include "engine/ops/arrays/moving_node.hpp"

namespace crunch::ops {
namespace {

class LeastExponentNode final : public MovingNode {
 public:
  explicit LeastExponentNode(std::string refusal)
      : MovingNode("check of exponents"), refusal_(std::move(refusal)) {
    grid_.operands = grid_.results = {graph::along_first_axes({}, 0, dtype::int64)};
  }

  [[nodiscard]] std::string settings() const override { return {}; }

 private:
  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    Index least = 0;
    download_bytes(space, &least, slab.operands[0].data, sizeof least);
    if (least < 0) throw InputError(refusal_);
    copy_array(space, any_array(slab.operands[0], type()), any_array(slab.results[0], type()));
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& item) const override {
    return operand_at(0, place, item);
  }

  std::string refusal_;
};

}  // namespace

NodePointer make_least_exponent(std::string refusal) {
  return std::make_unique<LeastExponentNode>(std::move(refusal));
}

}  // namespace crunch::ops
