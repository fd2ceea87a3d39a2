#include "engine/ops/arrays/squares.hpp"

#include "engine/ops/arrays/squares_kernels.hpp"
#include "engine/ops/unplanned_kernel.hpp"

namespace crunch::ops {
namespace {

c128 only_element(const graph::ItemArray& array) { return array.values(whole(array.shape)).at(0); }

/// The number that a wide square, or a sum of them, stands for.
long double unscaled(c128 square, Type type) {
  return type.is_complex ? square.re * 0x1p-980L + square.im * 0x1p980L : square.re;
}

/// Compares roots, since squares may not fit a double. Below 1e-290, the squares have lost digits.
graph::Deviation deviation_of_root(long double actual, long double exact, double tolerance,
                                   long double least) {
  graph::Deviation deviation{.tolerance = tolerance, .scale = exact * exact + least * least};
  if (exact < 1e290L) deviation.add({static_cast<double>(actual), 0}, {static_cast<double>(exact), 0});
  return deviation;
}

class WideSquaresNode final : public graph::Node {
 public:
  explicit WideSquaresNode(const Value& x) {
    grid_ = {.batch = x.shape,
             .operands = {graph::along_first_axes(x.shape, x.shape.size(), x.type)},
             .results = {graph::along_first_axes(x.shape, x.shape.size(), {true, x.type.is_double})}};
  }

  [[nodiscard]] bool is_light() const override { return true; }
  [[nodiscard]] std::string settings() const override { return ""; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<WideSquaresNode>>(*this, "wide squares");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    with_type(grid_.operands[0].type, [&](auto zero) {
      using T = decltype(zero);
      wide_squares(space, static_cast<const T*>(slab.operands[0].data),
                   static_cast<WideSquare<T>*>(slab.results[0].data), slab.region.size());
    });
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const c128 x = only_element(item.inputs[0]);
    if (!graph::Deviation::is_finite(x)) return {};
    // An input may be stored in a wider type than it is taken in.
    const double tolerance = grid_.operands[0].type.is_double ? 0x1p-50 : 0x1p-22;
    return deviation_of_root(std::sqrt(unscaled(only_element(item.results[0]), grid_.results[0].type)),
                             std::sqrt(graph::Deviation::square(x)), tolerance,
                             grid_.operands[0].type.is_double ? 1e-290L : 1e-38L);
  }
};

class RootOfSquaresNode final : public graph::Node {
 public:
  explicit RootOfSquaresNode(const Value& sums) : is_double_(sums.type.is_complex) {
    const auto each = [&](Type type) { return graph::along_first_axes(sums.shape, sums.shape.size(), type); };
    grid_ = {.batch = sums.shape,
             .operands = {each(sums.type), each({.is_double = true})},
             .results = {each({.is_double = is_double_})}};
  }

  [[nodiscard]] bool is_light() const override { return true; }
  [[nodiscard]] std::string settings() const override { return ""; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<RootOfSquaresNode>>(*this, "root of squares");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    is_double_ ? launch_in<f64>(space, slab) : launch_in<f32>(space, slab);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const long double sum = unscaled(only_element(item.inputs[0]), grid_.operands[0].type);
    const long double exact = std::sqrt(sum / only_element(item.inputs[1]).re);
    if (!is_double_ && exact > 3e38L) return {};
    return deviation_of_root(only_element(item.results[0]).re, exact, is_double_ ? 0x1p-50 : 0x1p-22,
                             is_double_ ? 1e-290L : 1e-38L);
  }

 private:
  template <class R>
  void launch_in(const ExecutionSpace& space, const graph::Slab& slab) const {
    roots_of_squares(space, static_cast<const WideSquare<R>*>(slab.operands[0].data),
                     static_cast<const f64*>(slab.operands[1].data), static_cast<R*>(slab.results[0].data),
                     slab.region.size());
  }

  bool is_double_;
};

}  // namespace

NodePointer make_wide_squares(const Value& x) { return std::make_unique<WideSquaresNode>(x); }

NodePointer make_root_of_squares(const Value& sums) { return std::make_unique<RootOfSquaresNode>(sums); }

}  // namespace crunch::ops
