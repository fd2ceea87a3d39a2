#pragma once

#include "base/axes/axis.hpp"
#include "base/layout/region.hpp"
#include "files/hdf5/address.hpp"
#include "files/hdf5/handle.hpp"

// The values and attributes of coordinates, on their way from an input to a result.
namespace crunch::h5 {

/// A dataset of coordinates. Its file is not held open.
struct StoredCoordinates {
  /// Throws InputError if a filter or a source of it is missing.
  explicit StoredCoordinates(Id dataset);

  [[nodiscard]] Cells read(const Hyperslab& hyperslab) const;

  Address address;
  Shape shape;
  /// Null unless it holds numbers or texts.
  std::shared_ptr<CoordinateType> type;
  /// Every file that holds some of it.
  std::vector<std::string> files;
};

/// Reads from a dataset that is open, and has this `type`.
[[nodiscard]] Cells read_cells(Id dataset, const CoordinateType& type, const Hyperslab& hyperslab);

/// The type of a dataset that holds such coordinates.
[[nodiscard]] Handle file_type_of(const CoordinateType& type);

void write_cells(Id dataset, const CoordinateType& type, const Region& region, const Cells& cells);

/// Gives a dataset the attributes that such coordinates came with, but none that names another dataset.
void write_attributes_of(const CoordinateType& type, Id dataset);

/// Fills a dimension scale, and gives it those attributes.
void write_coordinates(Id scale, const Axis& axis);

}  // namespace crunch::h5
