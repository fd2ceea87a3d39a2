#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/axes/units.hpp"
#include "crunch/core/scalar.hpp"

namespace crunch {

/// Coordinates as they are stored, each as its bytes. So integers and texts are copied exactly.
using Cells = std::vector<std::string>;

/// So many are worth one read or write.
inline constexpr Index cells_at_once = 1 << 16;

/// What cells mean. These are doubles or 64-bit integers; coordinates from a file have a type that derives
/// from this one.
struct CoordinateType {
  enum class Holds { reals, integers, texts };

  virtual ~CoordinateType() = default;

  /// For a type that holds numbers. A long double keeps nanoseconds since 1970 exact.
  [[nodiscard]] virtual std::vector<long double> numbers(const Cells& cells) const;

  /// A type of doubles or of 64-bit integers that has this one's units and attributes.
  [[nodiscard]] virtual std::shared_ptr<const CoordinateType> widened(Holds kind) const;

  /// How far storing may have moved a `number`.
  [[nodiscard]] long double rounding_of(long double number) const;

  /// The cells of the type `other` in this one, which is that type or what `type_for_both` gave for it.
  [[nodiscard]] Cells converted(Cells cells, const CoordinateType& other) const;

  /// Whether cells of both mean the same.
  [[nodiscard]] bool is_like(const CoordinateType& other) const {
    return storage == other.storage && units == other.units;
  }

  Holds holds = Holds::reals;
  Units units;
  /// Equal for types that store numbers in the same way.
  std::string storage = "f64";
  /// The distance between neighbouring stored numbers: as a part of their size, and that of packed integers.
  double relative_step = 0x1p-52;
  double absolute_step = 0;
};

using CoordinateTypePointer = std::shared_ptr<const CoordinateType>;

/// The type that holds the coordinates of both, in the units of the first. Null if there is none.
[[nodiscard]] CoordinateTypePointer type_for_both(const CoordinateTypePointer& first,
                                                  const CoordinateTypePointer& second);

/// Whether two lists name the same places, within the rounding of their types and the `tolerance`.
[[nodiscard]] bool are_same_places(const Cells& cells, const CoordinateType& type, const Cells& others,
                                   const CoordinateType& other_type, long double tolerance);

}  // namespace crunch
