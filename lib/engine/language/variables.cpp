#include "engine/language/variables.hpp"

#include <fmt/core.h>

#include <ranges>

namespace crunch::language {
namespace {

/// The first and the last place that `view` takes along an axis of its base.
std::pair<Index, Index> reach_of(const ops::View& view, std::size_t from) {
  std::pair reach(view.origin[from], view.origin[from]);
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const Index step = view.steps[axis][from];
    (step < 0 ? reach.first : reach.second) += step * (view.shape[axis] - 1);
  }
  return reach;
}

/// For two objects in the same memory.
bool may_overlap(const Object& a, const Object& b) {
  if (!a.is_array() || !b.is_array() || a.array.base != b.array.base) return true;
  for (std::size_t from = 0; from < a.array.view.origin.size(); ++from) {
    const auto [a_first, a_last] = reach_of(a.array.view, from);
    const auto [b_first, b_last] = reach_of(b.array.view, from);
    if (a_last < b_first || b_last < a_first) return false;
  }
  return true;
}

}  // namespace

void Variables::give(const std::string& name, Object value) {
  place_in_memory(value);
  if (!values_.emplace(name, std::move(value)).second) throw InputError(name + " is given twice");
  given_unread_.insert(name);
}

void Variables::assign(const std::string& name, const Object& value) {
  forget(name);
  place_in_memory(values_[name] = value);
  unread_.insert(name);
}

void Variables::forget(const std::string& name) {
  if (given_unread_.contains(name)) {
    throw InputError(
        fmt::format("the command line gives {}, but the program sets it here before it has used that; "
                    "leave out one of the two",
                    name));
  }
  values_.erase(name);
  unread_.erase(name);
}

void Variables::place_in_memory(Object& value) {
  // An array without axes is one of NumPy's scalars, which never change.
  const bool can_change = value.is_list || (value.is_array() && value.array.rank() > 0);
  if (!can_change || value.memory == 0) value.memory = can_change ? ++memories_ : 0;
  for (Object& item : value.items) place_in_memory(item);
}

void Variables::note_change_in_place(const std::string& name, int line) {
  if (values_.at(name).memory != 0)
    changes_.emplace(values_.at(name).memory, Change{name, line, values_.at(name)});
}

const Object& Variables::read(const std::string& name) {
  unread_.erase(name);
  given_unread_.erase(name);
  require_unchanged(name, values_.at(name));
  return values_.at(name);
}

std::vector<std::string> Variables::names() const {
  const auto keys = std::views::keys(values_);
  return {keys.begin(), keys.end()};
}

void Variables::require_unchanged(const std::string& name, const Object& value) const {
  for (const Object& item : value.items) require_unchanged(name, item);
  const auto [first, end] = changes_.equal_range(value.memory);
  for (const auto& [memory, change] : std::ranges::subrange(first, end)) {
    if (!may_overlap(value, change.before)) continue;
    throw InputError(
        fmt::format("{0} shares its memory with {1}, so in Python line {2} would change both; write that "
                    "line as {1} = {1} ..., which changes only {1}, or work on a copy",
                    name, change.name, change.line));
  }
}

}  // namespace crunch::language
