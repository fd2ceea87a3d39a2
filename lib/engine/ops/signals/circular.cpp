#include "engine/ops/signals/circular.hpp"

#include "engine/graph/fused_calls.hpp"
#include "engine/graph/queue.hpp"
#include "engine/references/signals/circular_filter.hpp"

namespace crunch::ops {
namespace {

Items lines_of(const Shape& shape) { return {shape, {static_cast<int>(shape.size()) - 1}}; }

template <class R>
class CircularKernel final : public graph::Kernel {
 public:
  CircularKernel(const graph::Grid& grid, const CircularOptions& options)
      : grid_(grid), filter_(grid.operands[0].shape.back(), options) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return filter_.bytes(graph::items_in(largest));
  }
  [[nodiscard]] Index work_bytes(const Region& largest) const override {
    return bytes(largest) - filter_.bytes(0);
  }

  void reserve(const Queue& queue, const Region& largest) override {
    filter_.reserve(queue.space, graph::items_in(largest));
  }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    const auto planes_of = [&](const graph::Array& array, Type type) {
      return type.is_complex ? planes(array.as<Complex<R>>()) : planes(array.as<R>());
    };
    filter_(queue.space, planes_of(slab.operands[0], grid_.operands[0].type).as_const(),
            lines_of(grid_.operands[1].shape).view<const Complex<R>>(slab.operands[1], slab.region),
            planes_of(slab.results[0], grid_.results[0].type));
  }

  [[nodiscard]] std::string describe() const override { return filter_.describe(); }

 private:
  const graph::Grid& grid_;
  CircularFilter<R> filter_;
};

class CircularFilterNode final : public graph::FusedNode {
 public:
  CircularFilterNode(const Value& x, const Value& h, const CircularOptions& options)
      : FusedNode({options.is_real ? "rfft, multiply, irfft" : "fft, multiply, ifft"}), options_(options) {
    grid_.batch = lines_of(x.shape).batch();
    grid_.operands = {lines_of(x.shape).in_grid(grid_.batch, x.type),
                      lines_of(h.shape).in_grid(grid_.batch, x.type.complex())};
    grid_.results = {result_items(grid_.batch, {options.length})
                         .in_grid(grid_.batch, options.is_real ? x.type : x.type.complex())};
  }

  [[nodiscard]] std::string settings() const override {
    return "circular " +
           to_string({options_.length, options_.is_real, static_cast<Index>(options_.forward_norm),
                      static_cast<Index>(options_.inverse_norm), options_.conjugates_spectrum,
                      options_.conjugates_response, options_.response_first});
  }

  [[nodiscard]] std::optional<double> product_scale() const override { return 1.0; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (is_double()) return std::make_unique<CircularKernel<double>>(grid_, options_);
    return std::make_unique<CircularKernel<float>>(grid_, options_);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const auto scale_of = [&](Norm norm, Norm divided) {
      const auto length = static_cast<double>(options_.length);
      return norm == divided ? 1 / length : norm == Norm::ortho ? 1 / std::sqrt(length) : 1;
    };
    return reference::check_circular_filter(item.inputs[0], item.inputs[1], item.results[0],
                                            {.is_real = options_.is_real,
                                             .is_double = is_double(),
                                             .forward_scale = scale_of(options_.forward_norm, Norm::forward),
                                             .inverse_scale = scale_of(options_.inverse_norm, Norm::backward),
                                             .conjugates_spectrum = options_.conjugates_spectrum,
                                             .conjugates_response = options_.conjugates_response});
  }

 private:
  [[nodiscard]] bool is_double() const { return grid_.results[0].type.is_double; }

  CircularOptions options_;
};

}  // namespace

NodePointer make_circular_filter(const Value& x, const Value& h, const CircularOptions& options) {
  return std::make_unique<CircularFilterNode>(x, h, options);
}

}  // namespace crunch::ops
