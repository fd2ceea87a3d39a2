#include "engine/session/at_once.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/sys/stop.hpp"
#include "engine/ops/fusing/fusing.hpp"
#include "engine/session/session.hpp"
#include "engine/stream/convert.hpp"
#include "engine/stream/steps.hpp"

namespace crunch::session {
namespace {

using stream::Device;

/// Runs one call, and waits if it has outcomes. `memory` has the elements of its operands, and room for its
/// results.
void run_whole(const Device& device, const graph::Call& call, const graph::Kernel& kernel,
               const std::vector<std::shared_ptr<std::byte>>& memory) {
  const graph::Grid& grid = call.node->grid();
  graph::Slab slab{grid.region()};
  std::vector<std::shared_ptr<std::byte>> buffers;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const graph::Binding& operand = grid.operands[i];
    const Region part = operand.part(slab.region);
    std::byte* data = memory[call.operands[i]].get();
    if (part.count != operand.shape) {
      const stream::Resident all(whole(operand.shape), operand.type, memory[call.operands[i]]);
      data = all.place_of(part, nullptr);
      if (data == nullptr)
        data = all.load(
            device, part,
            buffers.emplace_back(Device::allocate_lasting(part.size() * operand.type.bytes())).get());
    }
    slab.operands.push_back({data, part.count});
  }
  for (std::size_t i = 0; i < call.results.size(); ++i)
    slab.results.push_back({memory[call.results[i]].get(), grid.results[i].shape});
  if (!grid.outcomes) return kernel.run(device.queue(), slab);

  const Index items = element_count(grid.outcomes->shape);
  std::byte* const marks = buffers.emplace_back(Device::allocate_lasting(items)).get();
  slab.outcomes = dense(reinterpret_cast<Outcome*>(marks), grid.outcomes->shape);
  kernel.run(device.queue(), slab);
  if (stream::are_all_done(device.queue(), slab.outcomes.data, items)) return;
  std::vector<Outcome> outcomes(items);
  device.copy_out(reinterpret_cast<std::byte*>(outcomes.data()), marks, items);
  require_factored(call, outcomes);
}

/// Fusing a call takes longer than running it on few elements.
bool is_worth_fusing(const graph::Graph& graph) {
  const auto is_large = [](const graph::Call& call) { return call.node->grid().region().size() >= 1 << 14; };
  return graph.calls().size() > 1 && std::ranges::any_of(graph.calls(), is_large);
}

}  // namespace

void require_factored(const graph::Call& call, std::span<const Outcome> outcomes) {
  // As in NumPy, a NaN among the right-hand sides just passes through.
  if (std::memchr(outcomes.data(), static_cast<int>(Outcome::failed), outcomes.size()) == nullptr &&
      std::memchr(outcomes.data(), static_cast<int>(Outcome::ill_conditioned), outcomes.size()) == nullptr)
    return;
  throw Error(Error::Cause::not_factored,
              fmt::format("a matrix of {} could not be factored; it is singular or so nearly that no digit "
                          "would be right, not positive where it must be, or not finite",
                          call.name));
}

WholeCalls::WholeCalls(graph::Graph graph) : graph_(std::move(graph)), last_calls_(graph_.value_count()) {
  for (std::size_t number = 0; number < graph_.calls().size(); ++number) {
    for (const graph::ValueId operand : graph_.calls()[number].operands) last_calls_[operand] = number;
    for (const graph::ValueId result : graph_.calls()[number].results) last_calls_[result] = number;
  }
}

std::optional<WholeCalls> WholeCalls::of(const graph::Graph& graph, Index memory) {
  WholeCalls calls(is_worth_fusing(graph) ? ops::fused(graph) : graph);
  if (!calls.suits_one_slab(memory)) return std::nullopt;
  for (const graph::Call& call : calls.graph_.calls()) calls.works_.push_back(stream::work_of(call));
  return calls;
}

bool WholeCalls::suits_one_slab(Index memory) const {
  // A CPU's slabs stay in its cache. A GPU's would only cost launches, but a stop must not wait long.
  const Index most_of_an_array = std::min<Index>(Device::is_gpu() ? 2L << 30 : 2 << 20, memory);
  std::vector<Index> freed(graph_.calls().size());
  Index live = 0;
  for (std::size_t number = 0; number < graph_.calls().size(); ++number) {
    const graph::Call& call = graph_.calls()[number];
    const graph::Grid& grid = call.node->grid();
    const Region all = grid.region();
    Index copies = 0;
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      const Index bytes = grid.operands[i].bytes(all.count);
      if (bytes > most_of_an_array || grid.operands[i].type != graph_.value(call.operands[i]).type)
        return false;
      if (grid.operands[i].part(all).count != grid.operands[i].shape) copies += bytes;
    }
    for (std::size_t i = 0; i < call.results.size(); ++i) {
      const Index bytes = grid.results[i].bytes(all.count);
      if (bytes > most_of_an_array || grid.results[i].part(all).count != grid.results[i].shape) return false;
      live += bytes;
      if (!graph_.is_output(call.results[i])) freed[last_calls_[call.results[i]]] += bytes;
    }
    if (live + copies > memory / 2) return false;
    live -= freed[number];
  }
  return true;
}

std::optional<std::vector<std::shared_ptr<Stored>>> WholeCalls::run(
    const std::vector<std::shared_ptr<std::byte>>& inputs, Store& store) const {
  SharedDevice& shared = store.shared_device();
  store.recycle_buffers();
  std::vector<std::shared_ptr<std::byte>> memory(graph_.value_count());
  std::vector<std::shared_ptr<Stored>> outputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) memory[graph_.inputs()[i]] = inputs[i];
  for (const graph::Output& output : graph_.outputs()) {
    const graph::Value& value = graph_.value(output.value);
    if (!store.make_room(Place::device, element_count(value.shape) * value.type.bytes())) return std::nullopt;
    memory[output.value] = outputs.emplace_back(store.make(value))->memory();
  }
  for (std::size_t number = 0; number < graph_.calls().size(); ++number) {
    sys::throw_if_stopped();
    store.recycle_buffers();
    const graph::Call& call = graph_.calls()[number];
    for (const graph::ValueId result : call.results) {
      const graph::Value& value = graph_.value(result);
      if (!memory[result])
        memory[result] = Device::allocate_lasting(element_count(value.shape) * value.type.bytes());
    }
    if (call.node->grid().region().size() > 0) {
      const graph::Kernel* const kernel = shared.kernel_for(call, works_[number], store.working_memory() / 4);
      if (kernel == nullptr) return std::nullopt;
      run_whole(shared.device(), call, *kernel, memory);
      if (call.node->grid().outcomes) shared.note_idle();
    }
    // The kernels run in order, so a later one may have the room that a queued one still reads.
    for (const auto* values : {&call.operands, &call.results}) {
      for (const graph::ValueId value : *values) {
        if (last_calls_[value] == number) memory[value].reset();
      }
    }
  }
  return outputs;
}

}  // namespace crunch::session
