#include "engine/ops/signals/transform.hpp"

#include <algorithm>
#include <numeric>

#include "crunch/arrays/elementwise.hpp"
#include "crunch/fft/fft.hpp"
#include "engine/graph/queue.hpp"
#include "engine/ops/ragged.hpp"
#include "engine/ops/signals/frequency_axes.hpp"
#include "engine/ops/signals/transform_stages.hpp"
#include "engine/references/signals/direct_transform.hpp"

namespace crunch::ops {
namespace {

std::vector<int> choose_axes(const Value& x, const TransformSettings& settings, const Messages& messages) {
  const Shape& lengths = settings.options.lengths;
  Shape axes = settings.axes;
  if (axes.empty()) {
    axes.resize(std::max<std::size_t>(lengths.size(), 1));
    std::iota(axes.begin(), axes.end(), -std::ssize(axes));
    const auto longest = std::ranges::max_element(x.shape);
    if (axes.size() == 1 && !x.shape.empty() && x.shape.back() == 1 && *longest > 1) {
      throw InputError(x.description() + ", a column vector; to transform along it, add " +
                       messages.spell("axes", std::to_string(longest - x.shape.begin())));
    }
  }
  if (!lengths.empty() && lengths.size() != axes.size()) {
    throw InputError(messages.option("length") + " must list as many values as " + messages.option("axes"));
  }
  return resolve_axes(axes, x, messages);
}

/// Clears the imaginary parts of those of the `bins` that lie in this `part` of a result.
void clear_imaginary_parts(const ExecutionSpace& space, const std::vector<Shape>& bins, const Region& part,
                           Type type, void* data) {
  Shape strides = dense_strides(part.count);
  for (Index& stride : strides) stride *= 2;
  Shape choices;
  for (const Shape& places : bins) choices.push_back(std::max<Index>(std::ssize(places), 1));
  Shape choice(bins.size());
  do {
    Shape count = part.count;
    Index offset = 1;
    for (std::size_t axis = 0; axis < bins.size(); ++axis) {
      if (bins[axis].empty()) continue;
      const Index place = bins[axis][choice[axis]] - part.start[axis];
      count[axis] = place >= 0 && place < part.count[axis] ? 1 : 0;
      offset += place * strides[axis];
    }
    if (element_count(count) == 0) continue;
    convert_array(
        space, c128{},
        {static_cast<std::byte*>(data) + offset * type.real().bytes(), type.real(), count, strides});
  } while (advance(choice, choices));
}

template <class R>
class TransformKernel final : public graph::Kernel {
 public:
  TransformKernel(const graph::Grid& grid, const FftOptions& options, Shape window_operands,
                  std::vector<Shape> real_bins)
      : in_(grid.operands[0]),
        out_(grid.results[0]),
        fft_(in_.shape, options),
        window_operands_(std::move(window_operands)),
        real_bins_(std::move(real_bins)),
        axis_count_(options.axes.size()) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return fft_.bytes(in_.part(largest).count);
  }

  [[nodiscard]] Index work_bytes(const Region& largest) const override {
    return bytes(largest) - fft_.bytes({});
  }

  void reserve(const Queue& queue, const Region& largest) override {
    fft_.reserve(queue.space, in_.part(largest).count);
  }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    std::vector<const R*> windows(axis_count_);
    for (std::size_t i = 0; i < window_operands_.size(); ++i)
      windows[window_operands_[i]] = slab.operands[i + 1].as<R>().data;
    fft_(queue.space, planes_of(slab.operands[0], in_.type).as_const(), planes_of(slab.results[0], out_.type),
         windows);
    if (!real_bins_.empty())
      clear_imaginary_parts(queue.space, real_bins_, out_.part(slab.region), out_.type, slab.results[0].data);
  }

  [[nodiscard]] std::string describe() const override { return fft_.describe(); }

 private:
  static Planes<R> planes_of(const graph::Array& array, Type type) {
    return type.is_complex ? planes(array.as<Complex<R>>()) : planes(array.as<R>());
  }

  const graph::Binding& in_;
  const graph::Binding& out_;
  Fft<R> fft_;
  Shape window_operands_;
  std::vector<Shape> real_bins_;
  std::size_t axis_count_;
};

Shape result_shape(const std::string& name, const Shape& shape, const FftOptions& options) {
  try {
    for (const int axis : options.axes) {
      if (shape[axis] <= max_fft_length) continue;
      throw InputError("axis " + std::to_string(axis) +
                       " is past the limit of 2^27 points; take a slice of it");
    }
    return fft_result_shape(shape, options);
  } catch (const InputError& error) {
    throw InputError(name + " has the shape " + to_string(shape) + ": " + error.what());
  }
}

