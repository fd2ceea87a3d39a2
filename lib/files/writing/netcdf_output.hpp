#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/axes/axis.hpp"
#include "crunch/core/type.hpp"
#include "files/hdf5/handle.hpp"

// What makes our datasets variables to netCDF-4, and so to xarray: a dimension scale on every axis, and a
// name for each type that is no plain number.
namespace crunch::h5 {

struct Dimension {
  /// An `axis` of the dataset at `path`, which belongs to `result`.
  struct Use {
    std::string path;
    Index axis = 0;
    std::string result{};
    /// Datasets that share a dimension may differ in their auxiliary variables.
    Axis own{};
  };

  std::string path;
  /// Without coordinates, it is a mere dimension, with no values.
  Axis axis;
  /// The name of the result that it belongs to. Empty for one that has its axis's own name, and is there for
  /// all datasets of its group.
  std::string result{};
  /// Whether the file has it already.
  bool exists = false;
  std::vector<Use> uses{};
};

/// Makes its groups too.
[[nodiscard]] Handle create_dataset(Id file, const std::string& path, Id type, const Shape& shape,
                                    Id creation);

/// Makes the scales and attaches them. Their datasets must be there; a mere dimension's needs no storage.
void attach_dimensions(Id file, const std::vector<Dimension>& dimensions);

/// Takes the dataset at `path` out of the records of its scales, which would otherwise point at nothing.
void detach_dimensions(Id file, const std::string& path);

/// The datasets that have the one at `path` as a scale.
[[nodiscard]] std::vector<std::string> users_of_scale(Id file, const std::string& path);

/// Our dimensions and auxiliary variables that belong to no result, and that no datasets use but some of
/// `paths`.
[[nodiscard]] std::vector<std::string> dimensions_only_of(Id file, const std::vector<std::string>& paths);

/// Gives the file a named copy of `type`, unless it has one. netCDF hides a variable whose type has no name.
void name_type(Id file, Id type, const std::string& name);

}  // namespace crunch::h5
