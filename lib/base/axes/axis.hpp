#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/axes/coordinate_type.hpp"
#include "crunch/core/shape.hpp"

namespace crunch {

/// The variables that an input has beside the coordinates of its axes, such as `lat(site)`. Only the code
/// that reads and writes files looks inside.
struct Auxiliaries;

/// A stretch of an axis whose places are `start`, `start + step` and so on along an `axis` of an input.
struct AxisOrigin {
  /// It may have to open the input again.
  using Source = std::function<std::shared_ptr<const Auxiliaries>()>;

  /// One for each input or file.
  std::shared_ptr<const Source> source{};
  int axis = 0;
  Index start = 0;
  Index count = 0;
  Index step = 1;
};

/// The name and the coordinates of one axis of an array. It may have neither.
struct Axis {
  std::string name{};
  Index length = 0;
  /// Whether this program gave it the name. Its dimension is then called after the result, as in
  /// `result_frequency`.
  bool is_made = false;
  /// Further names that the user may know it by: any other of its dimension, and the dataset's label for it.
  std::string alias{};
  std::string label{};

  /// Null if there are no coordinates.
  CoordinateTypePointer type{};
  /// Reads or computes some of them. It keeps none, since an axis may be longer than memory.
  std::function<Cells(Index start, Index count)> cells{};

  /// For frequencies: the axis that was transformed.
  std::shared_ptr<const Axis> untransformed{};
  /// For an axis that a reshape has made of several: those.
  std::shared_ptr<const std::vector<Axis>> merged{};
  /// Its stretches, end to end. Null unless their inputs have auxiliary variables.
  std::shared_ptr<const std::vector<AxisOrigin>> origins{};

  /// Whether the user has placed it, by a slice, a flip, a roll or an option. It then need not line up with
  /// the axes of other operands.
  bool is_rearranged = false;

  [[nodiscard]] bool is_named() const { return !name.empty(); }

  /// The same name for an axis of another length, without coordinates.
  [[nodiscard]] Axis resized(Index new_length) const {
    return {.name = name,
            .length = new_length,
            .is_made = is_made,
            .alias = alias,
            .label = label,
            .is_rearranged = is_rearranged};
  }

  /// Whether its coordinates are numbers.
  [[nodiscard]] bool is_numbered() const { return type && type->holds != CoordinateType::Holds::texts; }

  /// The coordinate at one `place` of an axis that is numbered.
  [[nodiscard]] long double number(Index place) const { return type->numbers(cells(place, 1))[0]; }

  /// Whether neither has coordinates, or both have some of one type and in the same units.
  [[nodiscard]] bool is_like(const Axis& other) const;

  /// Whether they have the same name, length and coordinates.
  [[nodiscard]] bool is_same_as(const Axis& other) const;

  /// Whether they are equally long and name the same places, within rounding and whatever their stored types
  /// and epochs. That holds too if either has no coordinates.
  [[nodiscard]] bool has_coordinates_of(const Axis& other) const;

  /// The places `start`, `start + step` and so on. The step may be negative.
  [[nodiscard]] Axis sliced(Index start, Index count, Index step = 1) const;

  /// As by `numpy.roll`, for a shift from 0 to the length.
  [[nodiscard]] Axis rolled(Index shift) const;

  /// The distance from each coordinate to the next, if it is the same throughout, as that of months is taken
  /// to be. Of a long axis, it looks at 64 stretches: a missing one would move all that follow it.
  [[nodiscard]] std::optional<double> spacing() const;

  /// The unit of that distance: "days" for "days since 2000-01-01". It may be empty.
  [[nodiscard]] std::string spacing_unit() const;
};

/// One for each axis of an array.
using Axes = std::vector<Axis>;

[[nodiscard]] Axes unnamed_axes(const Shape& shape);

/// An axis whose coordinates are computed.
[[nodiscard]] Axis made_axis(std::string name, Index length, std::function<double(Index)> coordinate,
                             const std::string& units = "");

/// The `parts`, end to end. It has their name if they agree on one, and their coordinates if those
/// convert to the units of the first.
[[nodiscard]] Axis joined_axes(const std::vector<Axis>& parts);

/// The coordinates of parts that begin at `starts`, whose last entry is where they end. `part` is asked for
/// one when it is read. They are converted to `type`.
[[nodiscard]] std::function<Cells(Index, Index)> joined_cells(Shape starts, CoordinateTypePointer type,
                                                              std::function<Axis(Index)> part);

/// The place of the axis with this `name`. Throws InputError, about `subject`, if there is none.
[[nodiscard]] int axis_named(const Axes& axes, const std::string& name, const std::string& subject);

/// An integer, or else the place of the axis with that name.
[[nodiscard]] Index parse_axis(std::string_view word, const Axes& axes, const std::string& subject);

}  // namespace crunch
