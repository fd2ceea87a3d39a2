#include "engine/session/direct_plans.hpp"

#include <algorithm>
#include <map>

#include "engine/language/asking.hpp"
#include "engine/language/modules.hpp"
#include "engine/session/items.hpp"
#include "engine/session/part.hpp"

namespace crunch::session {
namespace {

/// Refuses any function that asks about an operand's elements, since a plan must hold for all values.
class NoAnswers final : public language::Answerer {
 public:
  [[nodiscard]] bool is_at_hand(graph::ValueId /*value*/) const override { throw language::ValuesNeeded(); }
  void expect_use(graph::ValueId /*value*/) override {}
  void keep(graph::ValueId /*value*/) override { throw language::ValuesNeeded(); }
  void copy_out(graph::ValueId /*value*/, Index /*offset*/, std::span<std::byte> /*to*/) override {
    throw language::ValuesNeeded();
  }
};

/// Bytes that are equal for two calls only if their plans are.
class CallKey {
 public:
  CallKey(const std::string& path, const DirectPlans::Arguments& arguments,
          const std::vector<Handle>& operands)
      : operands_(operands) {
    add(path);
    for (const auto& [keyword, item] : arguments) {
      add(keyword);
      add(item);
    }
  }

  std::string bytes;

 private:
  template <class... Numbers>
  void add_numbers(Numbers... numbers) {
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  }

  void add(std::string_view text) {
    add_numbers(text.size());
    bytes += text;
  }

  void add(const Item& item) {
    add_numbers(item.sort, item.whole, item.is_unsigned, item.number.re, item.number.im, item.items.size());
    add(item.text);
    add(item.type ? item.type->name() : "");
    for (const Item& part : item.items) add(part);
    if (!item.array) return;
    add(item.array->type().name());
    add_numbers(std::ranges::find(operands_, item.array) - operands_.begin(), item.array->shape().size());
    for (const Index extent : item.array->shape()) add_numbers(extent);
  }

  const std::vector<Handle>& operands_;
};

/// The calls behind each of the `values`, as a session would run them.
std::vector<Part> parts_behind(language::Builder& builder, const std::vector<graph::ValueId>& values) {
  const graph::Graph& graph = builder.graph();
  const IsKnown is_input = [&](graph::ValueId value) { return !graph.origin(value); };
  std::vector<Part> parts;
  for (const graph::ValueId value : values) {
    const std::vector<graph::Output> outputs{{value}};
    parts.push_back(part_of(graph, outputs, is_input,
                            builder.fusion.replacements(graph, outputs, is_input, builder.messages)));
  }
  return parts;
}

DirectPlan planned(language::Builder& builder, const std::string& path,
                   const DirectPlans::Arguments& arguments, const std::vector<Handle>& operands,
                   Index memory) {
  // The operands enter first and in order, so operand i is the graph's value i.
  std::map<Handle, language::Object> inputs;
  for (const Handle& operand : operands)
    inputs[operand] = builder.input({"an array", operand->shape(), operand->type()});
  language::CallArguments objects;
  for (const auto& [keyword, item] : arguments)
    objects.emplace_back(keyword, object_of(item, [&](const Handle& operand) { return inputs.at(operand); }));

  DirectPlan plan;
  std::vector<graph::ValueId> values;
  plan.form = item_of(
      language::call_function(builder, language::function_at(path), objects),
      [&](const language::Object& result) {
        const graph::ValueId id = values.emplace_back(builder.computed(builder.array_of(result)));
        plan.results.push_back({builder.graph().value(id), result.array.units, result.array.arrangement});
        return Handle();
      });

  const std::vector<Part> parts = parts_behind(builder, values);
  std::vector<int> users(builder.graph().value_count());
  for (const Part& part : parts) {
    for (const graph::ValueId value : part.originals) users[value] += builder.graph().origin(value) ? 1 : 0;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    if (part.graph.calls().empty() ||
        std::ranges::any_of(part.originals, [&](graph::ValueId value) { return users[value] > 1; }))
      continue;
    plan.results[i].calls = WholeCalls::of(part.graph, memory);
    for (const graph::ValueId input : part.graph.inputs())
      plan.results[i].operands.push_back(part.originals[input]);
  }
  return plan;
}

}  // namespace

std::shared_ptr<const DirectPlan> DirectPlans::plan_for(const std::string& path, const Arguments& arguments,
                                                        const std::vector<Handle>& operands) {
  constexpr std::size_t most_entries = 256;
  constexpr std::size_t most_key_bytes = 4096;
  CallKey key(path, arguments, operands);
  if (key.bytes.size() > most_key_bytes) return nullptr;
  if (entries_.size() > most_entries) entries_.clear();
  const auto [found, is_new] = entries_.try_emplace(std::move(key.bytes));
  Entry& entry = found->second;
  if (is_new || std::exchange(entry.is_planned, true)) return entry.plan;
  NoAnswers no_answers;
  const std::shared_ptr<language::Builder> builder = make_builder_();
  builder->answerer = &no_answers;
  try {
    DirectPlan plan = planned(*builder, path, arguments, operands, memory_);
    if (std::ranges::any_of(plan.results, [](const auto& result) { return result.calls.has_value(); }))
      entry.plan = std::make_shared<const DirectPlan>(std::move(plan));
  } catch (const std::runtime_error&) {
    // The session's graph answers the question, or raises the error.
  }
  return entry.plan;
}

}  // namespace crunch::session
