#include "files/conventions/named_axes.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <algorithm>

#include "crunch/core/error.hpp"
#include "files/conventions/netcdf.hpp"
#include "files/conventions/nexus.hpp"
#include "files/conventions/stored_coordinates.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"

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

/// Reads them from their file when they are asked for. Most lists are short, and need it no more.
Axis with_coordinates(Axis axis, Id dataset, const StoredCoordinates& stored) {
  constexpr Index most_held = 4096;
  const auto first = std::make_shared<const Cells>(
      read_cells(dataset, *stored.type, select(whole({std::min(axis.length, most_held)}))));
  axis.type = stored.type;
  axis.cells = [=](Index start, Index count) {
    if (start + count > std::ssize(*first)) return stored.read(select({{start}, {count}}));
    return Cells(first->begin() + start, first->begin() + start + count);
  };
  return axis;
}

/// The axis of a histogram's bins, from that of their edges.
Axis centres_between(const Axis& edges) {
  Axis centres = edges.resized(edges.length - 1);
  centres.type = edges.type->widened(CoordinateType::Holds::reals);
  centres.cells = [edges](Index start, Index count) {
    const std::vector<long double> ends = edges.type->numbers(edges.cells(start, count + 1));
    const auto middle = [&](Index i) { return static_cast<double>((ends[i] + ends[i + 1]) / 2); };
    return made_axis("", count, middle).cells(0, count);
  };
  return centres;
}

/// Gives `axis` the coordinates in `dataset`, if that is a list of as many numbers or texts. In NeXus it may
/// have one more. Returns the files that hold them.
std::vector<std::string> take_coordinates(Id dataset, Axis& axis, bool may_be_edges = false) {
  const StoredCoordinates stored(dataset);
  if (!stored.type) return {};
  if (stored.shape == Shape{axis.length}) {
    axis = with_coordinates(axis, dataset, stored);
  } else if (may_be_edges && stored.shape == Shape{axis.length + 1} &&
             stored.type->holds != CoordinateType::Holds::texts) {
    axis = centres_between(with_coordinates(axis.resized(axis.length + 1), dataset, stored));
  }
  return stored.files;
}

}  // namespace

NamedAxes axes_of(Id file, const std::string& path, Id dataset, const Shape& shape, bool must_be_read) {
  NamedAxes named{unnamed_axes(shape)};
  const std::vector<std::string> nexus = nexus_axes(file, path, rank_of(dataset));
  for (std::size_t i = 0; i < nexus.size(); ++i) {
    Axis& axis = named.axes[i];
    const std::string label = label_of(dataset, i);
    Handle scale = dimension_of(dataset, i);
    const bool is_nexus = !scale.is_open() && !nexus[i].empty();
    if (scale.is_open()) axis = named_by(scale, label, shape[i]);
    if (!axis.is_named()) {
      axis = {.name = is_nexus ? link_of(nexus[i]) : as_link_name(label),
              .length = shape[i],
              .alias = axis.alias,
              .label = label};
    }
    if (is_nexus) scale = find_object(file, nexus[i]);
    if (H5Iget_type(scale) != H5I_DATASET || !axis.is_named() || !has_coordinates(scale)) continue;
    try {
      std::ranges::move(take_coordinates(scale, axis, is_nexus), std::back_inserter(named.files));
    } catch (const InputError& error) {
      if (!must_be_read) continue;
      throw InputError(
          fmt::format("has coordinates along {} whose dataset {}; --by-position goes on without them",
                      axis.name, error.what()));
    }
  }
  return named;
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
