#include "engine/ops/order/bins.hpp"

#include "crunch/bins/counts.hpp"
#include "crunch/bins/sums.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/order/bins.hpp"

namespace crunch::ops {
namespace {

/// What the nodes that take the terms have in common.
class BinningNode : public graph::Node {
 public:
  BinningNode(const Value& x, BinSettings settings)
      : options_{x.type, x.shape[0], settings.bins, settings.unevenness} {
    const Index bins = settings.bins;
    if (bins > max_bins) throw InputError(std::to_string(bins) + " bins are past the limit of 2^29");
    grid_.operands = {graph::along_first_axes(x.shape, 1, x.type)};
    if (x.type.is_floating()) grid_.operands.push_back(graph::along_first_axes({bins + 1}, 0, x.type));
  }

  [[nodiscard]] std::string settings() const override {
    return std::to_string(options_.bins) + " " + exact_text(options_.unevenness);
  }

 protected:
  [[nodiscard]] static BinStep step_of(const graph::Slab& slab, Index first) {
    return {slab.operands[0].data, slab.operands[0].shape[0], first,
            slab.operands.size() > 1 ? slab.operands[1].data : nullptr};
  }

  [[nodiscard]] static graph::Values edges_in(const graph::Sample& item) {
    return item.inputs.size() > 1 ? item.inputs[1].values(whole(item.inputs[1].shape)) : graph::Values{};
  }

  BinOptions options_;
};

class BinCountsNode final : public BinningNode {
 public:
  BinCountsNode(const Value& x, BinSettings settings) : BinningNode(x, settings) {
    grid_.sum = {options_.terms, BinCounts::block};
    grid_.results = {graph::along_first_axes({settings.bins}, 0, dtype::int64)};
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<BinCounts, BinCountsNode, ByItems>>(*this, ByItems{}, options_);
  }

  void launch(const BinCounts& counts, const ExecutionSpace& space, const graph::Slab& slab) const {
    counts(space, step_of(slab, slab.region.start.back()), static_cast<Index*>(slab.results[0].data));
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    return reference::check_bin_counts(item.inputs[0], edges_in(item),
                                       item.results[0].values(whole({options_.bins})));
  }
};

/// An item is a run.
class BinEntriesNode final : public BinningNode {
 public:
  BinEntriesNode(const Value& x, BinSettings settings)
      : BinningNode(x, settings), plan_{options_.terms, settings.bins} {
    grid_.batch = {plan_.runs()};
    grid_.operands[0].ties[0].links = {{.step = plan_.run(), .last = plan_.run() - 1, .extent = plan_.terms}};
    grid_.results = {graph::along_first_axes({plan_.runs(), plan_.run()}, 1, plan_.entry_type())};
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<BinEntries, BinEntriesNode, OnlyWork<ByItems>>>(
        *this, OnlyWork<ByItems>{}, options_);
  }

  [[nodiscard]] bool is_preparation() const override { return true; }

  void launch(const BinEntries& entries, const ExecutionSpace& space, const graph::Slab& slab) const {
    entries(space, step_of(slab, slab.region.start[0] * plan_.run()), slab.results[0].data);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    return reference::check_bin_entries({plan_.bins, plan_.place_bits()}, item.inputs[0], edges_in(item),
                                        item.results[0]);
  }

 private:
  BinPlan plan_;
};

class BinSumsNode final : public graph::Node {
 public:
  BinSumsNode(const Value& weights, Index bins) : plan_{weights.shape.back(), bins}, type_(weights.type) {
    grid_.batch.assign(weights.shape.begin(), weights.shape.end() - 1);
    grid_.sum = {plan_.terms, plan_.block()};
    graph::Binding entries = graph::along_first_axes({plan_.runs(), plan_.run()}, 0, plan_.entry_type());
    entries.ties[0] = {grid_.summed_axis(), {{.divisor = plan_.run(), .extent = plan_.runs()}}};
    grid_.operands = {graph::along_first_axes(weights.shape, weights.shape.size(), type_), entries};
    grid_.results = {
        graph::along_first_axes(result_items(grid_.batch, {bins}).shape, grid_.batch.size(), dtype::float64)};
  }

  [[nodiscard]] std::string settings() const override { return ""; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<BinSums, BinSumsNode, ByItemsAndTerms>>(*this, ByItemsAndTerms{},
                                                                                   plan_, type_);
  }

  void launch(const BinSums& sums, const ExecutionSpace& space, const graph::Slab& slab) const {
    sums(space,
         {slab.operands[0].data, graph::items_in(slab.region), slab.region.count.back(),
          slab.region.start.back(), slab.operands[1].data},
         static_cast<double*>(slab.results[0].data));
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    return reference::check_bin_sums({plan_.bins, plan_.place_bits()}, plan_.block(), item.inputs[0],
                                     item.inputs[1], item.results[0].values(whole(item.results[0].shape)));
  }

 private:
  BinPlan plan_;
  Type type_;
};

}  // namespace

NodePointer make_bin_counts(const Value& x, BinSettings settings) {
  return std::make_unique<BinCountsNode>(x, settings);
}

NodePointer make_bin_entries(const Value& x, BinSettings settings) {
  return std::make_unique<BinEntriesNode>(x, settings);
}

NodePointer make_bin_sums(const Value& weights, Index bins) {
  return std::make_unique<BinSumsNode>(weights, bins);
}

}  // namespace crunch::ops
