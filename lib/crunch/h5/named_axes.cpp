#include "crunch/h5/named_axes.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <algorithm>

#include "crunch/core/error.hpp"
#include "crunch/h5/attributes.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/netcdf.hpp"
#include "crunch/h5/open.hpp"
#include "crunch/h5/result_file.hpp"
#include "crunch/h5/stored_coordinates.hpp"

namespace crunch::h5 {
namespace {

std::string label_of(Id dataset, std::size_t axis) {
  const auto labels =
      find<std::vector<std::string>>(read_attributes(dataset, {"DIMENSION_LABELS"}), "DIMENSION_LABELS");
  return labels && axis < labels->size() ? (*labels)[axis] : "";
}

/// A label may be any text, but a dimension is a link in a group.
std::string as_link_name(std::string label) {
  std::ranges::replace(label, '/', '_');
  return label == "." ? "_" : label;
}

/// Our own dimensions are called after their result where the plain name is not theirs to take.
Axis named_by(Id scale, const std::string& label, Index length) {
  const std::string path = path_of(scale);
  const std::string link = path.substr(path.rfind('/') + 1);
  const std::string title = is_mere_dimension(scale) ? "" : text_attribute(scale, "NAME");
  Axis axis{.name = link, .length = length, .alias = title, .label = label};
  if (const std::string name = text_attribute(scale, dimension_attribute); !name.empty()) {
    axis.name = name;
    axis.alias = link;
  } else if (has_attribute(scale, result_attribute)) {
    axis.name = as_link_name(label.empty() ? title : label);
    axis.is_made = true;
    axis.alias = link;
  }
  return axis;
}

bool has_coordinates(Id scale) { return !is_mere_dimension(scale) && !path_of(scale).empty(); }

/// Gives `axis` the coordinates in `scale`, if that is a list of as many numbers or texts.
void take_coordinates(Id scale, Axis& axis) {
  const StoredCoordinates stored(scale);
  if (!stored.type || stored.shape != Shape{axis.length}) return;
  // Most lists are short, and need their file no more.
  constexpr Index most_held = 4096;
  const auto first = std::make_shared<const Cells>(
      read_cells(scale, *stored.type, select(whole({std::min(axis.length, most_held)}))));
  axis.type = stored.type;
  axis.cells = [=](Index start, Index count) {
    if (start + count > std::ssize(*first)) return stored.read(select({{start}, {count}}));
    return Cells(first->begin() + start, first->begin() + start + count);
  };
}

}  // namespace

Axes axes_of(Id dataset, const Shape& shape, std::vector<std::string>& warnings) {
  Axes axes = unnamed_axes(shape);
  const int rank = reading(H5Sget_simple_extent_ndims(Handle(reading(H5Dget_space(dataset)))));
  for (int i = 0; i < rank; ++i) {
    const std::string label = label_of(dataset, i);
    const Handle scale = dimension_of(dataset, i);
    if (scale.is_open()) axes[i] = named_by(scale, label, shape[i]);
    if (!axes[i].is_named())
      axes[i] = {.name = as_link_name(label), .length = shape[i], .alias = axes[i].alias, .label = label};
    try {
      if (scale.is_open() && axes[i].is_named() && has_coordinates(scale)) take_coordinates(scale, axes[i]);
    } catch (const InputError& error) {
      warnings.push_back(
          fmt::format("loses the coordinates of its axis {}: their dataset {}", axes[i].name, error.what()));
    }
  }
  return axes;
}

std::optional<Axis> dimension_at(const std::string& file, const std::string& path) try {
  const Handle opened = open_file(file);
  const Handle scale = open_object(opened, path);
  if (H5Iget_type(scale) != H5I_DATASET || H5DSis_scale(scale) <= 0 || file_of(scale) != file_of(opened))
    return std::nullopt;
  const Shape shape = shape_of_space(Handle(reading(H5Dget_space(scale))));
  if (shape.size() != 1) return std::nullopt;
  Axis axis = named_by(scale, "", variable_shape(scale, shape)[0]);
  if (has_coordinates(scale)) take_coordinates(scale, axis);
  return axis;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace crunch::h5
