#include "engine/stream/steps.hpp"

#include <algorithm>
#include <map>
#include <typeinfo>

#include "crunch/core/work_loan.hpp"
#include "engine/stream/convert.hpp"

namespace crunch::stream {
namespace {

/// The kernel of such a step carries its sums from one slab to the next.
bool has_cut_sum(const graph::Pass& pass, const graph::Step& step) {
  return step.place.ties.back().axis == pass.grid.summed_axis();
}

}  // namespace

std::string work_of(const graph::Call& call) {
  const graph::Node& node = *call.node;
  std::string text = call.name.substr(0, call.name.find(" on line ")) + " " + typeid(node).name();
  for (const auto* arrays : {&node.grid().operands, &node.grid().results}) {
    for (const graph::Binding& array : *arrays) text.append(to_string(array.shape)).append(array.type.name());
  }
  return text + node.settings();
}

Steps::Steps(const graph::Graph& graph, const graph::Pass& pass) : pass_(pass) {
  std::map<std::string, std::vector<std::size_t>> kernels_by_work;
  const auto kernel_for = [&](const graph::Step& step, const graph::Call& call) {
    if (pass.steps.size() > 1 && !has_cut_sum(pass, step)) {
      std::vector<std::size_t>& alike = kernels_by_work[work_of(call)];
      for (const std::size_t number : alike) {
        if (kernels_[number].place->ties == step.place.ties) return kernels_[number].kernel.get();
      }
      alike.push_back(kernels_.size());
    }
    return kernels_.emplace_back(OwnedKernel{&step.place, call.node->plan()}).kernel.get();
  };
  for (const graph::Step& step : pass.steps) {
    Planned& planned = steps_.emplace_back(Planned{&step, nullptr, nullptr});
    if (!step.call) continue;
    planned.node = graph.calls()[*step.call].node.get();
    planned.kernel = kernel_for(step, graph.calls()[*step.call]);
  }
}

Index Steps::outcome_bytes(const Shape& tile) const {
  Index bytes = 0;
  for (const auto& [step, node, kernel] : steps_) {
    if (kernel == nullptr) continue;
    const auto& outcomes = node->grid().outcomes;
    if (outcomes) bytes = std::max(bytes, element_count(outcomes->largest(step->place.largest(tile))));
  }
  return bytes;
}

Index Steps::own_bytes(const Shape& tile) const {
  Index bytes = 0;
  for (const auto& [place, kernel] : kernels_) {
    const Region largest = whole(place->largest(tile));
    bytes += kernel->bytes(largest) - kernel->work_bytes(largest);
  }
  return bytes;
}

Index Steps::work_bytes(const Shape& tile) const {
  Index bytes = 0;
  for (const OwnedKernel& owned : kernels_) bytes = std::max(bytes, owned.loan_bytes(tile));
  return bytes;
}

Index Steps::OwnedKernel::loan_bytes(const Shape& tile) const {
  constexpr Index for_alignment = 1024;
  const Index bytes = kernel->work_bytes(whole(place->largest(tile)));
  return bytes == 0 ? 0 : bytes + for_alignment;
}

Footprint Steps::footprint(const Shape& tile) const {
  Footprint bytes{.shared = outcome_bytes(tile) + own_bytes(tile) + work_bytes(tile)};
  for (std::size_t buffer = 0; buffer < pass_.buffers.size(); ++buffer)
    bytes.between += pass_.buffer_bytes(buffer, tile);
  return bytes;
}

void Steps::allocate(const Device& device, const Shape& tile) {
  std::byte* const work = work_bytes(tile) > 0 ? Device::allocate(work_bytes(tile)) : nullptr;
  for (const OwnedKernel& owned : kernels_) {
    const WorkLoan loan({work, static_cast<std::size_t>(owned.loan_bytes(tile))}, Device::allocate);
    owned.kernel->reserve(device.queue(), whole(owned.place->largest(tile)));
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
    graph::Slab own{.region = step->place.part(slab), .call = step};
    if (own.region.size() == 0 || (!step->is_summing && !pass_.grid.finishes(slab))) continue;
    for (const int i : step->operands) own.operands.push_back({arrays_[i], pass_.arrays[i].part(slab).count});
    for (const int i : step->results) own.results.push_back({arrays_[i], pass_.arrays[i].part(slab).count});
    for (StepObserver* observer : observers) {
      for (const graph::Array& result : own.results) observer->before_overwriting(device, result.data);
    }
    if (kernel == nullptr) {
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
    if (kernel != nullptr && has_cut_sum(pass_, *step)) sums.push_back({&step->place, &node->grid(), kernel});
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
    if (planned.kernel != nullptr) text += (text.empty() ? "" : "; ") + planned.kernel->describe();
  }
  return text;
}

}  // namespace crunch::stream
