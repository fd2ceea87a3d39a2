#include "operands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/parse.hpp"
#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/program.hpp"
#include "engine/ops/signals/frequency_axes.hpp"

namespace crunch::app {

namespace {

/// Compares the first operand with each other one, along the batch axes that they share and the `inner` ones.
void require_aligned(const std::vector<language::Array>& arrays, const graph::Grid& grid,
                     const std::optional<std::pair<int, int>>& inner) try {
  const std::vector<graph::Tie>& first = grid.operands[0].ties;
  for (std::size_t i = 1; i < grid.operands.size() && !grid.operands[0].offsets; ++i) {
    const std::vector<graph::Tie>& other = grid.operands[i].ties;
    std::vector<language::AxisPair> pairs;
    for (int axis = 0; axis < std::ssize(first); ++axis) {
      const auto tied = std::ranges::find(other, first[axis]);
      if (first[axis].axis != graph::untied && tied != other.end())
        pairs.push_back({axis, static_cast<int>(tied - other.begin())});
    }
    if (inner && i == 1) {
      const bool holds_vectors = std::ranges::count(other, graph::untied, &graph::Tie::axis) < 2;
      pairs.push_back(
          {arrays[0].rank() + inner->first, arrays[1].rank() + (holds_vectors ? -1 : inner->second), false});
    }
    language::require_aligned(arrays[0], arrays[i], pairs);
  }
} catch (const InputError& error) {
  const std::string cause = error.what();
  throw InputError(cause.substr(0, cause.find(';')) +
                   "; rearrange one with h5crunch eval, or pair their elements by place with --by-position");
}

}  // namespace

std::string FlagMessages::spell(const std::string& name, const std::string& value) const {
  std::string flag = "--" + name;
  std::ranges::replace(flag, '_', '-');
  return value.empty() ? flag : flag + " " + value;
}

std::vector<graph::Value> Operands::open(const std::vector<std::string>& names) {
  std::vector<graph::Value> values;
  for (const std::string& name : names) {
    if (arguments.has(name)) values.push_back(inputs.open(arguments.text(name)));
  }
  return values;
}

std::optional<Index> Operands::axis(const std::string& option, const graph::Value& x) const {
  return arguments.parsed(option, [&](std::string_view word) { return parse_axis(word, x.axes, x.name); });
}

std::optional<Shape> Operands::axes(const std::string& option, const graph::Value& x) const {
  return arguments.parsed(option, [&](std::string_view words) {
    Shape numbers;
    for (const std::string_view word : split(words, ',')) numbers.push_back(parse_axis(word, x.axes, x.name));
    return numbers;
  });
}

ops::SampleRate Operands::sample_rate(const graph::Value& x, Index axis) const {
  return ops::sample_rate_of(x, ops::resolve_axes({axis}, x, messages)[0],
                             arguments.parsed("--sample-rate", parse_positive), messages);
}

std::optional<ops::Window> Operands::window() {
  if (!arguments.has("--window")) return std::nullopt;
  const std::string& text = arguments.text("--window");
  const std::string name = text.substr(0, text.find(','));
  if (ops::NamedWindow::is_name(name) && (name == text || !sys::status_of(h5::parse_address(text).file))) {
    return arguments.parsed("--window", [&](const std::string&) {
      const auto parameter =
          name == text ? std::nullopt : std::optional(parse_real(text.substr(name.size() + 1)));
      return ops::Window(ops::NamedWindow(name, parameter));
    });
  }
  if (h5::parse_address(text).is_bare() && !sys::status_of(text)) {
    throw InputError(
        fmt::format("--window: '{}' is not a file, or one of {}", text, ops::NamedWindow::names));
  }
  const job::Input table = inputs.open_table(text);
  return ops::Window(table.value, [table](const Region& region) { return table.values(region); });
}

int Operands::row_axis(ops::MatrixOp op) const {
  return (op == ops::MatrixOp::none) != arguments.has("--column-major") ? -2 : -1;
}

std::vector<language::Array> Operands::arrays_in(const graph::Grid& grid) {
  std::vector<language::Array> arrays;
  for (const job::Input& input : inputs.streamed()) arrays.push_back(builder.input(input.value));
  if (!arguments.has("--by-position") && !arguments.has("--raw")) require_aligned(arrays, grid, inner_axes);
  return arrays;
}

language::Array Operands::by_rows(const language::Array& matrices) const {
  return arguments.has("--column-major") ? language::swapped_axes(matrices, -1, -2) : matrices;
}

std::vector<language::Array> Operands::call(const std::string& name, ops::NodePointer node) {
  const std::vector<language::Array> arrays = arrays_in(node->grid());
  settings = node->settings();
  return builder.call(name, std::move(node), arrays);
}

job::Task Operands::task(const std::vector<language::Array>& results,
                         const std::vector<std::string>& suffixes) {
  std::vector<std::pair<std::string, language::Array>> outputs;
  for (std::size_t i = 0; i < results.size(); ++i) outputs.emplace_back(suffixes.at(i), results[i]);
  graph::Graph graph = builder.finish(outputs);
  graph.set_units(graph.outputs()[0].value, result_units);
  return {std::move(graph), settings, messages.warnings()};
}

job::Task Operands::task_of_steps(const std::vector<language::Array>& results,
                                  const std::vector<std::string>& suffixes) {
  job::Task steps = task(results, suffixes);
  steps.graph = language::runnable(steps.graph);
  return steps;
}

Command operation_command(const Command& command, const MakeNode& make,
                          const std::vector<std::string>& suffixes) {
  return job_command(command, [=](const Arguments& arguments, job::Inputs& inputs) {
    Operands operands{arguments, inputs};
    return operands.task(operands.call(arguments.command, make(arguments, operands)), suffixes);
  });
}

}  // namespace crunch::app
