#include "engine/language/transform_fusion.hpp"

#include <algorithm>
#include <set>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"

namespace crunch::language {
namespace {

/// What was noted of `array`, unless that is only a view of the value.
template <class Note>
const Note* note_of(const std::map<graph::ValueId, Note>& notes, const Array& array) {
  const auto found = notes.find(array.base);
  return found != notes.end() && array.builder->is_whole(array) ? &found->second : nullptr;
}

/// Adds `shifts`, one for each axis of an array, to `rolls`, one for each axis of a transform. Nothing if an
/// axis moves that the transform can't roll. A real transform takes the values of its halved axis in pairs.
std::optional<Shape> with_shifts(Shape rolls, Shape shifts, const ops::TransformSettings& settings) {
  const Transform transform = settings.options.transform;
  const bool is_real = transform == Transform::rfft || transform == Transform::irfft;
  rolls.resize(settings.axes.size());
  for (std::size_t i = 0; i + (is_real ? 1 : 0) < rolls.size(); ++i) {
    rolls[i] += std::exchange(shifts[axis_within(settings.axes[i], std::ssize(shifts))], 0);
  }
  return shifts == Shape(shifts.size()) ? std::optional(rolls) : std::nullopt;
}

/// The one axis of `array` along which `window` varies, as they broadcast.
std::optional<int> tapered_axis(const Array& array, const Array& window) {
  if (window.is_complex() || window.size() < 2 || window.rank() > array.rank()) return std::nullopt;
  const auto longest = std::ranges::max_element(window.shape());
  const auto axis = static_cast<int>(array.rank() - (window.shape().end() - longest));
  return *longest == window.size() && *longest == array.shape()[axis] ? std::optional(axis) : std::nullopt;
}

}  // namespace

void Fusion::note_roll(const Array& result, const Array& operand, const Shape& shifts) {
  rolls_.emplace(result.base, Roll{operand, shifts});
  const Recipe* const before = note_of(recipes_, operand);
  if (before == nullptr) return;
  if (const auto rolls = with_shifts(before->settings.options.output_rolls, shifts, before->settings)) {
    Recipe recipe{before->settings, before->operands, before->plain, operand.base};
    recipe.settings.options.output_rolls = *rolls;
    recipes_.emplace(result.base, recipe);
  }
}

void Fusion::note_product(const Array& result, const Array& a, const Array& b) {
  for (const auto& [operand, window] : {std::pair{a, b}, {b, a}}) {
    if (!operand.type.is_floating() || operand.type != result.type) continue;
    if (const auto axis = tapered_axis(operand, window))
      tapers_.emplace(result.base, Taper{operand, window, *axis});
  }
}

void Fusion::note_magnitude(const Array& result, const Array& operand, Keep keep) {
  const Recipe* const before = note_of(recipes_, operand);
  if (before == nullptr || !operand.is_complex()) return;
  Recipe recipe{before->settings, before->operands, before->plain, operand.base};
  recipe.settings.options.keep = keep;
  recipes_.emplace(result.base, recipe);
}

bool Fusion::fold_roll(Array& a, ops::TransformSettings& settings) const {
  const Roll* const roll = note_of(rolls_, a);
  if (roll == nullptr || !roll->operand.type.is_floating()) return false;
  const auto rolls = with_shifts(settings.options.input_rolls, roll->shifts, settings);
  if (!rolls) return false;
  // The transform rolls after it has padded or cropped.
  const Shape& lengths = settings.options.lengths;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if ((*rolls)[i] != 0 && lengths[i] != a.extent(settings.axes[i])) return false;
  }
  settings.options.input_rolls = *rolls;
  a = roll->operand;
  return true;
}

bool Fusion::fold_taper(Array& a, ops::TransformSettings& settings,
                        std::vector<graph::ValueId>& windows) const {
  const Taper* const taper = note_of(tapers_, a);
  if (taper == nullptr) return false;
  const auto is_tapered = [&](Index axis) { return axis_within(axis, a.rank()) == taper->axis; };
  const Index number = std::ranges::find_if(settings.axes, is_tapered) - settings.axes.begin();
  if (number == std::ssize(settings.axes) || std::ranges::count(settings.window_operands, number) > 0)
    return false;
  settings.window_operands.push_back(number);
  windows.push_back(a.builder->computed(converted(reshaped(taper->window, {-1}), a.type.real())));
  a = taper->operand;
  return true;
}

