#include "engine/ops/arrays/reduction.hpp"

#include "crunch/arrays/reduce.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/elementwise.hpp"

namespace crunch::ops {
namespace {

/// By the numbers of Reduction.
constexpr std::array reduce_targets{ReduceTo::sum,    ReduceTo::min,    ReduceTo::max,
                                    ReduceTo::argmin, ReduceTo::argmax, ReduceTo::prod};

class ReductionNode final : public graph::Node {
 public:
  ReductionNode(Reduction reduction, const Value& value, int axis)
      : axis_(resolve_axes({axis}, require_dense(value), Messages{}).front()),
        options_{reduce_targets.at(static_cast<int>(reduction)), value.type, value.shape[axis_],
                 inner_of(value.shape), dtype::int64} {
    if (!options_.accumulates() && value.type.is_complex) {
      throw InputError(value.name + " is complex, so it has no least or greatest value; take its abs first");
    }
    if (!options_.accumulates() && options_.length == 0) {
      throw InputError(value.description() + ", and an empty axis has no least or greatest value");
    }
    const Items terms{value.shape, {axis_}, value.name};
    grid_.batch = terms.batch();
    grid_.sum = {options_.length, plan_reduce(options_).block()};
    grid_.operands = {terms.in_grid(grid_.batch, value.type)};
    grid_.operands[0].ties[axis_].axis = grid_.summed_axis();
    grid_.results = {graph::along_first_axes(grid_.batch, grid_.batch.size(), options_.result_type())};
  }

  [[nodiscard]] const ReduceOptions& options() const { return options_; }

  [[nodiscard]] std::string settings() const override {
    return to_string({static_cast<Index>(options_.to), axis_});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<Reduce, ReductionNode, ByItemsAndTerms>>(*this, ByItemsAndTerms{},
                                                                                    options_);
  }

  void launch(const Reduce& reduce, const ExecutionSpace& space, const graph::Slab& slab) const {
    const graph::Array& terms = slab.operands[0];
    const Index outer = element_count({terms.shape.begin(), terms.shape.begin() + axis_});
    reduce(space, {terms.data, outer, terms.shape[axis_], inner_of(terms.shape), slab.region.start.back()},
           slab.results[0].data);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const graph::ItemArray& result = item.results[0];
    return reference::check_reduction(options_, item.inputs[0], axis_,
                                      result.values(whole(result.shape)).at(0));
  }

 private:
  [[nodiscard]] Index inner_of(const Shape& shape) const {
    return saturated_product({shape.begin() + axis_ + 1, shape.end()});
  }

  int axis_;
  ReduceOptions options_;
};

}  // namespace

NodePointer make_reduction(Reduction reduction, const Value& value, int axis) {
  return std::make_unique<ReductionNode>(reduction, value, axis);
}

const ReduceOptions* reduce_options_of(const graph::Node& node) {
  const auto* const reduction = dynamic_cast<const ReductionNode*>(&node);
  return reduction != nullptr ? &reduction->options() : nullptr;
}

}  // namespace crunch::ops
