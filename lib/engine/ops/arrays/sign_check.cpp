#include "engine/ops/arrays/sign_check.hpp"

#include "base/layout/types.hpp"
#include "crunch/core/error.hpp"
#include "crunch/team/buffer.hpp"
#include "engine/ops/unplanned_kernel.hpp"

namespace crunch::ops {
namespace {

class SignCheckNode final : public graph::Node {
 public:
  explicit SignCheckNode(std::string refusal) : refusal_(std::move(refusal)) {
    grid_.operands = grid_.results = {graph::along_first_axes({}, 0, dtype::int64)};
  }

  [[nodiscard]] std::string settings() const override { return refusal_; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<SignCheckNode>>(*this, "check of a sign");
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

NodePointer make_sign_check(std::string refusal) {
  return std::make_unique<SignCheckNode>(std::move(refusal));
}

}  // namespace crunch::ops