Array Fusion::transform(const std::string& name, const Array& a, ops::TransformSettings settings) {
  Builder& builder = *a.builder;
  ops::NodePointer plain = ops::make_transform(builder.value_of(a), settings, builder.messages);
  // A transform tapers first, so going back from it, the rolls come first.
  Array source = a;
  std::vector<graph::ValueId> operands;
  for (bool has_folded = true; has_folded;) has_folded = fold_roll(source, settings);
  for (bool has_folded = true; has_folded;) has_folded = fold_taper(source, settings, operands);
  operands.insert(operands.begin(), builder.computed(source));
  const Array result = builder.call(name, std::move(plain), {a})[0];
  recipes_.emplace(result.base, Recipe{settings, operands, result.base, result.base});
  return result;
}

const Fusion::Recipe* Fusion::recipe_for(const graph::Graph& graph, graph::ValueId value,
                                         const graph::IsKnown& is_known) const {
  const auto found = recipes_.find(value);
  if (found == recipes_.end()) return nullptr;
  const Recipe& recipe = found->second;
  while (value != recipe.plain) {
    value = recipes_.at(value).parent;
    if (is_known(value)) return nullptr;
  }
  const graph::ValueId operand = graph.calls()[graph.origin(value).value()].operands[0];
  return operand != recipe.operands[0] && is_known(operand) ? nullptr : &recipe;
}

std::map<graph::ValueId, graph::ValueId> Fusion::shared_results(const graph::Graph& graph,
                                                                const std::vector<graph::Output>& outputs,
                                                                const graph::IsKnown& is_known) const {
  std::map<graph::ValueId, graph::ValueId> shared;
  std::set<graph::ValueId> needed;
  for (const graph::Output& output : outputs) needed.insert(output.value);
  while (!needed.empty()) {
    const graph::ValueId id = needed.extract(std::prev(needed.end())).value();
    const auto call = graph.origin(id);
    if (!call || is_known(id)) continue;
    const Recipe* const recipe = recipe_for(graph, id, is_known);
    const std::vector<graph::ValueId>& operands =
        recipe != nullptr ? recipe->operands : graph.calls()[*call].operands;
    needed.insert(operands.begin(), operands.end());
    if (recipe == nullptr) continue;
    // A parent has the lower number, so the two meet at their last common ancestor.
    graph::ValueId& common = shared.try_emplace(recipe->plain, id).first->second;
    for (graph::ValueId other = id; other != common;) {
      graph::ValueId& later = other > common ? other : common;
      later = recipes_.at(later).parent;
    }
  }
  return shared;
}

std::map<graph::ValueId, graph::Call> Fusion::replacements(const graph::Graph& graph,
                                                           const std::vector<graph::Output>& outputs,
                                                           const graph::IsKnown& is_known,
                                                           graph::Messages& messages) const {
  std::map<graph::ValueId, graph::Call> calls;
  for (const auto& [plain, result] : shared_results(graph, outputs, is_known)) {
    const Recipe& recipe = recipes_.at(result);
    const graph::Call& call = graph.calls()[graph.origin(plain).value()];
    if (result == plain && recipe.operands == call.operands) continue;
    const graph::Binding& operand = call.node->grid().operands[0];
    calls[result] = {ops::make_transform({call.name, operand.shape, operand.type}, recipe.settings, messages),
                     call.name,
                     recipe.operands,
                     {result}};
  }
  return calls;
}

void Fusion::rewrite(graph::Graph& graph, graph::Messages& messages) const {
  const auto is_known = [](graph::ValueId /*value*/) { return false; };
  for (const auto& [result, call] : replacements(graph, graph.outputs(), is_known, messages))
    graph.replace_call(result, call.node, call.operands, call.name);
}

}  // namespace crunch::language
