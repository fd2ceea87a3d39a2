#include "files/conventions/auxiliaries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/parse.hpp"
#include "crunch/core/error.hpp"
#include "files/conventions/netcdf.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"

namespace crunch {

const Auxiliaries::Variable* Auxiliaries::find(const std::string& name) const {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found == variables.end() ? nullptr : &*found;
}

Auxiliaries Auxiliaries::sliced(const h5::Slice& slice) const {
  const auto& [start, count, step] = slice.hyperslab;
  Auxiliaries part;
  for (const int axis : slice.axes) part.axes.push_back(axes[axis].resized(count[axis]));
  for (Variable variable : variables) {
    for (std::size_t i = 0; i < variable.axes.size(); ++i) {
      const int axis = variable.axes[i];
      if (axis == Variable::own) continue;
      variable.hyperslab.start[i] = start[axis];
      variable.hyperslab.count[i] = count[axis];
      variable.hyperslab.step[i] = step[axis];
      const auto kept = std::ranges::find(slice.axes, axis);
      variable.axes[i] =
          kept == slice.axes.end() ? Variable::dropped : static_cast<int>(kept - slice.axes.begin());
    }
    if (std::ranges::max(variable.axes) >= 0) part.variables.push_back(std::move(variable));
  }
  return part;
}

namespace h5 {
namespace {

using Variable = Auxiliaries::Variable;

constexpr std::array bounds_attributes{"bounds", "climatology"};

/// The datasets that an attribute names. A name is looked for beside the dataset, and then further up.
std::vector<std::string> paths_named_by(Id dataset, const std::string& path, const char* attribute) {
  std::vector<std::string> paths;
  const std::string names = text_attribute(dataset, attribute);
  for (const std::string_view name : split(names, ' ')) {
    for (std::string group = path; !name.empty() && group != "/" && !group.empty();) {
      group = group_of(group);
      const std::string candidate = name[0] == '/' ? std::string(name) : path_in(group, std::string(name));
      if (H5Iget_type(find_object(dataset, candidate)) != H5I_DATASET) continue;
      paths.push_back(candidate);
      break;
    }
  }
  return paths;
}

/// One that we wrote under another name says what it was called.
std::string variable_name(Id dataset) {
  const std::string name = text_attribute(dataset, dimension_attribute);
  return name.empty() ? link_of(path_of(dataset)) : name;
}

class AuxiliaryFinder {
 public:
  AuxiliaryFinder(Id dataset, const Axes& axes, std::vector<std::string>& warnings) : warnings_(warnings) {
    for (const Axis& axis : axes) found.axes.push_back(axis.resized(axis.length));
    for (int i = 0; i < rank_of(dataset); ++i) {
      const Handle scale = dimension_of(dataset, i);
      dimensions_.push_back(scale.is_open() ? path_of(scale) : "");
      if (scale.is_open() && axes[i].type) add_bounds(scale, axes[i].name, {i}, *axes[i].type);
    }
    for (const std::string& path : paths_named_by(dataset, path_of(dataset), "coordinates")) {
      const Handle variable = find_object(dataset, path);
      if (std::ranges::count(dimensions_, path) > 0 || !add(variable, axes_of(variable))) continue;
      const Variable added = found.variables.back();
      add_bounds(variable, added.name, added.axes, *added.stored.type);
    }
  }

  Auxiliaries found;

 private:
  [[nodiscard]] std::vector<int> axes_of(Id variable) const {
    std::vector<int> axes;
    for (int i = 0; i < rank_of(variable); ++i) {
      const Handle scale = dimension_of(variable, i);
      const auto place = scale.is_open() ? std::ranges::find(dimensions_, path_of(scale)) : dimensions_.end();
      axes.push_back(place == dimensions_.end() ? Variable::own
                                                : static_cast<int>(place - dimensions_.begin()));
    }
    return axes;
  }

  /// False if it does not fit the input.
  bool add(Id dataset, const std::vector<int>& axes) try {
    const StoredCoordinates stored(dataset);
    if (!stored.type || axes.empty() || axes[0] < 0 || stored.shape.size() != axes.size()) return false;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i] < 0 ? i + 1 < axes.size() : stored.shape[i] != found.axes[axes[i]].length) return false;
    }
    Variable variable{variable_name(dataset), stored, axes, select(whole(stored.shape))};
    if (axes.back() == Variable::own) {
      const Handle scale = dimension_of(dataset, axes.size() - 1);
      variable.own_dimension = scale.is_open() ? variable_name(scale) : "bounds";
    }
    if (found.find(variable.name) != nullptr) return false;
    found.variables.push_back(std::move(variable));
    return true;
  } catch (const InputError& error) {
    warnings_.push_back(
        fmt::format("loses its auxiliary variable {}, which {}", path_of(dataset), error.what()));
    return false;
  }

  void add_bounds(Id coordinates, const std::string& name, std::vector<int> axes,
                  const CoordinateType& type) {
    axes.push_back(Variable::own);
    for (const char* attribute : bounds_attributes) {
      for (const std::string& path : paths_named_by(coordinates, path_of(coordinates), attribute)) {
        if (!add(find_object(coordinates, path), axes)) continue;
        Variable& bounds = found.variables.back();
        bounds.bounded = name;
        bounds.attribute = attribute;
        if (bounds.stored.type->units.text.empty()) bounds.stored.type->units = type.units;
      }
    }
  }

  std::vector<std::string>& warnings_;
  /// The path of the scale of each of the dataset's axes, or empty.
  std::vector<std::string> dimensions_;
};

}  // namespace

Auxiliaries auxiliaries_of(Id dataset, const Axes& axes, std::vector<std::string>& warnings) {
  return AuxiliaryFinder(dataset, axes, warnings).found;
}

std::vector<std::string> auxiliary_paths(Id dataset, const std::string& path) {
  std::vector<std::string> paths = paths_named_by(dataset, path, "coordinates");
  for (const char* attribute : bounds_attributes)
    std::ranges::move(paths_named_by(dataset, path, attribute), std::back_inserter(paths));
  return paths;
}

std::shared_ptr<const Auxiliaries> auxiliaries_along(const Axis& axis) {
  return axis.origins && !axis.origins->empty() ? (*axis.origins->front().source)() : nullptr;
}

}  // namespace h5
}  // namespace crunch
