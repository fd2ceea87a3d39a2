#include "engine/ops/signals/filter.hpp"

#include <fmt/core.h>

#include "crunch/filter/filter.hpp"
#include "crunch/filter/zero_taps.hpp"
#include "engine/graph/queue.hpp"
#include "engine/references/signals/direct_filter.hpp"

namespace crunch::ops {
namespace {

Items taps_of(const Value& taps, const Items& x, const Messages& messages) {
  const Index rank = std::ssize(require_dense(taps).shape);
  const Index axis = rank == 1 ? 0 : rank - (std::ssize(x.shape) - x.axes[0]);
  if (axis < 0) {
    throw InputError(fmt::format("{}, but must be one row, or have its taps along {} as {} has time",
                                 taps.description(), messages.option("axis"), x.name));
  }
  Items items{taps.shape, {static_cast<int>(axis)}, taps.name};
  if (items.extent(0) < 1 || items.extent(0) > max_filter_taps)
    throw InputError(taps.description() + ", but a filter has from 1 to 2^26 taps");
  return items;
}

FilterOptions filter_options(Index samples, Index taps, const FilterSettings& settings) {
  if (std::min(settings.up, settings.down) < 1 || std::max(settings.up, settings.down) > max_filter_factor)
    throw InputError("up and down must be from 1 to 2^20");
  if (saturated_product({samples, settings.up}) > Index{1} << 56) throw InputError("the result is too long");
  const Index spread = (samples - 1) * settings.up + 1;
  FilterOptions options{
      .outputs = samples * settings.up, .taps = taps, .up = settings.up, .down = settings.down};
  if (settings.mode == FilterMode::same) options.offset = (taps - 1) / 2;
  if (settings.mode == FilterMode::full) options.outputs = spread + taps - 1;
  if (settings.mode == FilterMode::valid) {
    options.offset = std::clamp<Index>(spread, 1, taps) - 1;
    options.outputs = std::abs(spread - taps) + 1;
  }
  options.outputs = samples == 0 ? 0 : ceil_div(options.outputs, settings.down);
  return options;
}

ZeroTaps zero_taps_of(Index samples, const FilterOptions& options, const FilterSettings& settings) {
  ZeroTaps zeros;
  if (!settings.has_zero_taps || (options.up == 1 && options.down == 1)) return zeros;
  if (settings.mode == FilterMode::same) {
    // The first zeros put the middle tap on an output, and the last make the convolution reach the last one.
    zeros.before = options.down - options.offset % options.down;
    const Index last_position = (options.outputs - 1) * options.down + options.offset;
    zeros.after = std::max<Index>(last_position - ((samples - 1) * options.up + options.taps - 1), 0);
  }
  const Index length = zeros.before + options.taps + zeros.after;
  zeros.after += round_up(length, options.up) - length;
  return zeros;
}

/// Each output is an item of the grid, along its last batch axis. It needs the samples of its whole block, so
/// a slab may begin and end anywhere.
class FilterNode final : public graph::Node {
 public:
  FilterNode(const Value& x, const Value& taps, std::vector<double> held_taps, const FilterSettings& settings,
             const Messages& messages)
      : x_{x.shape, resolve_axes({settings.axis}, require_dense(x), messages), x.name},
        taps_(taps_of(taps, x_, messages)),
        held_taps_(std::move(held_taps)),
        type_(promoted(x.type, taps.type)),
        options_(filter_options(x_.extent(0), taps_.extent(0), settings)),
        zeros_(zero_taps_of(x_.extent(0), options_, settings)),
        keeps_times_(settings.up == 1 &&
                     (settings.mode == FilterMode::causal || settings.mode == FilterMode::same)) {
    const Shape batch = broadcast_batches({x_, taps_});
    const auto time = static_cast<int>(batch.size() + 1 - (x.shape.size() - x_.axes[0]));
    out_ = {batch, {time}};
    out_.shape.insert(out_.shape.begin() + time, options_.outputs);
    options_.complex_taps = taps.type.is_complex;
    options_.interleaved = dense_strides(out_.shape)[time] > 1;
    plan_ = plan_filter(options_, type_, !on_gpu);

    const auto along = static_cast<int>(batch.size());
    grid_ = {.batch = batch, .operands = {x_.in_grid(batch, type_)}, .results = {out_.in_grid(batch, type_)}};
    grid_.batch.push_back(options_.outputs);
    grid_.operands[0].ties[x_.axes[0]] = {along, links()};
    grid_.results[0].ties[time].axis = along;
    if (held_taps_.empty())
      grid_.operands.push_back(taps_.in_grid(batch, {type_.is_double, taps.type.is_complex}));
  }

