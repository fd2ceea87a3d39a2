#include "crunch/arrays/detail/map.hpp"

#include <optional>
#include <stdexcept>

namespace crunch::detail::arrays {
namespace {

/// Nothing if it has too many axes.
std::optional<MapArray> box_of(const AnyArray& array, const Map& map) {
  MapArray box{static_cast<std::byte*>(array.data),
               static_cast<int>(array.type.bytes()),
               {.count = map.count, .rank = 0}};
  Batch<1>& places = box.places;
  for (auto axis = std::ssize(map.shape) - 1; axis >= 0; --axis) {
    box.data += map.start[axis] * array.strides[axis] * box.bytes;
    const auto extent = static_cast<int>(map.shape[axis]);
    if (extent == 1) continue;
    const int last = places.rank - 1;
    if (last >= 0 && array.strides[axis] == places.strides[last][0] * places.extents[last].value()) {
      places.extents[last] = Divisor(places.extents[last].value() * extent);
    } else if (places.rank == Batch<1>::max_rank) {
      return std::nullopt;
    } else {
      places.extents[places.rank] = Divisor(extent);
      places.strides[places.rank++] = {array.strides[axis]};
    }
  }
  places.rank = std::max(places.rank, 1);
  return box;
}

void cut_into_maps(Map map, const std::vector<AnyArray>& arrays, BlockedAxis blocked,
                   const std::function<void(const Map&)>& launch) {
  const Index count = element_count(map.shape);
  map.arrays.clear();
  if (count <= Map::max_count) {
    map.count = static_cast<int>(count);
    for (const AnyArray& array : arrays) {
      if (const std::optional<MapArray> box = box_of(array, map)) map.arrays.push_back(*box);
    }
    if (map.arrays.size() == arrays.size()) return launch(map);
  }
  // Cutting between blocks makes a box smaller, but leaves it as many axes.
  const bool cuts_blocks =
      count > Map::max_count && blocked.axis >= 0 && map.shape[blocked.axis] > blocked.block;
  int axis = 0;
  while (axis == blocked.axis ? !cuts_blocks : map.shape[axis] == 1) ++axis;
  const Index extent = map.shape[axis];
  map.shape[axis] = round_up(extent / 2, axis == blocked.axis ? blocked.block : 1);
  cut_into_maps(map, arrays, blocked, launch);
  map.start[axis] += map.shape[axis];
  map.shape[axis] = extent - map.shape[axis];
  cut_into_maps(map, arrays, blocked, launch);
}

}  // namespace

void require_launchable(const Chain& chain, const std::vector<AnyArray>& operands, const Shape& shape) {
  if (!chain.is_within_bounds()) throw std::invalid_argument("a chain is empty, or too long for one kernel");
  const auto is_given = [&](const Chain::Step& step) {
    if (step.kind != Chain::Kind::operand) return true;
    const AnyArray& array = operands[step.arguments[0]];
    return array.type == step.type && array.shape == shape && array.strides.size() == shape.size();
  };
  if (std::ssize(operands) != chain.count(Chain::Kind::operand) ||
      !std::ranges::all_of(chain.steps(), is_given)) {
    throw std::invalid_argument("each operand must have the call's type and the result's shape");
  }
}

Program program_for(const Chain& chain, const std::vector<AnyArray>& operands, const Machine& machine) {
  // With more, a GPU's scratch holds fewer lanes than its registers do.
  constexpr int free_slots = 3;
  Program program = lower(chain, !machine.is_cpu);
  if (machine.is_cpu) return program;
  if (!program.has_room_for(0)) throw std::invalid_argument("a chain holds too much for one kernel");
  const Index part_bytes = std::max<Index>(program.widest_part_bytes, chain.result_type().real().bytes());
  if (program.slots <= free_slots || part_bytes > Program::late_part_bytes) return program;
  // A broadcast operand comes from a cache, so it needn't hold a slot from the start.
  unsigned late = 0;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    for (std::size_t axis = 0; axis < operands[k].shape.size(); ++axis) {
      if (operands[k].shape[axis] > 1 && operands[k].strides[axis] == 0) late |= 1U << k;
    }
  }
  return late == 0 ? program : lower(chain, true, late);
}

void for_each_map(const Program& program, const std::vector<AnyArray>& arrays, const Shape& shape,
                  BlockedAxis blocked, const std::function<void(const Map&)>& launch) {
  cut_into_maps({&program, {}, Shape(shape.size()), shape}, arrays, blocked, launch);
}

}  // namespace crunch::detail::arrays
