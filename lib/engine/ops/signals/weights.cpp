#include "engine/ops/signals/weights.hpp"

#include "crunch/team/buffer.hpp"
#include "engine/ops/arrays/moving_node.hpp"

namespace crunch::ops {
namespace {

/// Successive slabs mostly need the same piece, so the last one stays on the device.
template <class R>
class TableKernel final : public graph::Kernel {
 public:
  explicit TableKernel(const LazyWindow& weights) : weights_(weights) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return largest.count[0] * Index{sizeof(R)};
  }

  void reserve(const Queue& queue, const Region& largest) override {
    piece_ = allocate<R>(queue.space, "crunch::table", largest.count[0]);
  }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    if (slab.region != held_) send(queue.space, slab.region);
    constexpr Type type{.is_double = sizeof(R) == 8};
    copy_array(queue.space, any_array({piece_.data(), slab.results[0].shape}, type),
               any_array(slab.results[0], type));
  }

  [[nodiscard]] std::string describe() const override { return "table"; }

 private:
  void send(const ExecutionSpace& space, const Region& region) const {
    const LazyWindow wanted{region.count[0], [&](Index first, std::span<double> weights) {
                              weights_.read(region.start[0] + first, weights);
                            }};
    wanted.for_each_piece([&](Index first, std::span<const double> weights) {
      const std::vector<R> rounded(weights.begin(), weights.end());
      upload_bytes(space, piece_.data() + first, rounded.data(), std::ssize(rounded) * Index{sizeof(R)});
    });
    held_ = region;
  }

  const LazyWindow& weights_;
  Buffer<R> piece_;
  mutable Region held_;
};

class TableNode final : public graph::Node {
 public:
  TableNode(LazyWindow weights, Type type, std::string settings)
      : weights_(std::move(weights)), settings_(std::move(settings)) {
    grid_ = {.batch = {weights_.length}, .results = {graph::along_first_axes({weights_.length}, 1, type)}};
  }

  [[nodiscard]] std::string settings() const override { return settings_; }
  [[nodiscard]] bool is_light() const override { return true; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (grid_.results[0].type.is_double) return std::make_unique<TableKernel<f64>>(weights_);
    return std::make_unique<TableKernel<f32>>(weights_);
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    double weight = 0;
    weights_.read(item.item.start[0], {&weight, 1});
    reference::Deviation deviation{.scale = 1};
    deviation.add(item.results[0].values(whole({1}))[0],
                  {grid_.results[0].type.is_double ? weight : static_cast<float>(weight), 0});
    return deviation;
  }

 private:
  LazyWindow weights_;
  std::string settings_;
};

}  // namespace

NodePointer make_table(LazyWindow weights, Type type, std::string settings) {
  return std::make_unique<TableNode>(std::move(weights), type, std::move(settings));
}

}  // namespace crunch::ops