  [[nodiscard]] std::string settings() const override {
    std::string text = to_string({x_.axes[0], options_.up, options_.down, options_.offset, options_.outputs});
    if (has_zero_taps()) text += to_string({zeros_.before, zeros_.after});
    return text.append(reinterpret_cast<const char*>(held_taps_.data()), held_taps_.size() * sizeof(double));
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return with_type(type_, [&](auto zero) -> std::unique_ptr<graph::Kernel> {
      return std::make_unique<Kernel<decltype(zero)>>(*this);
    });
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const auto all = [](const graph::ItemArray& array) { return array.values(whole(array.shape)); };
    reference::Values taps;
    for (const double tap : held_taps_) taps.push_back({tap, 0});
    return reference::check_filter({.options = options_,
                                    .zeros_before = zeros_.before,
                                    .zeros_after = zeros_.after,
                                    .taps = taps.empty() ? all(item.inputs[1]) : taps,
                                    .samples = all(item.inputs[0]),
                                    .first_sample = first_sample(item.item),
                                    .output = graph::batch_of(item.item).start.back(),
                                    .is_by_transform = plan_.length > 0,
                                    .is_double = type_.is_double},
                                   all(item.results[0])[0]);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    const Axis& time = x_.axis_among(operands[0], 0);
    out_.name_axes(results[0], {keeps_times_ ? time.sliced(0, options_.outputs, options_.down)
                                             : time.resized(options_.outputs)});
  }

 private:
  template <class T>
  class Kernel final : public graph::Kernel {
   public:
    using R = Real<T>;

    explicit Kernel(const FilterNode& node) : node_(node), filter_(node.options_, node.plan_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return filter_.bytes(node_.sizes(largest)) + std::ssize(node_.held_taps_) * Index{sizeof(R)};
    }

    void reserve(const Queue& queue, const Region& largest) override {
      filter_.reserve(queue.space, node_.sizes(largest));
      if (node_.held_taps_.empty()) return;
      taps_ = upload(queue.space, "crunch::filter::taps",
                     std::vector<R>(node_.held_taps_.begin(), node_.held_taps_.end()));
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      const Region recordings = graph::batch_of(slab.region);
      const graph::Array taps =
          node_.held_taps_.empty() ? slab.operands[1] : graph::Array{taps_.data(), node_.taps_.shape};
      filter_(queue.space, node_.x_.view<const T>(slab.operands[0], recordings),
              node_.options_.complex_taps ? planes(node_.taps_.view<const Complex<R>>(taps, recordings))
                                          : planes(node_.taps_.view<const R>(taps, recordings)),
              node_.out_.view<T>(slab.results[0], recordings),
              {node_.first_sample(slab.region), recordings.start.back()});
      if (node_.has_zero_taps())
        apply_zero_taps(queue.space, node_.options_, node_.zeros_, node_.lines_of(slab));
    }

    [[nodiscard]] std::string describe() const override { return filter_.describe(); }

   private:
    const FilterNode& node_;
    Filter<T> filter_;
    Buffer<R> taps_;
  };

  /// From an output to its block, and from there to the samples that lie at the block's positions.
  [[nodiscard]] std::vector<graph::Link> links() const {
    const graph::Link to_samples{.step = plan_.block * options_.down,
                                 .first = options_.offset - plan_.back - zeros_.after,
                                 .last = options_.offset + plan_.ahead + zeros_.before,
                                 .divisor = options_.up,
                                 .extent = x_.extent(0)};
    if (plan_.block == 1) return {to_samples};
    return {{.divisor = plan_.block, .extent = ceil_div(options_.outputs, plan_.block)}, to_samples};
  }

  [[nodiscard]] bool has_zero_taps() const { return zeros_.before + zeros_.after > 0; }

  [[nodiscard]] FilteredLines lines_of(const graph::Slab& slab) const {
    const Shape& shape = slab.operands[0].shape;
    const auto time = shape.begin() + x_.axes[0];
    const Region outputs = graph::batch_of(slab.region);
    return {type_,
            {element_count({shape.begin(), time}), element_count({time + 1, shape.end()})},
            {slab.operands[0].data, first_sample(slab.region), *time},
            {slab.results[0].data, outputs.start.back(), outputs.count.back()}};
  }

  [[nodiscard]] Index first_sample(const Region& slab) const {
    return grid_.operands[0].part(slab).start[x_.axes[0]];
  }

  [[nodiscard]] FilterSizes sizes(const Region& largest) const {
    const Region outputs = graph::batch_of(largest);
    return {.recordings = graph::items_in(outputs),
            .filters = held_taps_.empty()
                           ? element_count(grid_.operands[1].largest(largest.count)) / options_.taps
                           : 1,
            .samples = grid_.operands[0].largest(largest.count)[x_.axes[0]],
            .outputs = outputs.count.back()};
  }

  Items x_;
  Items taps_;
  Items out_;
  std::vector<double> held_taps_;
  Type type_;
  FilterOptions options_;
  ZeroTaps zeros_;
  /// Whether each output has the time of a sample.
  bool keeps_times_;
  FilterPlan plan_;
};

}  // namespace

NodePointer make_filter(const Value& x, const Value& taps, const FilterSettings& settings,
                        Messages& messages) {
  return std::make_unique<FilterNode>(x, taps, std::vector<double>{}, settings, messages);
}

NodePointer make_filter(const Value& x, std::vector<double> taps, const FilterSettings& settings,
                        Messages& messages) {
  const Value row{"the filter", {std::ssize(taps)}, x.type.real()};
  return std::make_unique<FilterNode>(x, row, std::move(taps), settings, messages);
}

}  // namespace crunch::ops
