#include "crunch/h5/common_axes.hpp"

#include <fmt/core.h>

namespace crunch::h5 {

void CommonAxes::add(const Axes& axes, const std::string& file) {
  if (first_file_.empty()) {
    first_file_ = file;
    for (const Axis& axis : axes) axes_.push_back({axis});
    return;
  }
  for (std::size_t i = 0; i < std::min(axes.size(), axes_.size()); ++i) {
    auto& [first, other_name, other_type, other_values] = axes_[i];
    if (other_name.empty() && axes[i].name != first.name) other_name = file;
    if (other_type.empty() && !axes[i].is_like(first)) other_type = file;
    if (other_values.empty() && !axes[i].is_same_as(first)) other_values = file;
  }
}

Axis CommonAxes::axis(std::size_t i, bool is_joined) const {
  const auto& [first, other_name, other_type, other_values] = axes_[i];
  if (!other_name.empty()) return {.length = first.length};
  return (is_joined ? other_type : other_values).empty() ? first : first.resized(first.length);
}

std::vector<std::string> CommonAxes::warnings(std::optional<int> joined_axis) const {
  std::vector<std::string> sentences;
  for (int i = 0; i < std::ssize(axes_); ++i) {
    const auto& [first, other_name, other_type, other_values] = axes_[i];
    const std::string& other = i == joined_axis ? other_type : other_values;
    if (!first.type || other.empty()) continue;
    sentences.push_back(fmt::format(
        "{} and {} differ in the {} of their axis {}, so the result has no coordinates along it", first_file_,
        other, i == joined_axis ? "name, type or units" : "coordinates", first.name));
  }
  return sentences;
}

}  // namespace crunch::h5
