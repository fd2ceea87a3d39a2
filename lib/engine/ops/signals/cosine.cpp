#include "engine/ops/signals/cosine.hpp"

#include "crunch/cosine/cosine.hpp"
#include "crunch/cosine/large_primes.hpp"
#include "crunch/cosine/summed_fft.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/signals/direct_cosine.hpp"
#include "engine/references/signals/direct_transform.hpp"

namespace crunch::ops {
namespace {

/// The lines along one axis of a slab.
struct ByLines {
  int axis;

  [[nodiscard]] LineCounts in(const Region& slab) const {
    const auto middle = slab.count.begin() + axis;
    return {element_count({slab.count.begin(), middle}), element_count({middle, slab.count.end()})};
  }
  std::tuple<LineCounts> operator()(const Region& slab) const { return in(slab); }
};

class CosineNode final : public graph::Node {
 public:
  CosineNode(const Value& x, int axis, const CosineOptions& options) : axis_(axis), options_(options) {
    const Items lines{require_dense(x).shape, {axis}, x.name};
    grid_ = item_grid({lines}, {lines}, x.type);
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({axis_, options_.is_transposed, options_.is_sine, options_.is_careful}) +
           exact_text(options_.scale) + " " + exact_text(options_.first_scale);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return grid_.results[0].type.is_double ? kernel_in<f64>() : kernel_in<f32>();
  }

  template <class R>
  void launch(const CosineTransform<R>& transform, const ExecutionSpace& space,
              const graph::Slab& slab) const {
    transform(space, slab.operands[0].as<const R>().data, slab.results[0].as<R>().data,
              ByLines{axis_}.in(slab.region));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_cosine_transform(item.inputs[0], item.results[0], options_,
                                             grid_.results[0].type.is_double);
  }

 private:
  template <class R>
  [[nodiscard]] std::unique_ptr<graph::Kernel> kernel_in() const {
    return std::make_unique<LauncherKernel<CosineTransform<R>, CosineNode, ByLines>>(*this, ByLines{axis_},
                                                                                     options_);
  }

  int axis_;
  CosineOptions options_;
};

class SummedFftNode final : public graph::Node {
 public:
  SummedFftNode(const Value& x, int axis) : axis_(axis), length_(x.shape[axis]) {
    const Items lines{require_dense(x).shape, {axis}, x.name};
    grid_ = item_grid({lines}, {lines}, x.type);
  }

  [[nodiscard]] std::string settings() const override { return std::to_string(axis_); }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<SummedFft<f64>, SummedFftNode, ByLines>>(
        *this, ByLines{axis_}, length_, LargePrimes(length_).summed);
  }

  void launch(const SummedFft<f64>& transform, const ExecutionSpace& space, const graph::Slab& slab) const {
    transform(space, slab.operands[0].as<const c128>().data, slab.results[0].as<c128>().data,
              ByLines{axis_}.in(slab.region));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_transform(
        item.inputs[0], item.results[0],
        {.axes = {{.axis = axis_, .length = length_, .end = length_}}, .is_double = true});
  }

 private:
  int axis_;
  Index length_;
};

}  // namespace

NodePointer make_cosine_transform(const Value& x, int axis, const CosineOptions& options) {
  return std::make_unique<CosineNode>(x, axis, options);
}

NodePointer make_summed_fft(const Value& x, int axis) { return std::make_unique<SummedFftNode>(x, axis); }

}  // namespace crunch::ops
