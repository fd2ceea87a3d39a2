#include "engine/language/python_builtins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/elementwise.hpp"

namespace crunch::language {
namespace {

bool is_single(const Object& object) {
  return object.is_number() || (object.is_array() && object.array.rank() == 0);
}

/// As in Python, the first of equal values wins, and so does a NaN that comes first.
Object python_extreme(Builder& builder, bool is_min, const std::vector<Object>& values) {
  Object best = values.at(0);
  for (const Object& value : std::span(values).subspan(1)) {
    const Object is_better = operate(builder, is_min ? "<" : ">", value, best);
    best = is_better.is_array() ? where(is_better.array, value, best) : is_better.is_true() ? value : best;
  }
  return best;
}

std::optional<Object> python_sum(Builder& builder, const std::vector<Object>& values) {
  const std::vector<Object>& terms = values[0].items;
  if (values[0].sort != Object::Sort::tuple || values.size() > 2) return std::nullopt;
  if (std::ranges::all_of(terms, is_single)) {
    Object total = values.size() == 2 ? values[1] : 0;
    for (const Object& term : terms) total = operate(builder, "+", total, term);
    return total;
  }
  const bool is_along_list = values.size() == 2 && values[1].describe() == "0";
  if (is_along_list || std::ranges::none_of(terms, &Object::is_array)) return std::nullopt;
  throw InputError(
      "Python's sum and NumPy's differ for a list of arrays; write x + y or sum([x, y], axis=0) to add "
      "the arrays, or np.sum([x, y]) for one total");
}

}  // namespace

std::optional<Object> builtin_result(Builder& builder, const std::string& name,
                                     const CallArguments& arguments) {
  std::vector<Object> values;
  for (const auto& [keyword, value] : arguments) {
    if (!keyword.empty()) return std::nullopt;
    values.push_back(value);
  }
  if (values.empty()) return std::nullopt;
  if (name == "sum") return python_sum(builder, values);
  if (name == "round" && values.size() == 1 && values[0].is_number())
    return called(builder, "int", {called(builder, "round", values)});
  if (name != "min" && name != "max") return std::nullopt;
  const std::vector<Object>& candidates = values.size() == 1 ? values[0].items : values;
  const bool is_listed = values.size() > 1 || values[0].sort == Object::Sort::tuple;
  if (is_listed && !candidates.empty() && std::ranges::all_of(candidates, is_single))
    return python_extreme(builder, name == "min", candidates);
  if (values.size() == 1) return std::nullopt;
  const bool is_real = values[1].is_number() && !values[1].number.is_whole();
  if (!is_single(values[0]) && !values[1].is_array() && !is_real) return std::nullopt;
  throw InputError(
      fmt::format("{0} takes an array and its axis, or single numbers; to compare elements, write "
                  "{0}imum(a, b)",
                  name));
}

}  // namespace crunch::language