Type result_type(const FftOptions& options, Type input) {
  return options.transform == Transform::irfft || options.keep != Keep::all ? input.real() : input.complex();
}

std::string settings_of(const FftOptions& options, const Shape& lengths, const std::string& window) {
  const Shape choices{static_cast<Index>(options.norm), options.centered, options.shift,
                      static_cast<Index>(options.keep)};
  const bool rolls = !options.input_rolls.empty() || !options.output_rolls.empty();
  return to_string({options.axes.begin(), options.axes.end()}) + to_string(lengths) + to_string(choices) +
         window + (rolls ? to_string(options.input_rolls) + to_string(options.output_rolls) : "");
}

reference::AxisSum axis_sum(const FftOptions& options, std::size_t i, Index stored, Index n) {
  reference::AxisSum sum{.axis = options.axes[i], .length = n};
  sum.is_halved = options.transform == Transform::irfft && i + 1 == options.axes.size();
  if (options.centered) sum.input_origin = stored / 2;
  if (options.centered || options.shift) sum.output_origin = n / 2;
  if (!options.input_rolls.empty())
    sum.input_origin = (sum.input_origin - options.input_rolls[i] % n + n) % n;
  if (!options.output_rolls.empty())
    sum.output_origin = (sum.output_origin + options.output_rolls[i] % n + n) % n;
  const Index lowest = options.centered ? stored / 2 - n / 2 : 0;
  sum.first = std::max<Index>(lowest, 0);
  sum.end = std::min(stored, lowest + (sum.is_halved ? n / 2 + 1 : n));
  if (!options.windows.empty()) sum.window = options.windows[i];
  return sum;
}

reference::Deviation check_item(const reference::ItemArray& in, const reference::ItemArray& out,
                                const FftOptions& options, Type type) {
  const bool is_inverse = options.transform == Transform::ifft || options.transform == Transform::irfft;
  const Shape lengths = fft_lengths(in.shape, options);
  const auto points = static_cast<double>(element_count(lengths));
  reference::TransformSum sum{.is_inverse = is_inverse, .is_double = type.is_double};
  if (options.norm == (is_inverse ? Norm::backward : Norm::forward)) sum.scale = 1 / points;
  if (options.norm == Norm::ortho) sum.scale = 1 / std::sqrt(points);
  if (options.keep != Keep::all) sum.magnitude_power = options.keep == Keep::abs ? 1 : 2;
  for (std::size_t i = 0; i < lengths.size(); ++i)
    sum.axes.push_back(axis_sum(options, i, in.shape[options.axes[i]], lengths[i]));
  return reference::check_transform(in, out, sum);
}

class TransformNode : public graph::Node {
 public:
  [[nodiscard]] const FftOptions& options() const { return options_; }

  [[nodiscard]] std::optional<double> product_scale() const override {
    return options_.keep == Keep::power ? std::optional(1.0) : std::nullopt;
  }

 protected:
  TransformNode(const Value& x, const TransformSettings& settings)
      : options_(settings.options), window_(settings.window), type_(x.type) {}

  [[nodiscard]] std::string window_settings() const { return window_ ? window_->settings() : ""; }

  FftOptions options_;
  std::optional<Window> window_;
  Type type_;
};

class DenseTransform final : public TransformNode {
 public:
  DenseTransform(const Value& x, const TransformSettings& settings, Messages& messages)
      : TransformNode(x, settings),
        window_operands_(settings.window_operands),
        real_bins_(settings.real_bins) {
    options_.axes = choose_axes(x, settings, messages);
    const Items in{x.shape, options_.axes};
    const Items out{result_shape(x.name, x.shape, options_), options_.axes};
    for (const int axis : options_.axes) {
      if (window_) options_.lazy_windows.push_back(window_->weights(in.shape[axis], "the axis"));
    }
    grid_ = {.batch = in.batch(),
             .operands = {in.in_grid(in.batch(), type_)},
             .results = {out.in_grid(in.batch(), result_type(options_, type_))}};
    for (const Index number : window_operands_) {
      grid_.operands.push_back(graph::along_first_axes({in.shape[options_.axes[number]]}, 0, type_.real()));
    }
  }

