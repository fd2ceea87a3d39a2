#include "files/many_files/common_axes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace crunch::h5 {
namespace {

constexpr Index sampled_cells = 1024;

std::string names_of(const Axes& axes) {
  std::string names;
  for (const Axis& axis : axes) names += (names.empty() ? "(" : ", ") + (axis.is_named() ? axis.name : "?");
  return names + ")";
}

/// Its first cells and its last. A whole grid of each file could take as long to read as the data.
Cells sample_of(const Auxiliaries::Variable& variable) {
  const Shape& shape = variable.hyperslab.count;
  if (element_count(shape) == 0) return {};
  const Partition tiles(whole(shape), run_tile(shape, sampled_cells));
  Cells cells = variable.stored.read(variable.hyperslab.part(tiles[0]));
  if (tiles.size() > 1)
    std::ranges::move(variable.stored.read(variable.hyperslab.part(tiles[tiles.size() - 1])),
                      std::back_inserter(cells));
  return cells;
}

}  // namespace

Index CommonAxes::add(const Axes& axes, const std::string& file) {
  if (files_ == 0) {
    first_file_ = file;
    for (const Axis& axis : axes) add_span(axes_.emplace_back(Compared{axis, axis.type}), axis);
  } else if (axes.size() == axes_.size()) {
    const std::string both = first_file_ + " and " + file;
    compare_names(axes, both);
    for (int i = 0; i < std::ssize(axes); ++i) compare_coordinates(i, axes[i], both);
    compare_auxiliaries(axes, both);
  }
  return files_++;
}

/// The first of each kind is enough for a message.
void CommonAxes::note(Difference difference) {
  const auto is_alike = [&](const Difference& other) {
    return other.axes == difference.axes && other.matters_if_joined == difference.matters_if_joined;
  };
  if (std::ranges::none_of(differences_, is_alike)) differences_.push_back(std::move(difference));
}

void CommonAxes::compare_names(const Axes& axes, const std::string& both) {
  Axes first;
  for (const Compared& compared : axes_) first.push_back(compared.first.resized(0));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].name == first[i].name) continue;
    axes_[i].has_one_name = false;
    if (!axes[i].is_named() || std::ranges::count(first, axes[i].name, &Axis::name) == 0) continue;
    note({fmt::format("{} have their axes in different orders: {} and {}", both, names_of(first),
                      names_of(axes)),
          {}});
  }
}

void CommonAxes::compare_coordinates(int i, const Axis& axis, const std::string& both) {
  Compared& compared = axes_[i];
  const Axis& first = compared.first;
  compared.has_origins = compared.has_origins && axis.origins;
  if (!first.type && !axis.type) return;
  const std::string& name = first.type ? first.name : axis.name;
  compared.type = type_for_both(compared.type, axis.type);
  if (!compared.type) {
    const std::string cause =
        first.type && axis.type ? "their units or calendars don't convert" : "one has none";
    note({fmt::format("{} can't be put in the order of their coordinates along {}, since {}", both, name,
                      cause),
          {i},
          true});
  }
  if (!first.type || !axis.type || first.has_coordinates_of(axis)) return;
  compared.has_same_coordinates = false;
  note({fmt::format("{} differ in the coordinates of their axis {}", both, name), {i}});
  if (compared.type) add_span(compared, axis);
}

void CommonAxes::compare_auxiliaries(const Axes& axes, const std::string& both) {
  const auto first = axes.empty() ? nullptr : auxiliaries_along(axes_[0].first);
  const auto other = first ? auxiliaries_along(axes[0]) : nullptr;
  if (!other) return;
  for (const Auxiliaries::Variable& variable : first->variables) {
    const Auxiliaries::Variable* const namesake = other->find(variable.name);
    if (!variable.bounded.empty() || namesake == nullptr) continue;
    if (!samples_.contains(variable.name)) samples_[variable.name] = sample_of(variable);
    if (are_same_places(samples_[variable.name], *variable.stored.type, sample_of(*namesake),
                        *namesake->stored.type, 0))
      continue;
    note({fmt::format("{} differ in their coordinates {}", both, variable.name), variable.axes});
  }
}

void CommonAxes::add_span(Compared& compared, const Axis& axis) const {
  std::optional<Span>& span = compared.spans[files_];
  compared.is_monotonic = compared.is_monotonic && axis.is_numbered();
  if (!axis.is_numbered() || axis.length == 0) return;
  std::vector<long double> numbers = axis.type->numbers(axis.cells(0, std::min(axis.length, sampled_cells)));
  numbers.push_back(axis.number(axis.length - 1));
  compared.is_monotonic =
      compared.is_monotonic &&
      std::ranges::all_of(numbers, [](long double number) { return std::isfinite(number); }) &&
      (std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater{}));
  const UnitConversion convert = conversion_between(axis.type->units, compared.first.type->units).value();
  span = Span{convert(numbers.front()), convert(numbers.back())};
}

Axis CommonAxes::axis(std::size_t i, bool is_joined) const {
  const Compared& compared = axes_[i];
  if (!compared.has_one_name) return {.length = compared.first.length};
  Axis common = compared.first.resized(compared.first.length);
  if (compared.type && (is_joined || compared.has_same_coordinates)) {
    common.type = is_joined ? compared.type : compared.first.type;
    common.cells = compared.first.cells;
  }
  const auto is_along = [&](const Difference& difference) {
    return std::ranges::count(difference.axes, static_cast<int>(i)) > 0 && difference.axes.size() == 1;
  };
  if (compared.has_origins && (is_joined || std::ranges::none_of(differences_, is_along)))
    common.origins = compared.first.origins;
  return common;
}

std::optional<std::string> CommonAxes::contradiction(std::optional<int> joined_axis) const {
  for (const auto& [sentence, axes, matters_if_joined] : differences_) {
    const bool is_joined = joined_axis && std::ranges::count(axes, *joined_axis) > 0;
    if (is_joined == matters_if_joined) return sentence;
  }
  return std::nullopt;
}

std::optional<int> CommonAxes::axis_to_sort() const {
  const auto found = std::ranges::find(axes_, false, &Compared::has_same_coordinates);
  if (found == axes_.end() || !found->type || !found->is_monotonic) return std::nullopt;
  return static_cast<int>(found - axes_.begin());
}

std::optional<CommonAxes::Span> CommonAxes::span_of(int axis, Index file) const {
  const auto& spans = axes_[axis].spans;
  return spans.at(spans.contains(file) ? file : 0);
}

}  // namespace crunch::h5
