#pragma once

#include "files/conventions/stored_coordinates.hpp"

namespace crunch {

/// The auxiliary coordinates and the cell bounds of an input, by the CF conventions (sections 5.2 and 7.1).
struct Auxiliaries {
  /// Such as `lat(site)`, `lat(y, x)` or `time_bnds(time, nv)`.
  struct Variable {
    /// In place of an axis of the input: one that an index has taken away, and one of the variable alone.
    static constexpr int dropped = -1;
    static constexpr int own = -2;

    std::string name;
    h5::StoredCoordinates stored;
    /// For each of its stored axes: the input's axis that it runs along.
    std::vector<int> axes;
    /// Its part that belongs to the input's slice.
    Hyperslab hyperslab;
    /// The name of its own axis, which is its last.
    std::string own_dimension{};
    /// For bounds: the name of the coordinates that they belong to, and the attribute by which those name
    /// them.
    std::string bounded{};
    std::string attribute{};
  };

  [[nodiscard]] const Variable* find(const std::string& name) const;

  /// Those of a slice of the input. A variable that has no axis of it left is dropped.
  [[nodiscard]] Auxiliaries sliced(const h5::Slice& slice) const;

  /// Of the input, without their coordinates.
  Axes axes{};
  std::vector<Variable> variables{};
};

namespace h5 {

/// Those that the `coordinates` attribute of a dataset names, and the bounds of these and of its `axes`. One
/// that can't be read is left out, with a predicate in `warnings`.
[[nodiscard]] Auxiliaries auxiliaries_of(Id dataset, const Axes& axes, std::vector<std::string>& warnings);

/// The paths of the datasets that this one names as its coordinates or its bounds.
[[nodiscard]] std::vector<std::string> auxiliary_paths(Id dataset, const std::string& path);

/// Those of the input that an axis begins with. Null if it has none.
[[nodiscard]] std::shared_ptr<const Auxiliaries> auxiliaries_along(const Axis& axis);

}  // namespace h5
}  // namespace crunch
