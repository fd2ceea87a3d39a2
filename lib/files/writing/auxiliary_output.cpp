#include "files/writing/auxiliary_output.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "crunch/core/error.hpp"
#include "files/conventions/netcdf.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"
#include "files/writing/carried_variable.hpp"

namespace crunch::h5 {
namespace {

/// Writes the auxiliary variables of one dataset.
class AuxiliaryWriter {
 public:
  using Variable = Auxiliaries::Variable;

  AuxiliaryWriter(Id file, const Dimension::Use& use) : file_(file), path_(use.path), result_(use.result) {}

  void add_axis(const Dimension& dimension, const Dimension::Use& use) {
    axes_.resize(std::max<std::size_t>(axes_.size(), use.axis + 1));
    dimensions_.resize(axes_.size());
    if (dimension.axis.is_named()) axes_[use.axis] = use.own;
    dimensions_[use.axis] = &dimension;
  }

  void write() {
    for (int axis = 0; axis < std::ssize(axes_); ++axis) {
      const auto source = auxiliaries_along(axes_[axis]);
      if (!source) continue;
      if (axes_[axis].type && !dimensions_[axis]->exists) {
        add_bounds(axis, source->axes[axes_[axis].origins->front().axis].name, dimensions_[axis]->path,
                   *axes_[axis].type);
      }
      for (const Variable& variable : source->variables) add_coordinates(axis, variable);
    }
    if (names_.empty()) return;
    write_attributes(open_object(file_, path_), {{"coordinates", names_}});
  }

 private:
  void add_coordinates(int axis, const Variable& variable) {
    if (!variable.bounded.empty() || done_.contains(variable.name)) return;
    const auto carried = CarriedVariable::along(axes_, axis, variable);
    if (!carried) return;
    done_.insert(variable.name);
    const auto [path, is_new] = place(*carried, variable);
    if (path.empty()) return;
    names_ += (names_.empty() ? "" : " ") + link_of(path);
    if (is_new) add_bounds(axis, variable.name, path, *carried->type);
  }

  /// For the coordinates that the input calls `name`, and that the result has at `path` with this `type`.
  void add_bounds(int axis, const std::string& name, const std::string& path, const CoordinateType& type) {
    const Handle coordinates = open_object(file_, path);
    const auto source = auxiliaries_along(axes_[axis]);
    for (const Variable& bounds : source->variables) {
      if (bounds.bounded != name || has_attribute(coordinates, bounds.attribute.c_str())) continue;
      auto carried = CarriedVariable::along(axes_, axis, bounds);
      if (!carried || !conversion_between(carried->type->units, type.units)) continue;
      // Readers take bounds to be in the units of their coordinates.
      if (carried->type->units.text != type.units.text)
        carried->type = type.widened(CoordinateType::Holds::reals);
      const std::string placed = place(*carried, bounds).first;
      if (!placed.empty()) write_attributes(coordinates, {{bounds.attribute, link_of(placed)}});
    }
  }

  /// Where the file has it now, and whether it was written for that. No path if it can have no name.
  std::pair<std::string, bool> place(const CarriedVariable& carried, const Variable& variable) {
    const bool may_share = std::ranges::all_of(
        carried.axes, [&](int axis) { return axis == Variable::own || dimensions_[axis]->result.empty(); });
    const std::string plain = path_in(group_of(path_), variable.name);
    for (const std::string& path : {plain, result_ + "_" + variable.name}) {
      // Blanks separate the names in an attribute.
      if ((path == plain && !may_share) || link_of(path).find(' ') != std::string::npos) continue;
      if (has_link(file_, path)) {
        if (holds(path, carried)) return {path, false};
        continue;
      }
      create(path, carried, variable, path == plain ? "" : result_);
      return {path, true};
    }
    return {};
  }

  [[nodiscard]] bool holds(const std::string& path, const CarriedVariable& carried) const try {
    const Handle dataset = find_object(file_, path);
    if (H5Iget_type(dataset) != H5I_DATASET) return false;
    const StoredCoordinates there(dataset);
    if (!there.type || there.shape != carried.shape) return false;
    for (unsigned i = 0; i < carried.axes.size(); ++i) {
      if (carried.axes[i] == Variable::own) continue;
      const Handle scale = dimension_of(dataset, i);
      if (!scale.is_open() || path_of(scale) != dimensions_[carried.axes[i]]->path) return false;
    }
    return carried.all_parts([&](const Region& part, const Cells& cells) {
      return are_same_places(cells, *carried.type, read_cells(dataset, *there.type, select(part)),
                             *there.type, 0);
    });
  } catch (const InputError&) {
    return false;
  }

  void create(const std::string& path, const CarriedVariable& carried, const Variable& variable,
              const std::string& owner) {
    Handle dataset = create_dataset(file_, path, file_type_of(*carried.type), carried.shape, H5P_DEFAULT);
    carried.all_parts([&](const Region& part, const Cells& cells) {
      write_cells(dataset, *carried.type, part, cells);
      return true;
    });
    write_attributes_of(*carried.type, dataset);
    write_attributes(dataset, {{dimension_attribute, variable.name}});
    if (!owner.empty()) write_attributes(dataset, {{result_attribute, owner}});
    writing(H5Dclose(dataset.release()));

    std::vector<Dimension> attached;
    for (const int axis : carried.axes) {
      Dimension dimension = axis == Variable::own
                                ? own_dimension(variable.own_dimension, carried.shape.back())
                                : Dimension{dimensions_[axis]->path, dimensions_[axis]->axis, "", true};
      dimension.uses = {{path, std::ssize(attached)}};
      attached.push_back(std::move(dimension));
    }
    attach_dimensions(file_, attached);
  }

  /// Such as the two ends of a cell. It is `name`, or `name_2` and so on.
  [[nodiscard]] Dimension own_dimension(const std::string& name, Index length) const {
    for (int number = 1;; ++number) {
      const std::string path =
          path_in(group_of(path_), number == 1 ? name : name + "_" + std::to_string(number));
      const Axis axis{.name = name, .length = length};
      if (!has_link(file_, path)) {
        write_attributes(create_dataset(file_, path, H5T_IEEE_F32BE, {length}, H5P_DEFAULT),
                         {{dimension_attribute, name}});
        return {path, axis};
      }
      const Handle there = find_object(file_, path);
      const bool fits =
          H5Iget_type(there) == H5I_DATASET && text_attribute(there, "CLASS") == "DIMENSION_SCALE" &&
          file_of(there) == file_of(file_) && shape_of_space(Handle(H5Dget_space(there))) == Shape{length};
      if (fits) return {path, axis, "", true};
    }
  }

  Id file_;
  std::string path_;
  std::string result_;
  Axes axes_;
  std::vector<const Dimension*> dimensions_;
  std::set<std::string> done_;
  /// What the `coordinates` attribute will hold.
  std::string names_;
};

}  // namespace

void add_auxiliaries(Id file, const std::vector<Dimension>& dimensions) {
  std::map<std::string, AuxiliaryWriter> writers;
  for (const Dimension& dimension : dimensions) {
    for (const Dimension::Use& use : dimension.uses)
      writers.try_emplace(use.path, file, use).first->second.add_axis(dimension, use);
  }
  for (auto& [path, writer] : writers) writer.write();
}

}  // namespace crunch::h5
