#include "engine/session/repeated_node.hpp"

#include <typeinfo>

#include "engine/ops/scans/nan_searches.hpp"

namespace crunch::session {
namespace {

Shape without_rounds(const Shape& shape) { return {shape.begin() + 1, shape.end()}; }

/// How an array of the grid `inner` lies in one that has the rounds first, and no summed axis.
graph::Binding in_rounds(graph::Binding array, const graph::Grid& inner, std::optional<Index> rounds) {
  for (graph::Tie& tie : array.ties) {
    if (tie.axis == inner.summed_axis()) {
      tie.axis = graph::untied;
      const graph::Link all_terms{.step = 0, .last = inner.sum.extent - 1, .extent = inner.sum.extent};
      if (!tie.links.empty()) tie.links.insert(tie.links.begin(), all_terms);
    } else if (tie.axis != graph::untied) {
      ++tie.axis;
    }
  }
  if (!rounds) return array;
  array.shape.insert(array.shape.begin(), *rounds);
  array.ties.insert(array.ties.begin(), {0});
  return array;
}

graph::ItemArray of_one_round(const graph::ItemArray& array) {
  return {without_rounds(array.shape), [values = array.values](Region region) {
            region.start.insert(region.start.begin(), 0);
            region.count.insert(region.count.begin(), 1);
            return values(region);
          }};
}

class RepeatedNode final : public graph::Node {
 public:
  RepeatedNode(std::shared_ptr<const Node> inner, Index rounds, std::vector<bool> differs)
      : inner_(std::move(inner)), differs_(std::move(differs)) {
    const graph::Grid& grid = inner_->grid();
    grid_.batch = grid.batch;
    grid_.batch.insert(grid_.batch.begin(), rounds);
    for (std::size_t i = 0; i < differs_.size(); ++i)
      grid_.operands.push_back(
          in_rounds(grid.operands[i], grid, differs_[i] ? std::optional(rounds) : std::nullopt));
    for (const graph::Binding& result : grid.results)
      grid_.results.push_back(in_rounds(result, grid, rounds));
    if (grid.outcomes) grid_.outcomes = in_rounds(*grid.outcomes, grid, rounds);
  }

  [[nodiscard]] std::string settings() const override {
    const Node& inner = *inner_;
    return to_string({differs_.begin(), differs_.end()}) + typeid(inner).name() + inner.settings();
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<RoundByRound>(*this);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    graph::Sample own{.inputs = item.inputs, .results = {}, .item = of_inner(item.item)};
    for (std::size_t i = 0; i < differs_.size(); ++i) {
      if (differs_[i]) own.inputs[i] = of_one_round(item.inputs[i]);
    }
    for (const graph::ItemArray& result : item.results) own.results.push_back(of_one_round(result));
    return inner_->verify(own);
  }

  [[nodiscard]] std::optional<double> product_scale() const override { return inner_->product_scale(); }
  [[nodiscard]] std::optional<graph::Growth> growth() const override { return inner_->growth(); }
  [[nodiscard]] bool is_light() const override { return inner_->is_light(); }

  [[nodiscard]] double multiply_adds(const Region& region) const override {
    return static_cast<double>(region.count[0]) * inner_->multiply_adds(of_inner(region));
  }

 private:
  class RoundByRound final : public graph::Kernel {
   public:
    explicit RoundByRound(const RepeatedNode& node) : node_(node), inner_(node.inner_->plan()) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return inner_->bytes(node_.of_inner(largest));
    }

    [[nodiscard]] Index work_bytes(const Region& largest) const override {
      return inner_->work_bytes(node_.of_inner(largest));
    }

    void reserve(const Queue& queue, const Region& largest) override {
      inner_->reserve(queue, node_.of_inner(largest));
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      graph::Slab round = slab;
      round.region = node_.of_inner(slab.region);
      round.call = nullptr;
      // Each array that has the rounds, and the bytes of one round.
      std::vector<std::pair<graph::Array*, Index>> moving;
      const auto take_first_round = [&](graph::Array& array, const graph::Binding& binding) {
        array.shape = without_rounds(array.shape);
        moving.emplace_back(&array, element_count(array.shape) * binding.type.bytes());
      };
      for (std::size_t i = 0; i < round.operands.size(); ++i) {
        if (node_.differs_[i]) take_first_round(round.operands[i], node_.grid_.operands[i]);
      }
      for (std::size_t i = 0; i < round.results.size(); ++i)
        take_first_round(round.results[i], node_.grid_.results[i]);
      for (Index number = 0; number < slab.region.count[0]; ++number) {
        if (const auto& [data, shape, strides] = slab.outcomes; data != nullptr)
          round.outcomes = {data + number * strides[0], without_rounds(shape), without_rounds(strides)};
        inner_->run(queue, round);
        for (const auto& [array, bytes] : moving) array->data = static_cast<std::byte*>(array->data) + bytes;
      }
    }

    [[nodiscard]] std::string describe() const override { return inner_->describe() + ", for each round"; }

   private:
    const RepeatedNode& node_;
    std::unique_ptr<graph::Kernel> inner_;
  };

  [[nodiscard]] Region of_inner(const Region& region) const {
    Region inner{without_rounds(region.start), without_rounds(region.count)};
    inner.count.back() = inner_->grid().sum.extent;
    return inner;
  }

  std::shared_ptr<const Node> inner_;
  std::vector<bool> differs_;
};

}  // namespace

ops::NodePointer make_repeated(std::shared_ptr<const graph::Node> node, Index rounds,
                               std::vector<bool> differs) {
  // A million pixels in single precision, and their results. A larger round is worth a plan of its own.
  constexpr Index most_bytes = 5 << 20;
  const graph::Grid& inner = node->grid();
  const auto depends_on_values = [](const graph::Binding& array) {
    return std::ranges::any_of(array.ties, &graph::Tie::runs);
  };
  if (inner.region().size() == 0 || inner.is_irregular() || ops::watches_for_nan(*node) ||
      std::ranges::any_of(inner.operands, depends_on_values))
    return nullptr;
  auto repeated = std::make_unique<RepeatedNode>(std::move(node), rounds, std::move(differs));
  const graph::Grid& grid = repeated->grid();
  Index bytes = 0;
  for (const auto* arrays : {&grid.operands, &grid.results}) {
    for (const graph::Binding& array : *arrays) bytes += array.bytes(grid.smallest_tile());
  }
  return bytes <= most_bytes ? std::move(repeated) : nullptr;
}

}  // namespace crunch::session
