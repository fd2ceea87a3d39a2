#include "crunch/ops/transform.hpp"

#include <algorithm>
#include <numeric>

#include "crunch/check/direct_transform.hpp"
#include "crunch/fft/fft.hpp"
#include "crunch/ops/operands.hpp"
#include "crunch/ops/ragged.hpp"
#include "crunch/ops/window.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

std::vector<int> choose_axes(const TransformRequest& request, const stream::Input& input) {
  const Shape& shape = input.shape();
  const Shape& lengths = request.options.lengths;
  Shape axes = request.axes;
  if (axes.empty()) {
    axes.resize(std::max<std::size_t>(lengths.size(), 1));
    std::iota(axes.begin(), axes.end(), -std::ssize(axes));
    const auto longest = std::ranges::max_element(shape);
    if (axes.size() == 1 && !shape.empty() && shape.back() == 1 && *longest > 1) {
      throw InputError(input.name() + " has the shape " + to_string(shape) +
                       ", a column vector; to transform along it, add --axes " +
                       std::to_string(longest - shape.begin()));
    }
  }
  if (!lengths.empty() && lengths.size() != axes.size()) {
    throw InputError("--length must list as many values as --axes");
  }
  return resolve_axes(axes, input);
}

template <class R>
class TransformKernel final : public stream::Kernel {
 public:
  TransformKernel(const stream::Layout& layout, const FftOptions& options)
      : in_(layout.inputs[0]), out_(layout.results[0]), fft_(in_.shape, options) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return fft_.bytes(in_.part(largest).count);
  }

  void reserve(const stream::Queue& queue, const Region& largest) override {
    fft_.reserve(queue.space, in_.part(largest).count);
  }

  void run(const stream::Queue& queue, const stream::Slab& slab) const override {
    fft_(queue.space, planes_of(slab.inputs[0], in_.type).as_const(), planes_of(slab.results[0], out_.type));
  }

  [[nodiscard]] std::string describe() const override { return fft_.describe(); }

 private:
  static Planes<R> planes_of(const stream::Array& array, Type type) {
    return type.is_complex ? planes(array.as<Complex<R>>()) : planes(array.as<R>());
  }

  const stream::Operand& in_;
  const stream::Operand& out_;
  Fft<R> fft_;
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
  return to_string({options.axes.begin(), options.axes.end()}) + to_string(lengths) + to_string(choices) +
         window;
}

check::AxisSum axis_sum(const FftOptions& options, std::size_t i, Index stored, Index n) {
  check::AxisSum sum{.axis = options.axes[i], .length = n};
  sum.is_halved = options.transform == Transform::irfft && i + 1 == options.axes.size();
  if (options.centered) sum.input_origin = stored / 2;
  if (options.centered || options.shift) sum.output_origin = n / 2;
  const Index lowest = options.centered ? stored / 2 - n / 2 : 0;
  sum.first = std::max<Index>(lowest, 0);
  sum.end = std::min(stored, lowest + (sum.is_halved ? n / 2 + 1 : n));
  if (!options.windows.empty()) sum.window = options.windows[i];
  return sum;
}

check::Deviation check_item(const check::ItemArray& in, const check::ItemArray& out,
                            const FftOptions& options, Type type) {
  const bool is_inverse = options.transform == Transform::ifft || options.transform == Transform::irfft;
  const Shape lengths = fft_lengths(in.shape, options);
  const auto points = static_cast<double>(element_count(lengths));
  check::TransformSum sum{.is_inverse = is_inverse, .is_double = type.is_double};
  if (options.norm == (is_inverse ? Norm::backward : Norm::forward)) sum.scale = 1 / points;
  if (options.norm == Norm::ortho) sum.scale = 1 / std::sqrt(points);
  if (options.keep != Keep::all) sum.magnitude_power = options.keep == Keep::abs ? 1 : 2;
  for (std::size_t i = 0; i < lengths.size(); ++i)
    sum.axes.push_back(axis_sum(options, i, in.shape[options.axes[i]], lengths[i]));
  return check::check_transform(in, out, sum);
}

