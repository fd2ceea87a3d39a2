#include "engine/stream/slab_cost.hpp"

#include <algorithm>

#include "engine/stream/device.hpp"
#include "engine/stream/slab_plan.hpp"

namespace crunch::stream {
namespace {

constexpr double seconds_per_file_byte = 2e-10;
constexpr double seconds_per_system_call = 1e-6;

double part_bytes(const graph::Binding& array, const Region& slab) {
  return static_cast<double>(array.part(slab).size()) * static_cast<double>(array.type.bytes());
}

}  // namespace

SlabCost::SlabCost(const graph::Graph& graph, const graph::Pass& pass, Shape extents,
                   std::vector<graph::Binding> transfers, int threads)
    : graph_(graph),
      pass_(pass),
      extents_(std::move(extents)),
      transfers_(std::move(transfers)),
      // On a GPU, the host takes this long to queue the one or two kernels of a step.
      seconds_per_launch_(Device::is_gpu() ? 2e-5 : 5e-6),
      seconds_per_byte_(Device::is_gpu() ? 5e-13 : 1e-10 / threads) {}

double SlabCost::launch_seconds() const {
  return seconds_per_launch_ * static_cast<double>(pass_.steps.size());
}

double SlabCost::allocation_seconds(Index mirrored_bytes, Index device_bytes) {
  const auto mirrored = static_cast<double>(mirrored_bytes);
  const auto device = static_cast<double>(device_bytes);
  return Device::is_gpu() ? 1.3e-10 * mirrored + 5e-12 * device : 6e-10 * (mirrored + device);
}

double SlabCost::step_seconds(const graph::Step& step, const Region& slab) const {
  constexpr double weight_of_arithmetic = 4;
  constexpr double products_per_byte = 12;
  double bytes = 0;
  for (const int array : step.operands) bytes += part_bytes(pass_.arrays[array], slab);
  for (const int array : step.results) bytes += part_bytes(pass_.arrays[array], slab);
  if (!step.call) return seconds_per_launch_ + seconds_per_byte_ * bytes;
  const graph::Node& node = *graph_.calls()[*step.call].node;
  if (node.is_light()) return seconds_per_launch_ + seconds_per_byte_ * bytes;
  const double products =
      node.multiply_adds(step.place.part(slab)) * node.grid().results[0].type.real().bytes();
  return seconds_per_launch_ +
         seconds_per_byte_ * (weight_of_arithmetic * bytes + products / products_per_byte);
}

double SlabCost::seconds(const Shape& tile) const {
  // The second slab along each axis stands for all, since the first lacks a margin and straddles no item.
  Region slab = whole(tile);
  std::vector<double> counts;
  double slabs = 1;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    if (2 * tile[axis] <= extents_[axis]) slab.start[axis] = tile[axis];
    slabs *= counts.emplace_back(static_cast<double>(extents_[axis]) / static_cast<double>(tile[axis]));
  }
  double total = 0;
  for (const graph::Step& step : pass_.steps)
    total += step_seconds(step, slab) * (step.is_summing ? slabs : slabs / counts.back());
  for (const graph::Binding& array : transfers_) {
    // An array stays where it is while the slabs advance only along later axes that it doesn't have.
    double times = slabs;
    for (int axis = pass_.grid.summed_axis(); axis >= 0 && (counts[axis] == 1 || !array.runs_along(axis));
         --axis) {
      times /= counts[axis];
    }
    total += times * (seconds_per_file_byte * part_bytes(array, slab) +
                      seconds_per_system_call * static_cast<double>(runs_of(array, tile)));
  }
  return total;
}

Shape SlabCost::periods() const {
  Shape places(extents_.size(), 1);
  for (const graph::Step& step : pass_.steps) {
    for (const graph::Tie& tie : step.place.ties) {
      if (tie.axis != graph::untied) places[tie.axis] = std::max(places[tie.axis], tie.places_for(1));
    }
  }
  return places;
}

}  // namespace crunch::stream
