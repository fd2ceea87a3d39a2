#include "crunch/image/neighbourhood.hpp"

#include <limits>

#include "crunch/core/error.hpp"
#include "crunch/image/detail/tiles.hpp"

namespace crunch {
namespace {

detail::TileGrid tile_grid(const detail::TilePlan& plan, const ArrayPart<const void>& in,
                           const ArrayPart<void>& out) {
  detail::TileGrid grid{.rank = static_cast<int>(plan.axes.size()), .channels = Divisor(plan.channels)};
  Index in_stride = plan.channels;
  Index out_stride = plan.channels;
  Index teams = 1;
  for (int i = grid.rank - 1; i >= 0; --i) {
    const detail::PlanAxis& axis = plan.axes[i];
    const auto places = [&](const Shape& shape) {
      return element_count({shape.begin() + axis.begin, shape.begin() + axis.end});
    };
    const Index tiles = ceil_div(places(out.shape), axis.tile);
    teams *= tiles;
    if (teams > std::numeric_limits<int>::max()) throw InputError("the array has too many tiles to filter");
    grid.axes[i] = {.tiles = Divisor(static_cast<int>(tiles)),
                    .box = Divisor(static_cast<int>(axis.box())),
                    .tile = static_cast<int>(axis.tile),
                    .edge = axis.edge,
                    .extent = axis.extent,
                    .first = axis.is_filtered ? out.start[axis.begin] - axis.before : 0,
                    .held_start = axis.is_filtered ? in.start[axis.begin] : 0,
                    .held = places(in.shape),
                    .outputs = places(out.shape),
                    .in_stride = in_stride,
                    .out_stride = out_stride};
    in_stride *= places(in.shape);
    out_stride *= places(out.shape);
  }
  grid.teams = static_cast<int>(teams);
  grid.rows = static_cast<int>(plan.rows());
  grid.pitch = Divisor(static_cast<int>(plan.pitch()));
  grid.width = Divisor(static_cast<int>(plan.axes.back().tile * plan.channels));
  grid.output_rows = ceil_div(plan.passes.back().count, grid.pitch.value());
  return grid;
}

}  // namespace

NeighbourhoodFilter::NeighbourhoodFilter(Type type, const Shape& input, const Shape& output,
                                         const NeighbourhoodOptions& options, const Machine& machine)
    : plan_(detail::plan_tiles(type, input, output, options, machine)) {}

Index NeighbourhoodFilter::bytes() const {
  return std::ssize(plan_.terms) * Index{sizeof(detail::Term)} +
         std::ssize(plan_.passes) * Index{sizeof(detail::TilePass)};
}

void NeighbourhoodFilter::reserve(const ExecutionSpace& space) {
  if (passes_.size() > 0) return;
  terms_ = upload(space, "crunch::image::terms", plan_.terms);
  passes_ = upload(space, "crunch::image::passes", plan_.passes);
}

void NeighbourhoodFilter::operator()(const ExecutionSpace& space, const ArrayPart<const void>& in,
                                     const ArrayPart<void>& out) const {
  if (element_count(out.shape) == 0) return;
  require_reserved(passes_.size() > 0);
  const detail::TileWork work{.grid = tile_grid(plan_, in, out),
                              .in = in.data,
                              .out = out.data,
                              .terms = terms_.data(),
                              .passes = passes_.data(),
                              .pass_count = static_cast<int>(plan_.passes.size()),
                              .result = plan_.passes.back().to,
                              .slots = plan_.slots};
  if (plan_.is_direct) return detail::launch_direct(space, plan_, work);
  if constexpr (!on_gpu) {
    if (plan_.machine.is_cpu) return detail::launch_cpu_tiles(space, plan_, work);
  }
  if (plan_.method == detail::TileMethod::strip_sums)
    return detail::linked(detail::launch_strips)(space, plan_, work);
  detail::linked(detail::launch_gpu_tiles)(space, plan_, work);
}

std::string NeighbourhoodFilter::describe() const {
  constexpr std::array names{"sums",         "sums in runs",  "sums down strips", "extremes",
                             "network of 9", "network of 32", "median of 9",      "median of 25",
                             "median of 49", "bisection",     "sliding ranks"};
  Shape tile;
  for (const detail::PlanAxis& axis : plan_.axes) tile.push_back(axis.tile);
  const std::string name = names[static_cast<int>(plan_.method)];
  return plan_.is_direct ? name + ", direct" : name + " in tiles of " + to_string(tile);
}

}  // namespace crunch
