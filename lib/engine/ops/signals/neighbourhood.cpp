#include "engine/ops/signals/neighbourhood.hpp"

#include "crunch/image/neighbourhood.hpp"
#include "crunch/scan/nan_spread.hpp"
#include "engine/ops/indexing/watched_kernel.hpp"
#include "engine/ops/scans/scans.hpp"
#include "engine/references/signals/direct_neighbourhood.hpp"

namespace crunch::ops {
namespace {

/// Each output is an item of the grid, and is tied to the elements under its footprint.
class NeighbourhoodNode final : public graph::Node {
 public:
  NeighbourhoodNode(const Value& x, const Shape& outputs, NeighbourhoodOptions options,
                    std::optional<int> watched_line)
      : options_(std::move(options)), watched_line_(watched_line) {
    grid_.operands = {graph::along_first_axes(require_dense(x).shape, 0, x.type)};
    grid_.results = {graph::along_first_axes(outputs, 0, x.type)};
    const Shape window = options_.window();
    const Index channels = first_channel_axis(x.shape, outputs, options_);
    for (Index axis = 0; axis < channels; ++axis) {
      const Edge edge = options_.edges[axis];
      if (edge == Edge::wrap && window[axis] > 1) continue;
      const int along = grid_.summed_axis();
      grid_.batch.push_back(outputs[axis]);
      grid_.results[0].ties[axis].axis = grid_.operands[0].ties[axis].axis = along;
      Index before = options_.before[axis];
      Index after = window[axis] - 1 - before;
      // What comes back from an edge is no further from the output than the place that it stands for.
      if (edge == Edge::reflect || edge == Edge::mirror) before = after = std::max(before, after);
      if (before != 0 || after != 0 || outputs[axis] != x.shape[axis])
        grid_.operands[0].ties[axis].links = {{.first = -before, .last = after, .extent = x.shape[axis]}};
    }
  }

  [[nodiscard]] std::string settings() const override {
    Shape choices{static_cast<Index>(options_.statistic), options_.rank, options_.truncates,
                  watched_line_.has_value()};
    for (const Edge edge : options_.edges) choices.push_back(static_cast<Index>(edge));
    std::string text = to_string(choices) + to_string(options_.before) + exact_text(options_.fill);
    for (const auto& [shape, weights] : options_.footprints) {
      text += to_string(shape) + std::to_string(weights.size());
      text.append(reinterpret_cast<const char*>(weights.data()), weights.size() * sizeof(double));
    }
    return text;
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

  [[nodiscard]] const NeighbourhoodOptions* if_watching() const {
    return watched_line_ ? &options_ : nullptr;
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_neighbourhoods(item.inputs[0], item.results[0],
                                           {.options = options_,
                                            .shape = grid_.operands[0].shape,
                                            .first_input = grid_.operands[0].part(item.item).start,
                                            .first_output = grid_.results[0].part(item.item).start,
                                            .type = grid_.results[0].type});
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    for (std::size_t axis = 0; axis < results[0].size(); ++axis) {
      const Axis& own = operands[0][axis];
      const Index length = results[0][axis].length;
      results[0][axis] = own.length == length ? own : own.resized(length);
    }
  }

 private:
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const NeighbourhoodNode& node)
        : node_(node),
          filter_(node.grid_.results[0].type, node.grid_.operands[0].shape, node.grid_.results[0].shape,
                  node.options_) {}

    [[nodiscard]] Index bytes(const Region& /*largest*/) const override { return filter_.bytes(); }

    void reserve(const Queue& queue, const Region& /*largest*/) override {
      filter_.reserve(queue.space);
      if (node_.watched_line_) watch_.reserve(queue.space);
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      const graph::Binding& result = node_.grid_.results[0];
      const Region in = node_.grid_.operands[0].part(slab.region);
      const Region out = result.part(slab.region);
      filter_(queue.space, {slab.operands[0].data, in.start, in.count},
              {slab.results[0].data, out.start, out.count});
      if (!node_.watched_line_) return;
      note_not_finite(queue.space, result.type, slab.results[0].data, out.size(), watch_.fault());
      if (watch_.noted(queue.space)) throw unforeseen_nan(*node_.watched_line_);
    }

    [[nodiscard]] std::string describe() const override { return filter_.describe(); }

   private:
    const NeighbourhoodNode& node_;
    NeighbourhoodFilter filter_;
    FaultWatch watch_;
  };

  NeighbourhoodOptions options_;
  std::optional<int> watched_line_;
};

}  // namespace

NodePointer make_neighbourhood(const Value& x, const Shape& outputs, const NeighbourhoodOptions& options,
                               std::optional<int> watched_line) {
  return std::make_unique<NeighbourhoodNode>(x, outputs, options, watched_line);
}

const NeighbourhoodOptions* watching_neighbourhood(const graph::Node& node) {
  const auto* const filter = dynamic_cast<const NeighbourhoodNode*>(&node);
  return filter != nullptr ? filter->if_watching() : nullptr;
}

}  // namespace crunch::ops
