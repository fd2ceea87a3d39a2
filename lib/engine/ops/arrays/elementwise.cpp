#include "engine/ops/arrays/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "crunch/arrays/elementwise.hpp"
#include "engine/ops/arrays/moving_node.hpp"
#include "engine/ops/arrays/shapes.hpp"
#include "engine/references/elementwise.hpp"

namespace crunch::ops {
namespace {

/// One function or conversion, which is the last step of its chain. Each element of its result is an item.
class ElementwiseNode final : public graph::Node {
 public:
  /// The `values` are the operands of the chain.
  ElementwiseNode(Chain chain, const std::vector<Value>& values) : chain_(std::move(chain)) {
    if (values.empty()) throw std::invalid_argument("an elementwise node needs an array");
    for (const Value& value : values) operands_.push_back({require_dense(value).shape, {}, value.name});
    grid_.batch = broadcast_batches(operands_);
    for (const Chain::Step& step : chain_.steps()) {
      if (step.kind == Chain::Kind::operand)
        grid_.operands.push_back(operands_[grid_.operands.size()].in_grid(grid_.batch, step.type));
    }
    grid_.results = {graph::along_first_axes(grid_.batch, grid_.batch.size(), chain_.result_type())};
  }

  [[nodiscard]] const Chain& chain() const { return chain_; }

  [[nodiscard]] bool is_light() const override { return true; }

  [[nodiscard]] std::optional<graph::Growth> growth() const override {
    using enum Function;
    if (last().kind != Chain::Kind::function) {
      const Type from = grid_.operands[0].type;
      const bool narrows = from.is_double && last().type == Type{false, from.is_complex};
      return narrows ? std::optional(graph::Growth{}) : std::nullopt;
    }
    const Function function = last().function;
    const std::vector<std::optional<c128>> given = constants();
    const auto size_of = [](c128 number) { return std::max(std::abs(number.re), std::abs(number.im)); };
    // A constant of zero or infinity gives zeros or infinities by right.
    const auto is_ordinary = [&](const std::optional<c128>& constant) {
      return !constant || (size_of(*constant) > 0 && graph::Deviation::is_finite(*constant));
    };
    constexpr std::array growing{multiply, divide, square, abs_squared, power, exp, exp2};
    if (std::ranges::count(growing, function) == 0 || !std::ranges::all_of(given, is_ordinary))
      return std::nullopt;
    if (function == exp || function == exp2)
      return graph::Growth{true, function == exp ? std::numbers::e : 2};
    if (function != power || given.back()) return graph::Growth{};
    return graph::Growth{true, size_of(given.front().value_or(c128{}))};
  }

  [[nodiscard]] std::string settings() const override {
    std::string text = name();
    for (const Chain::Step& step : chain_.steps()) text += " " + std::string(step.type.name());
    for (const std::optional<c128>& constant : constants()) {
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
    for (const std::optional<c128>& constant : constants())
      arguments.push_back(constant ? *constant : element(*input++));
    return reference::check_step(chain_, last(), arguments, element(item.results[0]));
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

  [[nodiscard]] const Chain::Step& last() const { return chain_.steps().back(); }

  /// For each argument. Those that have none are the operands.
  [[nodiscard]] std::vector<std::optional<c128>> constants() const {
    std::vector<std::optional<c128>> all;
    for (const int argument : last().arguments) {
      const Chain::Step& step = chain_.steps()[argument];
      all.push_back(step.kind == Chain::Kind::constant ? std::optional(reference::value_of_constant(step))
                                                       : std::nullopt);
    }
    return all;
  }

  [[nodiscard]] std::string name() const {
    return last().kind == Chain::Kind::function ? std::string(name_of(last().function)) : "conversion";
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    std::vector<AnyArray> operands;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const Strided<void> view = operands_[i].view<void>(slab.operands[i], slab.region);
      operands.push_back({view.data, grid_.operands[i].type, view.shape, view.strides});
    }
    apply_chain(space, chain_, operands, any_array(slab.results[0], chain_.result_type()));
  }

  Chain chain_;
  std::vector<Items> operands_;
};

}  // namespace

Literal literal_of(Type type, c128 value) {
  if (type.is_floating()) return value;
  const Integer integer = graph::integer_in(value);
  return type.is_unsigned() ? Literal(static_cast<std::uint64_t>(integer))
                            : Literal(static_cast<Index>(integer));
}

NodePointer make_elementwise(Function function, const std::vector<Argument>& arguments, Type type) {
  Chain chain;
  std::vector<Value> values;
  std::vector<int> steps;
  for (const Argument& argument : arguments) {
    if (const auto* const value = std::get_if<Value>(&argument)) {
      values.push_back(*value);
      steps.push_back(chain.operand(value->type.is_floating() ? type : value->type));
    } else {
      steps.push_back(chain.constant(literal_of(type, std::get<c128>(argument)), type));
    }
  }
  chain.apply(function, steps);
  return std::make_unique<ElementwiseNode>(std::move(chain), values);
}

NodePointer make_convert(const Value& value, Type to) {
  if (value.type == to) return make_view(value, View::of_all(value.shape));
  Chain chain;
  chain.convert(chain.operand(value.type), to);
  return std::make_unique<ElementwiseNode>(std::move(chain), std::vector{value});
}

const Chain* chain_of(const graph::Node& node) {
  const auto* const elementwise = dynamic_cast<const ElementwiseNode*>(&node);
  return elementwise != nullptr ? &elementwise->chain() : nullptr;
}

}  // namespace crunch::ops
