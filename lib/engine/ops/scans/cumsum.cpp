#include "crunch/scan/cumsum.hpp"

#include "crunch/arrays/copy.hpp"
#include "crunch/team/work_space.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/ops/scans/along_lines.hpp"
#include "engine/ops/scans/scans.hpp"
#include "engine/references/scans.hpp"

namespace crunch::ops {
namespace {

CumsumOptions cumsum_options(const Value& x, int axis) {
  return {x.type, x.shape[axis], saturated_product({x.shape.begin() + axis + 1, x.shape.end()})};
}

Index cumsum_block(const Value& x, int axis) { return plan_cumsum(cumsum_options(x, axis), !on_gpu).block; }

/// The total of each block, or the running sums themselves. Those take the starts of the blocks before `x`,
/// if there are several.
class SweepNode final : public AlongLines {
 public:
  SweepNode(const Value& x, int axis, bool yields_totals)
      : AlongLines(x, axis), options_(cumsum_options(x, axis)), yields_totals_(yields_totals) {
    const Index block = cumsum_block(x, axis);
    const Index blocks = ceil_div(length(), block);
    const Type wide = Cumsum::total_type(x.type);
    if (yields_totals) {
      const int time = add_time_axis(blocks);
      grid_.operands = {
          array_with(length(), x.type, {time, {{.step = block, .last = block - 1, .extent = length()}}})};
      grid_.results = {array_with(blocks, wide, {time})};
    } else {
      bind_by_blocks(x.type, block);
      if (blocks > 1)
        grid_.operands.insert(grid_.operands.begin(), array_with(blocks, wide, by_blocks(block, 1)));
    }
  }

  [[nodiscard]] std::string settings() const override { return to_string({axis_, yields_totals_}); }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<Cumsum, SweepNode, ByItems>>(*this, ByItems{}, options_);
  }

  void launch(const Cumsum& cumsum, const ExecutionSpace& space, const graph::Slab& slab) const {
    if (yields_totals_) return cumsum.totals(space, lines_of(slab), input_of(slab), slab.results[0].data);
    const std::size_t terms = slab.operands.size() - 1;
    cumsum.sums(space, lines_of(slab), input_of(slab, terms), terms > 0 ? slab.operands[0].data : nullptr,
                output_of(slab));
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    graph::Values terms = all_of(item.inputs.back());
    const Index time = yields_totals_ ? std::ssize(terms) - 1
                                      : first_time(grid_.results[0], item.item) -
                                            first_time(grid_.operands.back(), item.item);
    terms.insert(terms.begin(), item.inputs.size() > 1 ? all_of(item.inputs[0])[0] : c128{});
    return reference::check_running_sums(grid_.results[0].type, terms, time + 2, all_of(item.results[0]));
  }

 private:
  CumsumOptions options_;
  bool yields_totals_;
};

/// The blocks are its summed axis, so that a pass can go through the lines in slabs. The totals so far are
/// its carry.
class BlockStartsNode final : public AlongLines {
 public:
  BlockStartsNode(const Value& x, int axis)
      : AlongLines(x, axis), options_(cumsum_options(x, axis)), type_(Cumsum::total_type(x.type)) {
    grid_.sum = {ceil_div(length(), cumsum_block(x, axis)), 1};
    grid_.operands = {array_with(blocks(), type_, {grid_.summed_axis()})};
    grid_.results = {array_with(blocks(), type_)};
  }

  [[nodiscard]] std::string settings() const override { return to_string({axis_, length()}); }
  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    graph::Values terms = all_of(item.inputs[0]);
    terms.emplace(terms.begin());
    return reference::check_running_sums(type_, terms, 1, all_of(item.results[0]));
  }

 private:
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const BlockStartsNode& node) : node_(node), cumsum_(node.options_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return node_.grid_.results[0].bytes(largest.count);
    }

    void reserve(const Queue& queue, const Region& largest) override {
      totals_ = borrow<std::byte>(queue.space, "crunch::cumsum::totals", bytes(largest));
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      const LineLayout lines = node_.lines_of(slab);
      const Stretch more = node_.input_of(slab);
      const bool has_all = more.count == node_.blocks();
      if (!has_all) {
        const Shape shape{lines.outer, more.count * lines.inner};
        copy_array(queue.space, {more.data, node_.type_, shape, dense_strides(shape)},
                   {totals_.data() + more.first * lines.inner * node_.type_.bytes(),
                    node_.type_,
                    shape,
                    {node_.blocks() * lines.inner, 1}});
      }
      if (more.end() == node_.blocks())
        cumsum_.starts(queue.space, lines, has_all ? more.data : totals_.data(), slab.results[0].data);
    }

    [[nodiscard]] std::span<std::byte> carry(Index items) const override {
      return {totals_.data(), static_cast<std::size_t>(items * node_.blocks() * node_.type_.bytes())};
    }

    [[nodiscard]] std::string describe() const override { return "the starts of the blocks"; }

   private:
    const BlockStartsNode& node_;
    Cumsum cumsum_;
    Buffer<std::byte> totals_;
  };

  [[nodiscard]] Index blocks() const { return grid_.sum.extent; }

  CumsumOptions options_;
  Type type_;
};

/// For lines of several blocks. It runs as one only on arrays that are in memory whole; a job takes its
/// stages.
class WholeCumsumNode final : public AlongLines {
 public:
  WholeCumsumNode(const Value& x, int axis) : AlongLines(x, axis), x_(x) {
    const int time = add_time_axis(length());
    grid_.operands = {array_with(length(), x.type)};
    grid_.results = {array_with(length(), x.type, {time})};
  }

  [[nodiscard]] std::string settings() const override { return to_string({axis_}); }
  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

  [[nodiscard]] std::vector<graph::NodeStage> stages_within(Index /*memory*/) const override {
    return {{std::make_shared<SweepNode>(x_, axis_, true)},
            {std::make_shared<BlockStartsNode>(x_, axis_)},
            {std::make_shared<SweepNode>(x_, axis_, false), {0}}};
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const Index terms = first_time(grid_.results[0], item.item) + 1;
    return reference::check_running_sums(x_.type, times_of(item.inputs[0], {0, terms}), terms,
                                         all_of(item.results[0]));
  }

 private:
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const WholeCumsumNode& node)
        : node_(node), cumsum_(cumsum_options(node.x_, node.axis_)) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return cumsum_.work_bytes(graph::items_in(graph::batch_of(largest)));
    }
    [[nodiscard]] Index work_bytes(const Region& largest) const override { return bytes(largest); }

    void reserve(const Queue& queue, const Region& largest) override {
      work_ = allocate_work<std::byte>(queue.space, "crunch::cumsum::work", bytes(largest));
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      cumsum_(queue.space, node_.lines_of(slab), slab.operands[0].data, work_.data(), node_.output_of(slab));
    }

    [[nodiscard]] std::string describe() const override { return cumsum_.describe(); }

   private:
    const WholeCumsumNode& node_;
    Cumsum cumsum_;
    Buffer<std::byte> work_;
  };

  Value x_;
};

}  // namespace

NodePointer make_cumsum(const Value& x, int axis) {
  if (x.shape[axis] > cumsum_block(x, axis)) return std::make_unique<WholeCumsumNode>(x, axis);
  return std::make_unique<SweepNode>(x, axis, false);
}

}  // namespace crunch::ops
