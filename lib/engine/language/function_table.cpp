#include "engine/language/function_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/sys/parse.hpp"
#include "engine/language/axis_arguments.hpp"
#include "engine/language/program.hpp"

namespace crunch::language {
namespace {

struct Parameter {
  std::string name;
  std::string default_text{};
  bool is_fixed = false;
  bool takes_rest = false;
  Object usual{};
};

std::vector<Chapter> chapters() {
  return {elementwise_chapter(),
          formulas_chapter(),
          special_chapter(),
          normal_distribution_chapter(),
          polynomials_chapter(),
          conversions_chapter(),
          reductions_chapter(),
          statistics_chapter(),
          quantiles_chapter(),
          sorting_chapter(),
          unique_chapter(),
          histograms_chapter(),
          groups_chapter(),
          moments_chapter(),
          norms_chapter(),
          differences_chapter(),
          scans_chapter(),
          shapes_chapter(),
          joining_chapter(),
          indexing_chapter(),
          lookups_chapter(),
          makers_chapter(),
          filled_arrays_chapter(),
          windows_chapter(),
          transforms_chapter(),
          fourier_relatives_chapter(),
          cosine_transforms_chapter(),
          spectra_chapter(),
          signals_chapter(),
          recursive_filters_chapter(),
          convolutions_chapter(),
          image_filters_chapter(),
          image_formulas_chapter(),
          products_chapter(),
          algebra_chapter(),
          matrix_functions_chapter(),
          eigen_chapter(),
          orthogonal_chapter()};
}

/// Parameters are parted by a comma and a space, so a default that is a tuple has no spaces.
std::vector<Parameter> parameters_of(const Definition& function) {
  const std::size_t open = function.signature.find('(');
  std::vector<Parameter> parameters;
  for (std::string_view word : split(std::string_view(function.signature).substr(open + 1), ' ')) {
    Parameter& parameter =
        parameters.emplace_back(Parameter{"", "", word.starts_with('!'), word.starts_with('*')});
    word = word.substr(word.find_first_not_of("!*"));
    word.remove_suffix(1);
    parameter.name = word.substr(0, word.find('='));
    parameter.default_text = word.substr(std::min(parameter.name.size() + 1, word.size()));
  }
  return parameters;
}

/// With the values of their defaults. Parsing those would take most of the time of a call.
const std::vector<Parameter>& parsed_parameters(const Definition& function) {
  thread_local std::map<std::string, std::vector<Parameter>> by_signature;
  const auto [entry, is_new] = by_signature.try_emplace(function.signature);
  if (!is_new) return entry->second;
  for (Parameter& parameter : entry->second = parameters_of(function)) {
    if (!parameter.default_text.empty()) parameter.usual = constant_from(parameter.default_text);
  }
  return entry->second;
}

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t corner = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      corner = std::exchange(row[j],
                             std::min({row[j] + 1, row[j - 1] + 1, corner + (letter == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

std::map<std::string, Object> arguments_by_name(const std::string& function,
                                                const std::vector<Parameter>& parameters,
                                                const CallArguments& arguments) {
  std::map<std::string, Object> by_name;
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) {
    if (parameter.takes_rest) by_name[parameter.name] = Object::tuple({});
    names.push_back(parameter.name);
  }
  auto next = parameters.begin();
  for (const auto& [keyword, value] : arguments) {
    if (keyword.empty() && next == parameters.end())
      throw InputError(fmt::format("{} takes no more than {} arguments here", function, parameters.size()));
    if (keyword.empty() && next->takes_rest) {
      by_name[next->name].items.push_back(value);
      continue;
    }
    const std::string& name = keyword.empty() ? (next++)->name : keyword;
    if (std::ranges::count(names, name) == 0) {
      throw InputError(
          fmt::format("the keyword {} of {} is not supported{}", name, function, suggestion(name, names)));
    }
    if (!by_name.emplace(name, value).second) throw InputError(fmt::format("{} is given twice", name));
  }
  return by_name;
}

bool is_same_constant(const Object& a, const Object& b) {
  return a.is_number() && b.is_number() ? a.number.value == b.number.value : a.describe() == b.describe();
}

}  // namespace

const std::map<std::string, Definition>& definitions() {
  static const auto all = [] {
    std::map<std::string, Definition> by_name;
    for (const Chapter& chapter : chapters()) {
      for (const Definition& definition : chapter.definitions) by_name.emplace(definition.name(), definition);
    }
    return by_name;
  }();
  return all;
}

Given given_to(Builder& builder, const Definition& function, const CallArguments& arguments) {
  const std::vector<Parameter>& parameters = parsed_parameters(function);
  Given given{builder, arguments_by_name(function.name(), parameters, arguments)};
  for (const Parameter& parameter : parameters) {
    const bool is_given = given.arguments.contains(parameter.name);
    if (is_given && !parameter.is_fixed) continue;
    if (parameter.default_text.empty())
      throw InputError(fmt::format("{} needs the argument {}", function.name(), parameter.name));
    if (is_given && !is_same_constant(given[parameter.name], parameter.usual)) {
      throw InputError(
          fmt::format("{} supports only {}={}", function.name(), parameter.name, parameter.default_text));
    }
    if (!is_given) given.left_out.insert(parameter.name);
    given.arguments[parameter.name] = parameter.usual;
  }
  number_named_axes(given, parameters[0].name);
  return given;
}

Object call_function(Builder& builder, const Definition& function, const CallArguments& arguments) {
  return function.body(given_to(builder, function, arguments));
}

Object called(Builder& builder, const std::string& name, const std::vector<Object>& arguments) {
  CallArguments unnamed;
  for (const Object& argument : arguments) unnamed.emplace_back("", argument);
  return call_function(builder, definitions().at(name), unnamed);
}

std::string list_functions() {
  std::string text;
  for (const Chapter& chapter : chapters()) {
    text += (text.empty() ? "" : "\n") + chapter.title + "\n";
    for (const Definition& function : chapter.definitions) {
      std::string listed;
      for (const auto& [name, default_text, is_fixed, takes_rest, usual] : parameters_of(function)) {
        if (is_fixed) continue;
        listed += fmt::format("{}{}{}{}{}", listed.empty() ? "" : ", ", takes_rest ? "*" : "", name,
                              default_text.empty() ? "" : "=", default_text);
      }
      text += fmt::format("  {}({})\n      {}\n", function.name(), listed, function.help);
    }
  }
  return text;
}

std::string suggestion(const std::string& name, const std::vector<std::string>& names) {
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const auto nearest = std::ranges::min_element(
      names, {}, [&](const std::string& other) { return std::pair(distance(other), other[0] != name[0]); });
  if (nearest == names.end() || distance(*nearest) > std::min<std::size_t>(name.size() / 2, 2)) return "";
  return "; did you mean " + *nearest + "?";
}

}  // namespace crunch::language
