#include "engine/ops/arrays/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "crunch/arrays/elementwise.hpp"
#include "engine/graph/queue.hpp"
#include "engine/references/elementwise.hpp"

namespace crunch::ops {
namespace {

/// A function, or without one a conversion. Each element of its result is an item.
class ElementwiseNode final : public graph::Node {
 public:
  ElementwiseNode(std::optional<Function> function, const std::vector<Argument>& arguments, Type in, Type out)
      : function_(function), in_(in), out_(out) {
    for (const Argument& argument : arguments) {
      if (const auto* const value = std::get_if<Value>(&argument)) {
        operands_.push_back({require_dense(*value).shape, {}, value->name});
        constants_.emplace_back();
      } else {
        constants_.emplace_back(reference::rounded_to(in, std::get<c128>(argument)));
      }
    }
    if (operands_.empty()) throw std::invalid_argument("an elementwise node needs an array");
    grid_.batch = broadcast_batches(operands_);
    for (const Items& operand : operands_) grid_.operands.push_back(operand.in_grid(grid_.batch, in));
    grid_.results = {graph::along_first_axes(grid_.batch, grid_.batch.size(), out)};
  }

  [[nodiscard]] bool is_light() const override { return true; }

  [[nodiscard]] std::optional<graph::Growth> growth() const override {
    using enum Function;
    if (!function_) {
      const bool narrows = in_.is_double && !out_.is_double && in_.is_complex == out_.is_complex;
      return narrows ? std::optional(graph::Growth{}) : std::nullopt;
    }
    const auto size_of = [](c128 number) { return std::max(std::abs(number.re), std::abs(number.im)); };
    // A constant of zero or infinity gives zeros or infinities by right.
    const auto is_ordinary = [&](const std::optional<c128>& constant) {
      return !constant ||
             (size_of(*constant) > 0 && std::isfinite(constant->re) && std::isfinite(constant->im));
    };
    constexpr std::array growing{multiply, divide, square, abs_squared, power, exp};
    if (std::ranges::count(growing, *function_) == 0 || !std::ranges::all_of(constants_, is_ordinary))
      return std::nullopt;
    if (function_ == exp) return graph::Growth{true, std::numbers::e};
    if (function_ != power || constants_.back()) return graph::Growth{};
    return graph::Growth{true, size_of(constants_.front().value_or(c128{}))};
  }

  [[nodiscard]] std::string settings() const override {
    std::string text = name() + " " + std::string(in_.name()) + " " + std::string(out_.name());
    for (const std::optional<c128>& constant : constants_) {
      text += constant ? " " + exact_text(constant->re) + "," + exact_text(constant->im) : " array";
    }
    return text;
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const auto element = [](const graph::ItemArray& array) { return array.values(whole(array.shape)).at(0); };
    graph::Values arguments;
    auto input = item.inputs.begin();
    for (const std::optional<c128>& constant : constants_) {
      arguments.push_back(constant ? *constant : reference::rounded_to(in_, element(*input++)));
    }
    const c128 actual = element(item.results[0]);
    return function_ ? reference::check_function(*function_, in_, arguments, actual)
                     : reference::check_conversion(out_, arguments[0], actual);
  }

 private:
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const ElementwiseNode& node) : node_(node) {}

    void run(const Queue& queue, const graph::Slab& slab) const override { node_.launch(queue.space, slab); }
    [[nodiscard]] std::string describe() const override { return "elementwise " + node_.name(); }

   private:
    const ElementwiseNode& node_;
  };

  [[nodiscard]] std::string name() const {
    return function_ ? std::string(name_of(*function_)) : "conversion";
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    std::vector<ArrayOrConstant> arguments;
    std::size_t next = 0;
    for (const std::optional<c128>& constant : constants_) {
      if (constant) {
        arguments.emplace_back(*constant);
      } else {
        const Strided<void> view = operands_[next].view<void>(slab.operands[next], slab.region);
        arguments.emplace_back(AnyArray{view.data, in_, view.shape, view.strides});
        ++next;
      }
    }
    const graph::Array& result = slab.results[0];
    const AnyArray to{result.data, out_, result.shape, dense_strides(result.shape)};
    function_ ? apply_function(space, *function_, in_, arguments, to)
              : convert_array(space, arguments[0], to);
  }

  std::optional<Function> function_;
  Type in_;
  Type out_;
  /// For each argument. Those that have none are the operands.
  std::vector<std::optional<c128>> constants_;
  std::vector<Items> operands_;
};

}  // namespace

NodePointer make_elementwise(Function function, const std::vector<Argument>& arguments, Type type) {
  const std::string name(name_of(function));
  if (std::ssize(arguments) != arity_of(function)) throw std::invalid_argument(name + " has other arguments");
  if (type.is_complex && !takes_complex(function)) throw InputError(name + " takes no complex numbers");
  return std::make_unique<ElementwiseNode>(function, arguments, type, result_type(function, type));
}

NodePointer make_convert(const Value& value, Type to) {
  return std::make_unique<ElementwiseNode>(std::nullopt, std::vector<Argument>{value}, value.type, to);
}

}  // namespace crunch::ops
