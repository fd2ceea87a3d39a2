#include "engine/ops/arrays/least_exponent.hpp"

#include "base/layout/types.hpp"
#include "crunch/core/error.hpp"
#include "crunch/team/buffer.hpp"
#include "engine/ops/unplanned_kernel.hpp"

namespace crunch::ops {
namespace {

class LeastExponentNode final : public graph::Node {
 public:
  explicit LeastExponentNode(std::string refusal) : refusal_(std::move(refusal)) {
    grid_.operands = grid_.results = {graph::along_first_axes({}, 0, dtype::int64)};
  }

  [[nodiscard]] std::string settings() const override { return {}; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<LeastExponentNode>>(*this, "check of exponents");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    Index least = 0;
    download_bytes(space, &least, slab.operands[0].data, sizeof least);
    if (least < 0) throw InputError(refusal_);
    upload_bytes(space, slab.results[0].data, &least, sizeof least);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    graph::Deviation deviation{.scale = 1};
    deviation.add(item.results[0].values({})[0], item.inputs[0].values({})[0]);
    return deviation;
  }

 private:
  std::string refusal_;
};

}  // namespace

NodePointer make_least_exponent(std::string refusal) {
  return std::make_unique<LeastExponentNode>(std::move(refusal));
}

}  // namespace crunch::ops
