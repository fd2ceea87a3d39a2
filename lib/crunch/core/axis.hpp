#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "crunch/core/shape.hpp"

namespace crunch {

/// Coordinates as they are stored, each as its bytes. So integers and texts are copied exactly.
using Cells = std::vector<std::string>;

/// So many are worth one read or write.
inline constexpr Index cells_at_once = 1 << 16;

/// What cells mean. These are doubles; coordinates from a file have a type that derives from this one.
struct CoordinateType {
  virtual ~CoordinateType() = default;

  /// NaN for a cell that is no number.
  [[nodiscard]] virtual double number(const std::string& cell) const;

  std::string units;
  /// Equal for types whose cells mean the same.
  std::string likeness;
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
  std::shared_ptr<const CoordinateType> type{};
  /// Reads or computes some of them. It keeps none, since an axis may be longer than memory.
  std::function<Cells(Index start, Index count)> cells{};

  /// For frequencies: the axis that was transformed.
  std::shared_ptr<const Axis> untransformed{};

  [[nodiscard]] bool is_named() const { return !name.empty(); }

  /// The same name for an axis of another length, without coordinates.
  [[nodiscard]] Axis resized(Index new_length) const { return {name, new_length, is_made, alias, label}; }

  /// Whether neither has coordinates, or both have some of one type and in the same units.
  [[nodiscard]] bool is_like(const Axis& other) const;

  /// Whether they have the same name, length and coordinates.
  [[nodiscard]] bool is_same_as(const Axis& other) const;

  /// The places `start`, `start + step` and so on. The step may be negative.
  [[nodiscard]] Axis sliced(Index start, Index count, Index step = 1) const;

  /// As by `numpy.roll`, for a shift from 0 to the length.
  [[nodiscard]] Axis rolled(Index shift) const;

  /// The distance from each coordinate to the next, if it is the same throughout. Of a long axis, it looks at
  /// 64 stretches.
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

/// The `parts`, end to end. It has their name if they agree on one, and their coordinates if those are alike.
[[nodiscard]] Axis joined_axes(const std::vector<Axis>& parts);

/// The coordinates of parts that begin at `starts`, whose last entry is where they end. `part` is asked for
/// one when it is read.
[[nodiscard]] std::function<Cells(Index, Index)> joined_cells(Shape starts, std::function<Axis(Index)> part);

/// The place of the axis with this `name`. Throws InputError, about `subject`, if there is none.
[[nodiscard]] int axis_named(const Axes& axes, const std::string& name, const std::string& subject);

/// An integer, or else the place of the axis with that name.
[[nodiscard]] Index parse_axis(std::string_view word, const Axes& axes, const std::string& subject);

}  // namespace crunch
