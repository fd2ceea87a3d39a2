#include "recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/sys/parse.hpp"
#include "engine/job/totals.hpp"
#include "program_options.hpp"

namespace crunch::app {
namespace {

/// All that `request_for` looks at.
constexpr std::array options_of_compiling{"--precision", "--save",        "--column-major",
                                          "--row-major", "--by-position", "--raw"};

std::pair<std::string, std::string> key_and_text(const std::string& entry) {
  const std::size_t end = std::min(entry.find('='), entry.size());
  return {entry.substr(0, end), entry.substr(std::min(end + 1, entry.size()))};
}

void describe_input(const std::string& name, const graph::Value& value, std::vector<std::string>& recipe) {
  recipe.insert(recipe.end(), {"input=" + name, fmt::format("type={}", numpy_name(value.type))});
  if (value.is_from_matlab) recipe.emplace_back("matlab=");
  for (std::size_t i = 0; i < value.shape.size(); ++i) {
    const Axis axis = i < value.axes.size() ? value.axes[i] : Axis{};
    recipe.insert(recipe.end(), {fmt::format("axis={}", value.shape[i]), "name=" + axis.name,
                                 "alias=" + axis.alias, "label=" + axis.label});
  }
}

/// Takes in one entry of those that `describe_input` makes after the first.
void complete_input(const std::string& key, const std::string& text, graph::Value& value) {
  if (key == "type") value.type = type_named(text).value_or(Type{});
  if (key == "matlab") value.is_from_matlab = true;
  if (key == "axis") value.axes.push_back({.length = value.shape.emplace_back(parse_integer(text))});
  if (value.axes.empty()) return;
  if (key == "name") value.axes.back().name = text;
  if (key == "alias") value.axes.back().alias = text;
  if (key == "label") value.axes.back().label = text;
}

}  // namespace

language::Request request_for(const std::string& text, const Arguments& arguments) {
  language::Request request{.text = text, .is_double = arguments.optional("--precision") != "single"};
  request.widens_integers_to_double = arguments.optional("--precision") == "double";
  request.layout = layout_of(arguments);
  request.is_by_position = arguments.has("--by-position") || arguments.has("--raw");
  request.saved = saved_names(arguments);
  return request;
}

std::vector<std::string> recipe_of(const Arguments& arguments, const language::Request& request,
                                   const graph::Graph& graph) try {
  std::vector<std::string> recipe;
  for (const std::string option : options_of_compiling) {
    if (!arguments.has(option)) continue;
    const std::vector<std::string>& words = arguments.values.at(option);
    recipe.push_back(option + "=" + (words.empty() ? "" : words[0]));
  }
  for (const std::string& word : arguments.values.at("WORD") | std::views::drop(1)) {
    if (std::ranges::count(request.constants | std::views::keys, key_and_text(word).first) > 0)
      recipe.push_back("constant=" + word);
  }
  for (const auto& [name, value] : request.inputs) describe_input(name, value, recipe);
  if (job::signature_of(graph_from_recipe(request.text, recipe)) != job::signature_of(graph)) recipe.clear();
  return recipe;
} catch (const InputError&) {
  return {};
} catch (const language::ValuesNeeded&) {
  return {};
}

graph::Graph graph_from_recipe(const std::string& program, const std::vector<std::string>& recipe) {
  Arguments arguments;
  for (const std::string& entry : recipe) {
    if (entry.starts_with("--")) arguments.values[key_and_text(entry).first] = {key_and_text(entry).second};
  }
  language::Request request = request_for(program, arguments);
  for (const std::string& entry : recipe) {
    const auto [key, text] = key_and_text(entry);
    if (key == "constant") {
      request.constants.emplace_back(key_and_text(text).first,
                                     language::constant_from(key_and_text(text).second));
    } else if (key == "input") {
      request.inputs.emplace_back(text, graph::Value{text, {}, {}});
    } else if (!request.inputs.empty()) {
      complete_input(key, text, request.inputs.back().second);
    }
  }
  return language::compile(request).graph;
}

}  // namespace crunch::app
