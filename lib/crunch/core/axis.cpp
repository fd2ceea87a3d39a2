#include "crunch/core/axis.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <limits>

#include "crunch/core/error.hpp"
#include "crunch/core/parse.hpp"

namespace crunch {

double CoordinateType::number(const std::string& cell) const {
  double value = 0;
  std::memcpy(&value, cell.data(), sizeof value);
  return value;
}

bool Axis::is_like(const Axis& other) const {
  return type && other.type ? type->likeness == other.type->likeness : type == other.type;
}

bool Axis::is_same_as(const Axis& other) const {
  if (name != other.name || length != other.length || !is_like(other)) return false;
  for (Index start = 0; type && start < length; start += cells_at_once) {
    const Index count = std::min(cells_at_once, length - start);
    if (cells(start, count) != other.cells(start, count)) return false;
  }
  return true;
}

Axis Axis::sliced(Index start, Index count, Index step) const {
  if (start == 0 && count == length && step == 1) return *this;
  Axis slice = resized(count);
  if (!type) return slice;

  slice.type = type;
  slice.cells = [all = std::make_shared<const Axis>(*this), start, step](Index first, Index wanted) {
    const Index per_read = std::max<Index>(cells_at_once / std::max<Index>(std::abs(step), 1), 1);
    Cells picked;
    for (Index done = 0; done < wanted; done += per_read) {
      const Index some = std::min(per_read, wanted - done);
      const Index near = start + (first + done) * step;
      const Index least = std::min(near, near + (some - 1) * step);
      const Cells span = all->cells(least, (some - 1) * std::abs(step) + 1);
      for (Index i = 0; i < some; ++i) picked.push_back(span[near - least + i * step]);
    }
    return picked;
  };
  return slice;
}

Axis Axis::rolled(Index shift) const {
  if (shift == 0 || shift == length) return *this;
  Axis result = joined_axes({sliced(length - shift, shift), sliced(0, length - shift)});
  result.untransformed = untransformed;
  return result;
}

std::optional<double> Axis::spacing() const {
  constexpr Index stretches = 64;
  constexpr Index stretch = 1024;
  // Coordinates in single precision, or rounded to whole units, lie a little beside their places.
  constexpr double tolerance = 0.02;
  if (!type || length < 2) return std::nullopt;

  const double first = type->number(cells(0, 1)[0]);
  const double step = (type->number(cells(length - 1, 1)[0]) - first) / static_cast<double>(length - 1);
  if (!std::isnormal(step)) return std::nullopt;
  for (Index start = 0; start < length; start += std::max(stretch, length / stretches)) {
    Index place = start;
    for (const std::string& cell : cells(start, std::min(stretch, length - start))) {
      const double offset = (type->number(cell) - first) / step - static_cast<double>(place++);
      if (!(std::abs(offset) <= tolerance)) return std::nullopt;
    }
  }
  return step;
}

std::string Axis::spacing_unit() const {
  return type ? type->units.substr(0, type->units.find(" since ")) : "";
}

Axes unnamed_axes(const Shape& shape) {
  Axes axes;
  for (const Index extent : shape) axes.push_back({.length = extent});
  return axes;
}

Axis made_axis(std::string name, Index length, std::function<double(Index)> coordinate,
               const std::string& units) {
  const auto type = std::make_shared<CoordinateType>();
  type->units = type->likeness = units;
  const auto cells = [coordinate = std::move(coordinate)](Index start, Index count) {
    Cells computed;
    for (Index i = start; i < start + count; ++i) {
      const double value = coordinate(i);
      computed.emplace_back(reinterpret_cast<const char*>(&value), sizeof value);
    }
    return computed;
  };
  return {.name = std::move(name), .length = length, .is_made = true, .type = type, .cells = cells};
}

Axis joined_axes(const std::vector<Axis>& parts) {
  const Axis& first = parts.at(0);
  Shape starts{0};
  for (const Axis& part : parts) starts.push_back(starts.back() + part.length);
  // Padding has no name, and takes none away.
  const auto named = std::ranges::find_if(parts, &Axis::is_named);
  const auto disagrees = [&](const Axis& part) { return part.is_named() && part.name != named->name; };
  if (named == parts.end() || std::ranges::any_of(parts, disagrees)) return {.length = starts.back()};

  Axis joined = named->resized(starts.back());
  if (!first.type || !std::ranges::all_of(parts, [&](const Axis& part) { return part.is_like(first); }))
    return joined;
  joined.type = first.type;
  joined.cells =
      joined_cells(starts, [all = std::make_shared<const Axes>(parts)](Index i) { return (*all)[i]; });
  return joined;
}

std::function<Cells(Index, Index)> joined_cells(Shape starts, std::function<Axis(Index)> part) {
  return [starts = std::make_shared<const Shape>(std::move(starts)), part = std::move(part)](Index start,
                                                                                             Index count) {
    Cells cells;
    for (const Index end = start + count; start < end;) {
      const auto next = std::ranges::upper_bound(*starts, start);
      const Index some = std::min(end, *next) - start;
      std::ranges::move(part(next - starts->begin() - 1).cells(start - next[-1], some),
                        std::back_inserter(cells));
      start += some;
    }
    return cells;
  };
}

int axis_named(const Axes& axes, const std::string& name, const std::string& subject) {
  for (const auto spelling : {&Axis::name, &Axis::alias, &Axis::label}) {
    const auto found = std::ranges::find(axes, name, spelling);
    if (found != axes.end() && !name.empty()) return static_cast<int>(found - axes.begin());
  }
  std::string known;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    known += (i == 0 ? "" : ", ") + (axes[i].is_named() ? axes[i].name : std::to_string(i));
  }
  throw InputError(subject + " has no axis '" + name + "'; " +
                   (std::ranges::any_of(axes, &Axis::is_named)
                        ? "its axes are " + known
                        : "its axes have no names, so give an integer"));
}

Index parse_axis(std::string_view word, const Axes& axes, const std::string& subject) {
  const bool is_number = word.find_first_not_of("+-0123456789") == std::string_view::npos;
  return is_number ? parse_integer(word) : axis_named(axes, std::string(word), subject);
}

}  // namespace crunch
