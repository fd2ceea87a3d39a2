#include "files/writing/carried_variable.hpp"

#include <algorithm>

#include "crunch/core/error.hpp"

namespace crunch::h5 {
namespace {

bool has_several_sources(const std::vector<AxisOrigin>& origins) {
  return std::ranges::count(origins, origins[0].source, &AxisOrigin::source) < std::ssize(origins);
}

/// The axis of the `result` that comes from an input's axis like this one.
std::optional<int> axis_from(const Axes& result, const Axis& input) {
  for (int i = 0; i < std::ssize(result); ++i) {
    const auto source = auxiliaries_along(result[i]);
    if (source && source->axes[result[i].origins->front().axis].name == input.name) return i;
  }
  return std::nullopt;
}

/// The extents of a variable, without those that an index has taken away.
Shape kept_extents(const Auxiliaries::Variable& variable) {
  Shape extents;
  for (std::size_t i = 0; i < variable.axes.size(); ++i) {
    if (variable.axes[i] != Auxiliaries::Variable::dropped) extents.push_back(variable.hyperslab.count[i]);
  }
  return extents;
}

bool lies_within(const AxisOrigin& origin, Index extent) {
  return std::max(origin.start, origin.start + (origin.count - 1) * origin.step) < extent;
}

}  // namespace

std::optional<CarriedVariable> CarriedVariable::along(const Axes& result, int axis,
                                                      const Variable& variable) {
  const int own_axis = result[axis].origins->front().axis;
  if (std::ranges::count(variable.axes, own_axis) == 0) return std::nullopt;
  const auto source = auxiliaries_along(result[axis]);
  CarriedVariable carried;
  carried.name_ = variable.name;
  for (const int input_axis : variable.axes) {
    if (input_axis == own_axis) carried.leading_ = carried.axes.size();
    if (input_axis == Variable::own)
      carried.add_axis(Variable::own, {{.count = variable.hyperslab.count.back()}});
    if (input_axis < 0) continue;
    const std::optional<int> found =
        input_axis == own_axis ? axis : axis_from(result, source->axes[input_axis]);
    if (!found) return std::nullopt;
    carried.add_axis(*found, *result[*found].origins);
  }
  int joined_axes = 0;
  for (std::size_t i = 0; i < carried.axes.size(); ++i) {
    if (!has_several_sources(carried.stretches_[i].origins)) continue;
    carried.leading_ = i;
    ++joined_axes;
  }
  return joined_axes <= 1 && carried.unite_types() ? std::optional(carried) : std::nullopt;
}

void CarriedVariable::add_axis(int axis, std::vector<AxisOrigin> origins) {
  Stretches& added = stretches_.emplace_back(Stretches{std::move(origins)});
  for (const AxisOrigin& origin : added.origins) added.starts.push_back(added.starts.back() + origin.count);
  axes.push_back(axis);
  shape.push_back(added.starts.back());
}

bool CarriedVariable::unite_types() {
  for (const AxisOrigin& origin : stretches_[leading_].origins) {
    const auto source = (*origin.source)();
    const Variable* const variable = source ? source->find(name_) : nullptr;
    const Shape extents = variable != nullptr ? kept_extents(*variable) : Shape{};
    if (extents.size() != axes.size() || !lies_within(origin, extents[leading_])) return false;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const auto fits = [&](const AxisOrigin& other) { return lies_within(other, extents[i]); };
      if (i != leading_ && !std::ranges::all_of(stretches_[i].origins, fits)) return false;
    }
    type = type ? type_for_both(type, variable->stored.type) : variable->stored.type;
    if (!type) return false;
  }
  return true;
}

bool CarriedVariable::all_parts(const std::function<bool(const Region&, const Cells&)>& visit) const {
  Shape counts;
  for (const Stretches& along : stretches_) counts.push_back(std::ssize(along.origins));
  Shape chosen(counts.size(), 0);
  do {
    Region box;
    std::vector<AxisOrigin> places;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      places.push_back(stretches_[i].origins[chosen[i]]);
      box.start.push_back(stretches_[i].starts[chosen[i]]);
      box.count.push_back(places[i].count);
    }
    if (box.size() == 0) continue;
    const auto source = (*places[leading_].source)();
    const Variable* const variable = source ? source->find(name_) : nullptr;
    if (variable == nullptr) throw InputError("an input lost its variable " + name_ + " during the run");
    const Partition tiles(whole(box.count), run_tile(box.count, cells_at_once * 4));
    for (Index i = 0; i < tiles.size(); ++i) {
      if (!visit(box.part(tiles[i]), read(*variable, places, tiles[i]))) return false;
    }
  } while (advance(chosen, counts));
  return true;
}

/// The library reads only forwards, so an axis that runs backwards is turned round here.
Cells CarriedVariable::read(const Variable& variable, const std::vector<AxisOrigin>& places,
                            const Region& tile) const {
  Hyperslab hyperslab = variable.hyperslab;
  Shape strides = dense_strides(tile.count);
  Index first = 0;
  for (std::size_t stored = 0, i = 0; stored < variable.axes.size(); ++stored) {
    if (variable.axes[stored] == Variable::dropped) continue;
    const bool is_reversed = places[i].step < 0;
    const Index least =
        places[i].start + (tile.start[i] + (is_reversed ? tile.count[i] - 1 : 0)) * places[i].step;
    hyperslab.start[stored] += least * hyperslab.step[stored];
    hyperslab.count[stored] = tile.count[i];
    hyperslab.step[stored] *= std::abs(places[i].step);
    if (is_reversed) first += (tile.count[i] - 1) * std::exchange(strides[i], -strides[i]);
    ++i;
  }
  Cells forwards = variable.stored.read(hyperslab);
  Cells cells;
  Shape place(tile.count.size(), 0);
  do cells.push_back(std::move(forwards[first + offset_of(place, strides)]));
  while (advance(place, tile.count));
  return type->converted(std::move(cells), *variable.stored.type);
}

}  // namespace crunch::h5