class DenseTransform final : public stream::Operation {
 public:
  DenseTransform(const TransformRequest& request, const stream::Input& input, stream::Inputs& inputs)
      : options_(request.options) {
    options_.axes = choose_axes(request, input);
    const Items in{input.shape(), options_.axes};
    const Items out{result_shape(input.name(), input.shape(), options_), options_.axes};
    if (request.window) {
      const Window window(*request.window, inputs);
      for (const int axis : options_.axes)
        options_.windows.push_back(window.values(in.shape[axis], "the axis"));
      window_ = window.settings();
    }
    const Type type = inputs.working_type();
    layout_ = {.batch = in.batch(),
               .inputs = {in.in_grid(in.batch(), type)},
               .results = {out.in_grid(in.batch(), result_type(options_, type))}};
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }

  [[nodiscard]] std::string settings() const override {
    return settings_of(options_, fft_lengths(layout_.inputs[0].shape, options_), window_);
  }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    if (layout_.inputs[0].type.is_double) return std::make_unique<TransformKernel<double>>(layout_, options_);
    return std::make_unique<TransformKernel<float>>(layout_, options_);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    return check_item(item.inputs[0], item.results[0], options_, layout_.inputs[0].type);
  }

 private:
  FftOptions options_;
  std::string window_;
  stream::Layout layout_;
};

class RaggedTransform final : public stream::Operation {
 public:
  RaggedTransform(const TransformRequest& request, const stream::Input& input, Type type)
      : options_{request.options, type.is_complex}, window_(request.window.value_or("")) {
    FftOptions& fft = options_.fft;
    if (fft.transform == Transform::irfft)
      throw InputError("irfft takes no ragged input, since each item would need a length");
    if (input.shape().size() != 1)
      throw InputError(input.name() + " has the shape " + to_string(input.shape()) +
                       ", but ragged signals are [rows]");
    fft.axes = choose_axes(request, input);
    if (request.window) options_.window = named_window(window_);
    const Shape longest = result_shape("the longest item of " + input.name(),
                                       {std::max<Index>(most_rows(*input.offsets, 1), 1)}, fft);
    const auto bins = [&](Index rows) {
      return rows > 0 && fft.transform == Transform::rfft ? rows / 2 + 1 : rows;
    };
    layout_.batch = {std::ssize(*input.offsets) - 1};
    layout_.inputs = {ragged_operand(input.shape(), input.offsets, type)};
    layout_.results = {
        fft.lengths.empty()
            ? ragged_result(*input.offsets, bins, result_type(fft, type))
            : result_items(layout_.batch, longest).in_grid(layout_.batch, result_type(fft, type))};
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }
  [[nodiscard]] std::string settings() const override {
    return settings_of(options_.fft, options_.fft.lengths, window_);
  }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    return ragged_kernel(
        layout_.inputs[0].type.is_double ? ragged_fft<double>(options_) : ragged_fft<float>(options_),
        layout_);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    const check::ItemArray& out = item.results[0];
    if (out.shape.back() == 0) return {};
    FftOptions options = options_.fft;
    if (options_.window) options.windows = {options_.window(item.inputs[0].shape[0])};
    return check_item(check::as_matrix(item.inputs[0], {0}),
                      check::as_matrix(out, {static_cast<int>(out.shape.size()) - 1}), options,
                      layout_.inputs[0].type);
  }

 private:
  RaggedFftOptions options_;
  std::string window_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_transform(const TransformRequest& request, stream::Inputs& inputs) {
  const stream::Input input = inputs.open(request.input);
  if (request.options.transform == Transform::rfft && input.is_complex()) {
    throw InputError(input.name() + " is complex, and rfft takes real input; use fft");
  }
  if (input.offsets) return std::make_unique<RaggedTransform>(request, input, inputs.working_type());
  return std::make_unique<DenseTransform>(request, input, inputs);
}

}  // namespace crunch::ops
