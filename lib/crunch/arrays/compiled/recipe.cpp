#include "crunch/arrays/compiled/recipe.hpp"

#include <cstring>

#include "crunch/arrays/detail/operations.hpp"

namespace crunch::detail::arrays {
namespace {

/// Follows the values through the slots and the accumulator.
std::vector<Recipe::Step> steps_of(const Program& program) {
  std::vector<Recipe::Step> steps;
  std::array<int, Program::max_slots> in_slot{};
  for (const Instruction& instruction : program.instructions) {
    const auto number = static_cast<int>(steps.size());
    for (int k = 0; k < std::ssize(program.loads); ++k) {
      const auto [slot, before] = program.loads[k];
      if (slot != Source::none && before == number) in_slot[slot] = k;
    }
    const auto value = [&](int source) {
      if (source == Source::none) return Recipe::none;
      if (source == Source::accumulator) return Recipe::first_step + number - 1;
      return source >= 0 ? in_slot[source] : Recipe::first_constant + Source::constant(source);
    };
    steps.push_back(
        {instruction.code, {value(instruction.a), value(instruction.b), value(instruction.condition)}});
    if (instruction.kept != Source::none) in_slot[instruction.kept] = Recipe::first_step + number;
  }
  return steps;
}

bool has_small_offsets(const MapArray& array) {
  Index reach = 0;
  for (int axis = 0; axis < array.places.rank; ++axis)
    reach += (array.places.extents[axis].value() - 1) * std::abs(array.places.strides[axis][0]);
  return reach <= std::numeric_limits<int>::max();
}

ArrayArgument argument_of(const MapArray& array) {
  const Batch<1>& places = array.places;
  ArrayArgument argument{array.data, static_cast<u32>(places.strides[0][0]), {}};
  for (int axis = 1, period = 1; axis < places.rank; ++axis) {
    const int extent = places.extents[axis - 1].value();
    argument.axes[axis - 1] = {
        Divisor(period *= extent),
        static_cast<u32>(places.strides[axis][0] - extent * places.strides[axis - 1][0])};
  }
  return argument;
}

Recipe::Access access_of(const MapArray& array, int size) {
  using enum Recipe::Access;
  const Batch<1>& places = array.places;
  if (size == 1) return whole;
  if (places.rank > 1 && places.extents[0].value() % size != 0) return by_element;
  if (places.strides[0][0] == 0) return repeated;
  bool is_aligned =
      places.strides[0][0] == 1 && reinterpret_cast<std::uintptr_t>(array.data) % (size * array.bytes) == 0;
  for (int axis = 1; axis < places.rank; ++axis) is_aligned &= places.strides[axis][0] % size == 0;
  return is_aligned ? whole : by_element;
}

int widest_array_bytes(const Map& map) { return std::ranges::max(map.arrays, {}, &MapArray::bytes).bytes; }

/// As many elements as one instruction moves.
int packet_size(const Map& map) { return std::min(4, 16 / widest_array_bytes(map)); }

/// Enough for a lane to have so many `bytes` of an array on their way. A long chain gets fewer: it has other
/// work while it waits, and the time to compile it grows with each element.
int most_packets(const Map& map, int size, int bytes) {
  constexpr int most_stencils = 256;
  constexpr int most_elements = 16;
  const int elements = std::min({bytes / widest_array_bytes(map), most_elements,
                                 most_stencils / static_cast<int>(map.program->instructions.size())});
  return std::max(elements / size, 1);
}

void plan_stores(const Map& map, CompiledLaunch& launch) {
  Recipe& recipe = launch.recipe;
  recipe.size = packet_size(map);
  recipe.packets = most_packets(map, recipe.size, 32);
  const int team_elements = Recipe::lanes * recipe.packets * recipe.size;
  launch.arguments.full_teams = map.count / team_elements;
  launch.teams = map.count / team_elements + ceil_div(map.count % team_elements, Recipe::lanes);
  launch.lanes = Recipe::lanes;
}

/// A short step of a long axis has more of them than values, since it has all strands.
Index column_count(const Blocks& blocks) {
  return blocks.outer * blocks.count() * blocks.plan.strands * blocks.inner;
}

void plan_columns(const Map& map, const MapReduction& reduction, CompiledLaunch& launch) {
  const auto log_of = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };
  const Blocks& blocks = reduction.blocks;
  const int strands = blocks.plan.strands;
  const auto line = static_cast<int>(strands * blocks.inner);
  const auto count = static_cast<int>(column_count(blocks));
  const auto depth = static_cast<int>(std::min<Index>(ceil_div(blocks.terms, strands), ReducePlan::depth));
  Recipe& recipe = launch.recipe;
  recipe.reducer = static_cast<int>(reduction.reducer.index());
  recipe.parts = reduction.parts;
  recipe.has_strands = strands > 1;
  // A packet must not reach into the next term of its strand or the next item, nor leave too few lanes.
  constexpr int enough_lanes = 1 << 18;
  const auto is_too_wide = [&](int values) {
    return line % values != 0 || blocks.terms * blocks.inner % values != 0 || count / values < enough_lanes;
  };
  // The limbs of an exact sum fill a sector, so neighbouring lanes had better store neighbouring ones.
  const auto* const whole = std::get_if<WholeAdder>(&reduction.reducer);
  recipe.size = whole != nullptr && whole->partial != nullptr && strands == 1 ? 1 : packet_size(map);
  while (recipe.size > 1 && is_too_wide(recipe.size * recipe.parts)) recipe.size /= 2;
  recipe.packets = even_part(depth, most_packets(map, recipe.size, 64));