  [[nodiscard]] std::string settings() const override {
    return settings_of(options_, fft_lengths(grid_.operands[0].shape, options_), window_settings()) +
           (window_operands_.empty() ? "" : to_string(window_operands_));
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (type_.is_double)
      return std::make_unique<TransformKernel<double>>(grid_, options_, window_operands_, real_bins_);
    return std::make_unique<TransformKernel<float>>(grid_, options_, window_operands_, real_bins_);
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    FftOptions options = options_;
    for (const LazyWindow& window : options_.lazy_windows) options.windows.push_back(all_weights(window));
    for (std::size_t i = 0; i < window_operands_.size(); ++i) {
      options.windows.resize(options.axes.size());
      const reference::ItemArray& window = item.inputs[i + 1];
      for (const c128 weight : window.values(whole(window.shape)))
        options.windows[window_operands_[i]].push_back(weight.re);
    }
    return check_item(item.inputs[0], item.results[0], options, type_);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    name_transformed_axes(options_, operands[0], results[0]);
  }

  [[nodiscard]] std::vector<graph::NodeStage> stages_within(Index memory) const override {
    const Shape item = grid_.smallest_tile();
    // A real result needs a complex one beside it until the last axis is done.
    const Index bytes = grid_.operands[0].bytes(item) +
                        grid_.results[0].bytes(item) * (grid_.results[0].type.is_complex ? 1 : 3);
    if (options_.axes.size() == 1 || bytes <= memory / 4 * 3) return {};
    std::vector<graph::NodeStage> stages;
    Messages messages;
    Value x{"the argument", grid_.operands[0].shape, type_};
    for (const auto& [settings, windows] :
         one_axis_at_a_time(x.shape, {options_, {}, window_, window_operands_})) {
      stages.push_back({std::make_shared<DenseTransform>(x, settings, messages), windows});
      x.shape = stages.back().node->grid().results[0].shape;
      x.type = stages.back().node->grid().results[0].type;
    }
    return stages;
  }

 private:
  Shape window_operands_;
  std::vector<Shape> real_bins_;
};

class RaggedTransform final : public TransformNode {
 public:
  RaggedTransform(const Value& x, const TransformSettings& settings, Messages& messages)
      : TransformNode(x, settings) {
    if (options_.transform == Transform::irfft) {
      throw InputError("irfft takes no ragged input, since each item would need a length");
    }
    if (x.shape.size() != 1) throw InputError(x.description() + ", but ragged signals are [rows]");
    options_.axes = choose_axes(x, settings, messages);
    if (settings.axes == Shape{0}) {
      messages.warn(x.name + " is ragged, so " + messages.spell("axes", "0") +
                    " transforms each item; the axis of items is not transformed");
    }
    if (window_ && window_->length()) {
      throw InputError(messages.option("window") + ": ragged items take a window by name, such as hann");
    }
    const Shape longest = result_shape("the longest item of " + x.name,
                                       {std::max<Index>(most_rows(*x.offsets, 1), 1)}, options_);
    const auto bins = [&](Index rows) {
      return rows > 0 && options_.transform == Transform::rfft ? rows / 2 + 1 : rows;
    };
    const Type out = result_type(options_, type_);
    grid_.batch = {std::ssize(*x.offsets) - 1};
    grid_.operands = {ragged_binding(x.shape, x.offsets, type_)};
    grid_.results = {options_.lengths.empty() ? ragged_result(*x.offsets, bins, out)
                                              : result_items(grid_.batch, longest).in_grid(grid_.batch, out)};
  }

  [[nodiscard]] std::string settings() const override {
    return settings_of(options_, options_.lengths, window_settings());
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    RaggedFftOptions options{options_, type_.is_complex};
    if (window_) options.window = [this](Index length) { return weights(length); };
    return ragged_kernel(type_.is_double ? ragged_fft<double>(options) : ragged_fft<float>(options), grid_);
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const reference::ItemArray& out = item.results[0];
    if (out.shape.back() == 0) return {};
    FftOptions options = options_;
    if (window_) options.windows = {weights(item.inputs[0].shape[0])};
    return check_item(reference::as_matrix(item.inputs[0], {0}),
                      reference::as_matrix(out, {static_cast<int>(out.shape.size()) - 1}), options, type_);
  }

 private:
  [[nodiscard]] std::vector<double> weights(Index length) const {
    return all_weights(window_->weights(length, "an item"));
  }
};

}  // namespace

NodePointer make_transform(const Value& x, const TransformSettings& settings, Messages& messages) {
  if (settings.options.transform == Transform::rfft && x.type.is_complex) {
    throw InputError(x.name + " is complex, and rfft takes real input; use fft");
  }
  if (x.offsets) return std::make_unique<RaggedTransform>(x, settings, messages);
  return std::make_unique<DenseTransform>(x, settings, messages);
}

const FftOptions* transform_options_of(const graph::Node& node) {
  const auto* const transform = dynamic_cast<const DenseTransform*>(&node);
  return transform != nullptr ? &transform->options() : nullptr;
}

}  // namespace crunch::ops
