#include "engine/stream/steps.hpp"

#include <algorithm>

#include "engine/stream/convert.hpp"

namespace crunch::stream {

Steps::Steps(const graph::Graph& graph, const graph::Pass& pass) : pass_(pass) {
  for (const graph::Step& step : pass.steps) {
    const graph::Node* node = step.call ? graph.calls()[*step.call].node.get() : nullptr;
    steps_.push_back({&step, node, node != nullptr ? node->plan() : nullptr});
  }
}

Index Steps::outcome_bytes(const Shape& tile) const {
  Index bytes = 0;
  for (const auto& [step, node, kernel] : steps_) {
    if (!kernel) continue;
    const auto& outcomes = node->grid().outcomes;
    if (outcomes) bytes = std::max(bytes, element_count(outcomes->largest(step->place.largest(tile))));
  }
  return bytes;
}

Footprint Steps::footprint(const Shape& tile) const {
  Footprint sum{.shared = outcome_bytes(tile)};
  for (const auto& [step, node, kernel] : steps_) {
    if (kernel) sum.shared += kernel->bytes(whole(step->place.largest(tile)));
  }
  for (std::size_t buffer = 0; buffer < pass_.buffers.size(); ++buffer)
    sum.between += pass_.buffer_bytes(buffer, tile);
  return sum;
}

void Steps::allocate(const Device& device, const Shape& tile) {
  for (auto& [step, node, kernel] : steps_) {
    if (kernel) kernel->reserve(device.queue(), whole(step->place.largest(tile)));
  }
  if (const Index bytes = outcome_bytes(tile); bytes > 0) outcomes_ = Device::allocate(bytes);
  arrays_.assign(pass_.arrays.size(), nullptr);
  for (std::size_t buffer = 0; buffer < pass_.buffers.size(); ++buffer) {
    std::byte* const data = Device::allocate(pass_.buffer_bytes(buffer, tile));
    for (const int array : pass_.buffers[buffer]) arrays_[array] = data;
  }
}

std::vector<SlabOutcomes> Steps::run(const Device& device, const Region& slab,
                                     const StepObservers& observers) const {
  std::vector<SlabOutcomes> troubled;
  for (const auto& [step, node, kernel] : steps_) {
    graph::Slab own{step->place.part(slab)};
    if (own.region.size() == 0 || (!step->is_summing && !pass_.grid.finishes(slab))) continue;
    for (const int i : step->operands) own.operands.push_back({arrays_[i], pass_.arrays[i].part(slab).count});
    for (const int i : step->results) own.results.push_back({arrays_[i], pass_.arrays[i].part(slab).count});
    if (!kernel) {
      const Region held = pass_.arrays[step->operands[0]].part(slab);
      copy_part(device.queue(), step->place.type, arrays_[step->operands[0]], held.count,
                own.region.within(held), arrays_[step->results[0]]);
      continue;
    }
    const auto& outcomes = node->grid().outcomes;
    const Region items = outcomes ? outcomes->part(own.region) : Region{};
    if (outcomes) own.outcomes = dense(reinterpret_cast<Outcome*>(outcomes_), items.count);
    kernel->run(device.queue(), own);
    for (StepObserver* observer : observers) observer->see(device, *step, own);
    if (!outcomes || !node->grid().finishes(own.region)) continue;
    std::vector<Outcome> found(items.size());
    device.copy_out(reinterpret_cast<std::byte*>(found.data()), outcomes_, items.size());
    if (std::ranges::count(found, Outcome::done) < items.size())
      troubled.push_back({step->call.value(), items, found});
  }
  return troubled;
}

std::vector<CutSum> Steps::cut_sums() const {
  std::vector<CutSum> sums;
  for (const auto& [step, node, kernel] : steps_) {
    if (kernel && step->place.ties.back().axis == pass_.grid.summed_axis())
      sums.push_back({&step->place, &node->grid(), kernel.get()});
  }
  return sums;
}

std::vector<std::span<std::byte>> Steps::carries(const Region& slab) const {
  std::vector<std::span<std::byte>> spans;
  for (const CutSum& sum : cut_sums())
    spans.push_back(sum.kernel->carry(graph::items_in(sum.place->part(slab))));
  return spans;
}

std::string Steps::describe() const {
  std::string text;
  for (const Planned& planned : steps_) {
    if (planned.kernel) text += (text.empty() ? "" : "; ") + planned.kernel->describe();
  }
  return text;
}

}  // namespace crunch::stream
