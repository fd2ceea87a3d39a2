#include <algorithm>

#include "crunch/arrays/chain.hpp"
#include "engine/ops/arrays/elementwise.hpp"
#include "engine/ops/arrays/shapes.hpp"
#include "engine/ops/fusing/fusing.hpp"
#include "engine/ops/signals/circular.hpp"
#include "engine/ops/signals/transform.hpp"

namespace crunch::ops {
namespace {

using graph::ValueId;

/// A factor of a product, without the conjugation in front of it.
struct Factor {
  ValueId value;
  bool is_conjugated;
};

/// What stands in the place of an inverse transform.
struct FoundFilter {
  ValueId x;
  ValueId h;
  CircularOptions options;
};

bool is_zero(const Shape& rolls) { return std::ranges::count(rolls, 0) == std::ssize(rolls); }

class FilterFinder {
 public:
  explicit FilterFinder(const graph::Graph& graph) : graph_(graph), uses_(graph.value_count()) {
    for (const graph::Output& output : graph.outputs()) ++uses_[output.value];
    for (const graph::Call& call : graph.calls()) {
      for (const ValueId operand : call.operands) ++uses_[operand];
    }
  }

  [[nodiscard]] std::optional<FoundFilter> ending_with(const graph::Call& inverse) const {
    const FftOptions* const back = along_lines(&inverse);
    if (back == nullptr || (back->transform != Transform::ifft && back->transform != Transform::irfft))
      return std::nullopt;
    const graph::Call* const product = sole_maker(inverse.operands[0]);
    if (!applies(product, Function::multiply) || product->operands.size() != 2) return std::nullopt;
    for (const int side : {0, 1}) {
      const Factor spectrum = factor(product->operands[side], sole_maker(product->operands[side]));
      const Factor response = factor(product->operands[1 - side], maker(product->operands[1 - side]));
      const graph::Call* const forward = sole_maker(spectrum.value);
      const FftOptions* const there = along_lines(forward);
      const bool is_real = back->transform == Transform::irfft;
      if (there == nullptr || there->transform != (is_real ? Transform::rfft : Transform::fft) ||
          there->keep != Keep::all || !is_zero(there->output_rolls))
        continue;
      const CircularOptions options{.length = fft_lengths(shape_of(forward->operands[0]), *there)[0],
                                    .is_real = is_real,
                                    .forward_norm = there->norm,
                                    .inverse_norm = back->norm,
                                    .conjugates_spectrum = spectrum.is_conjugated,
                                    .conjugates_response = response.is_conjugated,
                                    .response_first = side == 1};
      // A spectrum that is broadcast, as in a bank of filters, would be computed again for each response.
      const Shape& bins = shape_of(inverse.operands[0]);
      const Shape& h = shape_of(response.value);
      if (shape_of(spectrum.value) == bins && element_count(bins) > 0 && !h.empty() &&
          h.back() == bins.back() && shape_of(inverse.results[0]).back() == options.length &&
          is_worth_fusing(options))
        return FoundFilter{forward->operands[0], response.value, options};
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] const Shape& shape_of(ValueId value) const { return graph_.value(value).shape; }

  [[nodiscard]] const graph::Call* maker(ValueId value) const {
    const auto call = graph_.origin(value);
    return call ? &graph_.calls()[*call] : nullptr;
  }

  /// Null if anything else needs the value too.
  [[nodiscard]] const graph::Call* sole_maker(ValueId value) const {
    return uses_[value] == 1 ? maker(value) : nullptr;
  }

  static bool applies(const graph::Call* call, Function function) {
    const Chain* const step = call != nullptr ? chain_of(*call->node) : nullptr;
    if (step == nullptr) return false;
    const Chain::Step& last = step->steps().back();
    return last.kind == Chain::Kind::function && last.function == function && last.type.is_complex;
  }

  static Factor factor(ValueId value, const graph::Call* maker) {
    return applies(maker, Function::conj) ? Factor{maker->operands[0], true} : Factor{value, false};
  }

  /// Null unless the call is a transform along the last axis alone, which takes its lines as they are.
  [[nodiscard]] const FftOptions* along_lines(const graph::Call* call) const {
    const FftOptions* const options = call != nullptr ? transform_options_of(*call->node) : nullptr;
    const bool is_plain = options != nullptr && call->operands.size() == 1 && options->axes.size() == 1 &&
                          options->axes[0] + 1 == std::ssize(shape_of(call->operands[0])) &&
                          !options->centered && !options->shift && options->lazy_windows.empty() &&
                          is_zero(options->input_rolls);
    return is_plain ? options : nullptr;
  }

  const graph::Graph& graph_;
  std::vector<int> uses_;
};

/// The filter, and as calls of their own the roll and the magnitude that were options of the `inverse`.
std::vector<NodePointer> nodes_for(const graph::Graph& graph, const graph::Call& inverse,
                                   const FoundFilter& found) {
  const FftOptions& options = *transform_options_of(*inverse.node);
  Value x = graph.value(found.x);
  x.type.is_double = graph.value(inverse.results[0]).type.is_double;
  std::vector<NodePointer> nodes;
  nodes.push_back(make_circular_filter(x, graph.value(found.h), found.options));
  const graph::Binding& lines = nodes[0]->grid().results[0];
  const Value filtered{inverse.name, lines.shape, lines.type};
  if (!is_zero(options.output_rolls)) {
    Shape shifts(lines.shape.size());
    shifts.back() =
        (options.output_rolls[0] % found.options.length + found.options.length) % found.options.length;
    nodes.push_back(make_roll(filtered, shifts));
  }
  if (options.keep != Keep::all) {
    nodes.push_back(make_elementwise(options.keep == Keep::abs ? Function::abs : Function::abs_squared,
                                     {filtered}, filtered.type));
  }
  return nodes;
}

}  // namespace

graph::Graph with_circular_filters(graph::Graph graph) {
  const FilterFinder finder(graph);
  if (std::ranges::none_of(graph.calls(),
                           [&](const graph::Call& call) { return finder.ending_with(call).has_value(); }))
    return graph;
  graph::Graph fused;
  std::vector<ValueId> renamed(graph.value_count());
  for (const ValueId input : graph.inputs()) renamed[input] = fused.add_input(graph.value(input));
  for (graph::Call call : graph.calls()) {
    std::vector<NodePointer> nodes;
    if (const std::optional<FoundFilter> found = finder.ending_with(call)) {
      nodes = nodes_for(graph, call, *found);
      call.operands = {found->x, found->h};
    }
    for (ValueId& operand : call.operands) operand = renamed[operand];
    for (NodePointer& node : nodes) {
      call.node = std::move(node);
      if (&node != &nodes.back()) call.operands = fused.add_call(call.node, call.operands, call.name);
    }
    const std::vector<ValueId> results = fused.copy_call(graph, call, call.operands);
    for (std::size_t i = 0; i < results.size(); ++i) renamed[call.results[i]] = results[i];
  }
  for (graph::Output output : graph.outputs()) {
    output.value = renamed[output.value];
    fused.add_output(std::move(output));
  }
  return fused.pruned();
}

}  // namespace crunch::ops
