#include "engine/ops/fusing/chain_node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "crunch/arrays/reduce.hpp"
#include "engine/graph/margins.hpp"
#include "engine/ops/arrays/reduction.hpp"
#include "engine/ops/fusing/chain_check.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/ops/unplanned_kernel.hpp"

namespace crunch::ops {
namespace {

/// Operands that are shifted views of one value, as in a stencil, get one binding with a margin. A pass then
/// hands them the same array, where it would otherwise copy the part of each. Parts that lie far apart are
/// left to the pass, which knows the memory.
std::vector<graph::Binding> with_shared_margins(std::vector<graph::Binding> elements,
                                                const std::vector<int>& values, const Region& grid) {
  std::map<int, std::vector<std::size_t>> operands_of;
  for (std::size_t i = 0; i < values.size(); ++i) operands_of[values[i]].push_back(i);
  for (const auto& [value, operands] : operands_of) {
    std::vector<graph::Binding> wanted;
    for (const std::size_t i : operands) wanted.push_back(elements[i]);
    const graph::Holders holders =
        graph::holders_of(std::move(wanted), grid, [](const graph::Binding&) { return false; });
    for (std::size_t n = 0; n < operands.size(); ++n)
      elements[operands[n]] = holders.bindings[holders.numbers[n]];
  }
  return elements;
}

std::string ties_text(const graph::Binding& binding) {
  std::string text = to_string(binding.shape);
  for (const graph::Tie& tie : binding.ties) {
    text += fmt::format(" {}", tie.axis);
    for (const graph::Link& link : tie.links)
      text += to_string({link.step, link.first, link.last, link.extent});
  }
  return text;
}

class ChainNode final : public graph::FusedNode {
 public:
  ChainNode(const graph::Node& root, Chain chain, graph::FusedCalls calls, const std::vector<int>& operands)
      : FusedNode(std::move(calls)),
        chain_(std::move(chain)),
        axes_(chain_axes(root)),
        reduction_(reduce_options_of(*calls_.parts.back().node)) {
    grid_ = root.grid();
    grid_.operands = with_shared_margins(calls_.elements, operands, grid_.region());
  }

  [[nodiscard]] bool is_light() const override { return reduction_ == nullptr; }

  [[nodiscard]] std::string settings() const override {
    // The shapes of the operands and the result don't show how much of an axis is summed.
    std::string text = "chain over " + to_string(grid_.region().count);
    for (std::size_t i = 0; i < calls_.elements.size(); ++i)
      text += fmt::format("; {} in {}", ties_text(calls_.elements[i]), ties_text(grid_.operands[i]));
    for (const graph::Part& part : calls_.parts)
      text += fmt::format("; {} {}", part.node->settings(),
                          to_string({part.arguments.begin(), part.arguments.end()}));
    return text;
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (reduction_ == nullptr)
      return std::make_unique<UnplannedKernel<ChainNode>>(*this, calls_.description.c_str());
    return std::make_unique<LauncherKernel<Reduce, ChainNode, ByItemsAndTerms>>(*this, ByItemsAndTerms{},
                                                                                *reduction_);
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    const Shape shape = shape_of(slab.region);
    if (element_count(shape) == 0) return;
    apply_chain(space, chain_, operands_of(slab),
                {slab.results[0].data, chain_.result_type(), shape, dense_strides(shape)});
  }

  void launch(const Reduce& reduce, const ExecutionSpace& space, const graph::Slab& slab) const {
    const auto axis = static_cast<int>(std::ranges::find(axes_, grid_.summed_axis()) - axes_.begin());
    reduce(space, chain_, {operands_of(slab), axis, slab.region.start.back()}, slab.results[0].data);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    return check_chain(grid_, calls_, item);
  }

 private:
  [[nodiscard]] Shape shape_of(const Region& slab) const {
    Shape shape;
    for (const int axis : axes_) shape.push_back(slab.count[axis]);
    return shape;
  }

  /// Each operand as a view with the chain's shape.
  [[nodiscard]] std::vector<AnyArray> operands_of(const graph::Slab& slab) const {
    const Shape shape = shape_of(slab.region);
    const Region corner{slab.region.start, Shape(slab.region.start.size(), 1)};
    std::vector<AnyArray> operands;
    for (std::size_t i = 0; i < slab.operands.size(); ++i) {
      const graph::Binding& element = calls_.elements[i];
      const Shape stored = dense_strides(slab.operands[i].shape);
      const Region first = element.part(corner).within(grid_.operands[i].part(slab.region));
      Shape strides(axes_.size());
      for (std::size_t axis = 0; axis < stored.size(); ++axis) {
        const graph::Tie& tie = element.ties[axis];
        const auto along = std::ranges::find(axes_, tie.axis);
        if (along != axes_.end()) strides[along - axes_.begin()] += step_of(tie) * stored[axis];
      }
      operands.push_back({static_cast<std::byte*>(slab.operands[i].data) +
                              offset_of(first.start, stored) * element.type.bytes(),
                          element.type, shape, std::move(strides)});
    }
    return operands;
  }

  Chain chain_;
  std::vector<int> axes_;
  /// Null unless the last part is a reduction.
  const ReduceOptions* reduction_;
};

}  // namespace

NodePointer make_chain(const graph::Node& root, Chain chain, graph::FusedCalls calls,
                       const std::vector<int>& operands) {
  return std::make_unique<ChainNode>(root, std::move(chain), std::move(calls), operands);
}

std::vector<int> chain_axes(const graph::Node& root) {
  const graph::Grid& grid = root.grid();
  std::vector<int> axes;
  for (const graph::Tie& tie : (reduce_options_of(root) != nullptr ? grid.operands : grid.results)[0].ties) {
    if (tie.axis != graph::untied) axes.push_back(tie.axis);
  }
  return axes;
}

Index step_of(const graph::Tie& tie) {
  Index step = 1;
  for (const graph::Link& link : tie.links) step *= link.step;
  return step;
}

}  // namespace crunch::ops
