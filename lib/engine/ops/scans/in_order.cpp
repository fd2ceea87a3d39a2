#include "crunch/scan/in_order.hpp"

#include "crunch/arrays/copy.hpp"
#include "crunch/team/work_space.hpp"
#include "engine/graph/queue.hpp"
#include "engine/ops/scans/along_lines.hpp"
#include "engine/ops/scans/scans.hpp"
#include "engine/references/scans.hpp"

namespace crunch::ops {
namespace {

/// Both steps hold an array of states: their result as it grows, or their work space.
class InOrderNode : public AlongLines {
 public:
  [[nodiscard]] std::string settings() const override { return text_of(recurrence_); }
  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

 protected:
  InOrderNode(const Value& x, int axis, Recurrence recurrence)
      : AlongLines(x, axis),
        recurrence_(std::move(recurrence)),
        type_(x.type),
        block_(InOrder::block_of(length())) {}

  [[nodiscard]] Index state_times() const { return ceil_div(length(), block_) * recurrence_.width(); }

  /// The array whose part is as large as the states that the kernel holds.
  [[nodiscard]] virtual const graph::Binding& held() const = 0;
  virtual void launch(const InOrder& in_order, const ExecutionSpace& space, const graph::Slab& slab,
                      std::byte* states) const = 0;

  Recurrence recurrence_;
  Type type_;
  Index block_;

 private:
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const InOrderNode& node)
        : node_(node), in_order_(node.recurrence_, node.type_, node.block_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return node_.held().bytes(largest.count) +
             std::ssize(node_.recurrence_.coefficients) * node_.type_.bytes();
    }

    void reserve(const Queue& queue, const Region& largest) override {
      in_order_.reserve(queue.space);
      states_ = borrow<std::byte>(queue.space, "crunch::in_order::states", node_.held().bytes(largest.count));
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      node_.launch(in_order_, queue.space, slab, states_.data());
    }

    [[nodiscard]] std::span<std::byte> carry(Index items) const override {
      return {states_.data(), static_cast<std::size_t>(items * node_.state_times() * node_.type_.bytes())};
    }

    [[nodiscard]] std::string describe() const override { return in_order_.describe(); }

   private:
    const InOrderNode& node_;
    InOrder in_order_;
    Buffer<std::byte> states_;
  };
};

/// Time is its summed axis, whose slabs come in order. The states so far are its carry.
class EndStatesNode final : public InOrderNode {
 public:
  EndStatesNode(const Value& x, int axis, const Recurrence& recurrence) : InOrderNode(x, axis, recurrence) {
    grid_.sum = {length(), block_};
    grid_.operands = {array_with(length(), type_, {grid_.summed_axis()}),
                      array_with(recurrence.width(), type_)};
    grid_.results = {array_with(state_times(), type_)};
  }

  void name_axes(const std::vector<Axes>& /*operands*/, std::vector<Axes>& /*results*/) const override {}

  /// Checks the first block and the last.
  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const Index width = recurrence_.width();
    graph::Values found;
    graph::Values expected;
    for (const Index block : {Index{0}, (length() - 1) / block_}) {
      const auto end_of = [&](Index number) { return times_of(item.results[0], {number * width, width}); };
      graph::Values state = block == 0 ? all_of(item.inputs[1]) : end_of(block - 1);
      reference::run_in_order(
          recurrence_, type_, state,
          times_of(item.inputs[0], {block * block_, std::min(block_, length() - block * block_)}));
      std::ranges::copy(state, std::back_inserter(expected));
      std::ranges::copy(end_of(block), std::back_inserter(found));
    }
    return reference::check_equal(type_, found, expected);
  }

 private:
  [[nodiscard]] const graph::Binding& held() const override { return grid_.results[0]; }

  void launch(const InOrder& in_order, const ExecutionSpace& space, const graph::Slab& slab,
              std::byte* states) const override {
    in_order.ends(space, lines_of(slab), input_of(slab), slab.operands[1].data, {states, 0, state_times()});
    if (!grid_.finishes(slab.region)) return;
    const Shape all{element_count(slab.results[0].shape)};
    copy_array(space, {states, type_, all, {1}}, {slab.results[0].data, type_, all, {1}});
  }
};

class OutputsInOrderNode final : public InOrderNode {
 public:
  OutputsInOrderNode(const Value& x, int axis, const Recurrence& recurrence)
      : InOrderNode(x, axis, recurrence) {
    bind_by_blocks(type_, block_);
    grid_.operands.push_back(array_with(state_times(), type_, by_blocks(block_, recurrence.width())));
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    graph::Values state = all_of(item.inputs[1]);
    const graph::Values outputs = reference::run_in_order(recurrence_, type_, state, all_of(item.inputs[0]));
    const graph::Values found = all_of(item.results[0]);
    const auto first = outputs.begin() +
                       (first_time(grid_.results[0], item.item) - first_time(grid_.operands[0], item.item));
    return reference::check_equal(type_, found, {first, first + std::ssize(found)});
  }

 private:
  [[nodiscard]] const graph::Binding& held() const override { return grid_.operands[1]; }

  void launch(const InOrder& in_order, const ExecutionSpace& space, const graph::Slab& slab,
              std::byte* states) const override {
    in_order.outputs(space, lines_of(slab), input_of(slab), slab.operands[1].data, states, output_of(slab));
  }
};

}  // namespace

NodePointer make_end_states(const Value& x, int axis, const Recurrence& recurrence) {
  return std::make_unique<EndStatesNode>(x, axis, recurrence);
}

NodePointer make_outputs_in_order(const Value& x, int axis, const Recurrence& recurrence) {
  return std::make_unique<OutputsInOrderNode>(x, axis, recurrence);
}

}  // namespace crunch::ops
