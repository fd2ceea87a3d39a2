#include "engine/ops/signals/cosine.hpp"

#include "crunch/cosine/cosine.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/signals/direct_cosine.hpp"

namespace crunch::ops {
namespace {

class CosineNode final : public graph::Node {
 public:
  CosineNode(const Value& x, int axis, const CosineOptions& options) : axis_(axis), options_(options) {
    const Items lines{require_dense(x).shape, {axis}, x.name};
    grid_ = item_grid({lines}, {lines}, x.type);
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({axis_, options_.is_transposed, options_.is_sine}) + exact_text(options_.scale) + " " +
           exact_text(options_.first_scale);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return grid_.results[0].type.is_double ? kernel_in<f64>() : kernel_in<f32>();
  }

  template <class R>
  void launch(const CosineTransform<R>& transform, const ExecutionSpace& space,
              const graph::Slab& slab) const {
    transform(space, slab.operands[0].as<const R>().data, slab.results[0].as<R>().data,
              lines_in(slab.region));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_cosine_transform(item.inputs[0], item.results[0], options_,
                                             grid_.results[0].type.is_double);
  }

 private:
  [[nodiscard]] LineCounts lines_in(const Region& slab) const {
    const auto middle = slab.count.begin() + axis_;
    return {element_count({slab.count.begin(), middle}), element_count({middle, slab.count.end()})};
  }

  template <class R>
  [[nodiscard]] std::unique_ptr<graph::Kernel> kernel_in() const {
    const auto extents = [this](const Region& largest) { return std::tuple{lines_in(largest)}; };
    return std::make_unique<LauncherKernel<CosineTransform<R>, CosineNode, decltype(extents)>>(*this, extents,
                                                                                               options_);
  }

  int axis_;
  CosineOptions options_;
};

}  // namespace

NodePointer make_cosine_transform(const Value& x, int axis, const CosineOptions& options) {
  return std::make_unique<CosineNode>(x, axis, options);
}

}  // namespace crunch::ops
