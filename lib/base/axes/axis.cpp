#include "base/axes/axis.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "base/sys/parse.hpp"
#include "crunch/core/error.hpp"

namespace crunch {

namespace {

using Origins = std::vector<AxisOrigin>;
using CellReader = std::function<Cells(Index, Index)>;

struct SlicedCells {
  std::shared_ptr<const CellReader> all;
  Index start;
  Index step;

  Cells operator()(Index first, Index wanted) const {
    const Index per_read = std::max<Index>(cells_at_once / std::max<Index>(std::abs(step), 1), 1);
    Cells picked;
    for (Index done = 0; done < wanted; done += per_read) {
      const Index some = std::min(per_read, wanted - done);
      const Index near = start + (first + done) * step;
      const Index least = std::min(near, near + (some - 1) * step);
      const Cells span = (*all)(least, (some - 1) * std::abs(step) + 1);
      for (Index i = 0; i < some; ++i) picked.push_back(span[near - least + i * step]);
    }
    return picked;
  }
};

struct JoinedCells {
  CellReader read;
  /// The joins behind it, one within another. Each takes room on the stack while cells are read.
  int depth;

  Cells operator()(Index start, Index count) const { return read(start, count); }
};

int depth_of(const CellReader& cells) {
  const auto* const slice = cells.target<SlicedCells>();
  const auto* const joined = (slice != nullptr ? *slice->all : cells).target<JoinedCells>();
  return joined != nullptr ? joined->depth : 0;
}

/// Those of the places `start`, `start + step` and so on.
Origins sliced_origins(const Origins& whole, Index start, Index count, Index step) {
  Shape starts{0};
  for (const AxisOrigin& origin : whole) starts.push_back(starts.back() + origin.count);
  Origins slice;
  while (count > 0) {
    const auto end = std::ranges::upper_bound(starts, start);
    AxisOrigin origin = whole[end - starts.begin() - 1];
    origin.start += (start - end[-1]) * origin.step;
    origin.count = std::min(count, (step > 0 ? *end - 1 - start : start - end[-1]) / std::abs(step) + 1);
    origin.step *= step;
    start += origin.count * step;
    count -= origin.count;
    slice.push_back(std::move(origin));
  }
  return slice;
}

/// How far from its place an even coordinate may lie, as a part of the `step` from `first` to `last`.
long double jitter_allowed(const CoordinateType& type, long double first, long double last,
                           long double step) {
  constexpr long double usual = 0.02;
  // A missing sample moves some coordinate by half a step.
  constexpr long double below_a_gap = 0.25;
  const long double days = std::abs(step) * seconds_in(type.units.step()).value_or(86400) / 86400;
  // Months differ in length, so they run up to three days ahead of their mean, or behind it.
  const bool may_be_time = type.units.text.empty() || seconds_in(type.units.step());
  const long double months = may_be_time && days >= 28 ? 3 / days : 0;
  const long double whole_units = std::min(type.absolute_step / std::abs(step), below_a_gap);
  const long double rounding = std::max(std::abs(first), std::abs(last)) * type.relative_step;
  return std::max(
      {usual, months, whole_units, std::min(rounding, std::abs(last - first) / 1000) / std::abs(step)});
}

}  // namespace

bool Axis::is_like(const Axis& other) const {
  return type && other.type ? type->is_like(*other.type) : type == other.type;
}

bool Axis::is_same_as(const Axis& other) const {
  if (name != other.name || length != other.length || !is_like(other)) return false;
  for (Index start = 0; type && start < length; start += cells_at_once) {
    const Index count = std::min(cells_at_once, length - start);
    if (cells(start, count) != other.cells(start, count)) return false;
  }
  return true;
}

bool Axis::has_coordinates_of(const Axis& other) const {
  if (length != other.length) return false;
  if (!type || !other.type || length == 0) return true;
  const long double span = is_numbered() ? std::abs(number(length - 1) - number(0)) : 0;
  const long double tolerance = std::isfinite(span) ? span / static_cast<long double>(length) / 1000 : 0;
  for (Index start = 0; start < length; start += cells_at_once) {
    const Index count = std::min(cells_at_once, length - start);
    if (!are_same_places(cells(start, count), *type, other.cells(start, count), *other.type, tolerance))
      return false;
  }
  return true;
}

Axis Axis::sliced(Index start, Index count, Index step) const {
  if (start == 0 && count == length && step == 1) return *this;
  Axis slice = resized(count);
  if (origins) slice.origins = std::make_shared<const Origins>(sliced_origins(*origins, start, count, step));
  if (!type) return slice;

  slice.type = type;
  // A slice of a slice is one slice, so a long program makes no long chain of them.
  const auto* const before = cells.target<SlicedCells>();
  if (count <= 1) step = 1;
  slice.cells = before != nullptr
                    ? SlicedCells{before->all, before->start + start * before->step, step * before->step}
                    : SlicedCells{std::make_shared<const CellReader>(cells), start, step};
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
  if (!is_numbered() || length < 2) return std::nullopt;
  const long double first = number(0);
  const long double last = number(length - 1);
  const long double step = (last - first) / static_cast<long double>(length - 1);
  if (!std::isnormal(step)) return std::nullopt;
  const long double tolerance = jitter_allowed(*type, first, last, step);
  for (Index start = 0; start < length; start += std::max(stretch, length / stretches)) {
    Index place = start;
    for (const long double coordinate : type->numbers(cells(start, std::min(stretch, length - start)))) {
      const long double offset = (coordinate - first) / step - static_cast<long double>(place++);
      if (!(std::abs(offset) <= tolerance)) return std::nullopt;
    }
  }
  return static_cast<double>(step);
}

std::string Axis::spacing_unit() const { return type ? type->units.step() : ""; }

Axes unnamed_axes(const Shape& shape) {
  Axes axes;
  for (const Index extent : shape) axes.push_back({.length = extent});
  return axes;
}

Axis made_axis(std::string name, Index length, std::function<double(Index)> coordinate,
               const std::string& units) {
  const auto type = std::make_shared<CoordinateType>();
  type->units.text = units;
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
  joined.is_rearranged = std::ranges::any_of(parts, &Axis::is_rearranged);
  if (std::ranges::all_of(parts, [](const Axis& part) { return part.origins != nullptr; })) {
    Origins all;
    for (const Axis& part : parts) all.insert(all.end(), part.origins->begin(), part.origins->end());
    joined.origins = std::make_shared<const Origins>(std::move(all));
  }
  joined.type = first.type;
  for (const Axis& part : parts) joined.type = type_for_both(joined.type, part.type);
  if (!joined.type) return joined;
  constexpr int deepest = 2000;
  int depth = 1;
  for (const Axis& part : parts) depth = std::max(depth, depth_of(part.cells) + 1);
  if (depth > deepest) {
    throw InputError("the coordinates of the axis " + joined.name +
                     " are rolled or joined more than 2000 times in a row; write a result before that, and "
                     "go on from it");
  }
  const auto part = [all = std::make_shared<const Axes>(parts)](Index i) { return (*all)[i]; };
  joined.cells = JoinedCells{joined_cells(starts, joined.type, part), depth};
  return joined;
}

std::function<Cells(Index, Index)> joined_cells(Shape starts, CoordinateTypePointer type,
                                                std::function<Axis(Index)> part) {
  return [starts = std::make_shared<const Shape>(std::move(starts)), type = std::move(type),
          part = std::move(part)](Index start, Index count) {
    Cells cells;
    for (const Index end = start + count; start < end;) {
      const auto next = std::ranges::upper_bound(*starts, start);
      const Index some = std::min(end, *next) - start;
      const Axis own = part(next - starts->begin() - 1);
      std::ranges::move(type->converted(own.cells(start - next[-1], some), *own.type),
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