  const int per_lane = recipe.size * recipe.parts;
  const int most = Recipe::lanes * per_lane;
  const int per_team = recipe.has_strands ? most - most % line : most;
  launch.arguments.columns = {.count = count,
                              .per_lane = per_lane,
                              .per_team = per_team,
                              .terms = static_cast<int>(blocks.terms),
                              .log_strands = log_of(strands),
                              .log_parts = log_of(reduction.parts),
                              .inner = Divisor(static_cast<int>(blocks.inner)),
                              .line = Divisor(line),
                              .blocks = Divisor(static_cast<int>(blocks.count())),
                              .outer_pitch = blocks.outer_pitch,
                              .block_pitch = blocks.block_pitch,
                              .origin = reduction.origin};
  std::visit([&](const auto& reducer) { std::memcpy(launch.arguments.reducer, &reducer, sizeof(reducer)); },
             reduction.reducer);
  launch.teams = ceil_div(count, per_team);
  launch.lanes = round_up(per_team / per_lane, warp_lanes);
  if (recipe.has_strands)
    launch.scratch_bytes =
        Columns::slot(per_team) * (map.program->result_bytes / recipe.parts + int{sizeof(int)});
}

}  // namespace

std::optional<CompiledLaunch> plan_compiled(const Map& map, const MapReduction* reduction) {
  if (!std::ranges::all_of(map.arrays, has_small_offsets)) return std::nullopt;
  if (reduction != nullptr && column_count(reduction->blocks) > Batch<1>::max_count) return std::nullopt;
  CompiledLaunch launch{{.steps = steps_of(*map.program)}, {.count = static_cast<u32>(map.count)}};
  reduction == nullptr ? plan_stores(map, launch) : plan_columns(map, *reduction, launch);
  std::ranges::copy(map.program->constants, launch.arguments.constants);
  std::ranges::transform(map.arrays, launch.arguments.arrays, argument_of);
  for (const MapArray& array : map.arrays) {
    const Index step = array.places.strides[0][0];
    launch.recipe.arrays.push_back({array.bytes, array.places.rank,
                                    step == 0 || step == 1 ? std::optional<int>(step) : std::nullopt,
                                    access_of(array, launch.recipe.size)});
  }
  return launch;
}

}  // namespace crunch::detail::arrays
