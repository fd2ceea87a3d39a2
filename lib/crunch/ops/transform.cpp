#include "crunch/ops/transform.hpp"

#include <algorithm>
#include <numeric>

#include "crunch/check/direct_transform.hpp"
#include "crunch/fft/fft.hpp"
#include "crunch/ops/operands.hpp"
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

class TransformOperation final : public stream::Operation {
 public:
  TransformOperation(const TransformRequest& request, stream::Inputs& inputs)
      : options_(request.options), window_(request.window.value_or("")) {
    const stream::Input input = inputs.open(request.input);
    if (options_.transform == Transform::rfft && input.is_complex()) {
      throw InputError(input.name() + " is complex, and rfft takes real input; use fft");
    }
    options_.axes = choose_axes(request, input);
    const Items in{input.shape(), options_.axes};
    const Items out{result_shape(input), options_.axes};
    for (const int axis : request.window ? options_.axes : std::vector<int>{}) {
      options_.windows.push_back(make_window(window_, in.shape[axis], inputs));
    }
    // A window's file is among the inputs, under a name that doesn't depend on its spelling.
    if (inputs.names().size() > input.sources.size()) window_ = "dataset";

    const Type type = inputs.working_type();
    const bool is_real = options_.transform == Transform::irfft || options_.keep != Keep::all;
    layout_ = {.batch = in.batch(),
               .inputs = {in.in_grid(in.batch(), type)},
               .results = {out.in_grid(in.batch(), is_real ? type.real() : type.complex())}};
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }

  [[nodiscard]] std::string settings() const override {
    const Shape choices{static_cast<Index>(options_.norm), options_.centered, options_.shift,
                        static_cast<Index>(options_.keep)};
    return to_string({options_.axes.begin(), options_.axes.end()}) + to_string(lengths()) +
           to_string(choices) + window_;
  }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    if (layout_.inputs[0].type.is_double) return std::make_unique<TransformKernel<double>>(layout_, options_);
    return std::make_unique<TransformKernel<float>>(layout_, options_);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    const bool is_inverse = options_.transform == Transform::ifft || options_.transform == Transform::irfft;
    const auto points = static_cast<double>(element_count(lengths()));
    check::TransformSum sum{.is_inverse = is_inverse, .is_double = layout_.inputs[0].type.is_double};
    if (options_.norm == (is_inverse ? Norm::backward : Norm::forward)) sum.scale = 1 / points;
    if (options_.norm == Norm::ortho) sum.scale = 1 / std::sqrt(points);
    if (options_.keep != Keep::all) sum.magnitude_power = options_.keep == Keep::abs ? 1 : 2;
    for (std::size_t i = 0; i < options_.axes.size(); ++i) sum.axes.push_back(axis_sum(i));
    return check::check_transform(item.inputs[0], item.results[0], sum);
  }

 private:
  [[nodiscard]] Shape lengths() const { return fft_lengths(layout_.inputs[0].shape, options_); }

  [[nodiscard]] Shape result_shape(const stream::Input& input) const {
    try {
      for (const int axis : options_.axes) {
        if (input.shape()[axis] <= max_fft_length) continue;
        throw InputError("axis " + std::to_string(axis) +
                         " is past the limit of 2^27 points; take a slice of it");
      }
      return fft_result_shape(input.shape(), options_);
    } catch (const InputError& error) {
      throw InputError(input.name() + " has the shape " + to_string(input.shape()) + ": " + error.what());
    }
  }

  [[nodiscard]] check::AxisSum axis_sum(std::size_t i) const {
    const Index stored = layout_.inputs[0].shape[options_.axes[i]];
    const Index n = lengths()[i];
    check::AxisSum sum{.axis = options_.axes[i], .length = n};
    sum.is_halved = options_.transform == Transform::irfft && i + 1 == options_.axes.size();
    if (options_.centered) sum.input_origin = stored / 2;
    if (options_.centered || options_.shift) sum.output_origin = n / 2;
    const Index lowest = options_.centered ? stored / 2 - n / 2 : 0;
    sum.first = std::max<Index>(lowest, 0);
    sum.end = std::min(stored, lowest + (sum.is_halved ? n / 2 + 1 : n));
    if (!options_.windows.empty()) sum.window = options_.windows[i];
    return sum;
  }

  FftOptions options_;
  std::string window_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_transform(const TransformRequest& request, stream::Inputs& inputs) {
  return std::make_unique<TransformOperation>(request, inputs);
}

}  // namespace crunch::ops
