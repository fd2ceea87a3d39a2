// How a LazyGraph computes values when it is asked, and what it leaves to the final job.

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/stop.hpp"
#include "engine/language/program.hpp"
#include "engine/language/units.hpp"
#include "engine/ops/scans/nan_searches.hpp"
#include "engine/session/at_once.hpp"
#include "engine/session/digest.hpp"
#include "engine/session/guarded_steps.hpp"
#include "engine/session/lazy_graph.hpp"

namespace crunch::session {

std::vector<std::shared_ptr<Stored>> LazyGraph::elements_of(const std::vector<graph::ValueId>& values) {
  clear_backlog();
  std::vector<graph::Output> missing;
  std::set<graph::ValueId> seen;
  for (const graph::ValueId value : values) {
    loops_.forget(value);
    const auto found = sources_.find(value);
    if ((found == sources_.end() || !found->second.origin.stored) && seen.insert(value).second)
      missing.push_back({value});
  }
  read_small_datasets_for(missing);
  std::erase_if(missing, [&](const graph::Output& output) {
    const auto found = sources_.find(output.value);
    return found != sources_.end() && found->second.origin.stored;
  });
  if (!missing.empty()) compute(std::move(missing));
  std::vector<std::shared_ptr<Stored>> all;
  for (const graph::ValueId value : values) all.emplace_back(source_of(value).origin.stored)->touch();
  return all;
}

void LazyGraph::expect_use(graph::ValueId value) {
  if (asked_.insert(value).second) hold(value);
}

void LazyGraph::keep(graph::ValueId value) try {
  expect_use(value);
  const auto compute = [&](std::stop_token stop) {
    const sys::StopScope scope(std::move(stop));
    std::ignore = elements_of({value});
  };
  watch ? watch(compute) : compute({});
} catch (...) {
  throw current_error(Error::Cause::input);
}

void LazyGraph::copy_out(graph::ValueId value, Index offset, std::span<std::byte> to) {
  source_of(value).origin.stored->copy_out(offset, to.data(), std::ssize(to));
}

bool LazyGraph::is_at_hand(graph::ValueId value) const {
  // Whether a computed value is known depends on what was asked before, and must not change the graph.
  const auto found = sources_.find(value);
  return found != sources_.end() && !found->second.files && !graph().origin(value) &&
         found->second.origin.stored->place() != Place::disk;
}

void LazyGraph::clear_backlog() {
  if (new_bytes_ < Store::allowance) return;
  new_bytes_ = 0;
  const auto backlog =
      backlog_of(graph(), holds_, [&](graph::ValueId value) { return sources_.contains(value); });
  if (!backlog.empty()) compute(backlog);
}

void LazyGraph::read_small_datasets_for(const std::vector<graph::Output>& outputs) {
  constexpr std::size_t many_calls = 256;
  if (graph().calls().size() < many_calls) return;
  const Part part = part_of(graph(), outputs, [&](graph::ValueId value) { return sources_.contains(value); });
  if (part.graph.calls().size() < many_calls) return;
  std::vector<graph::Output> datasets;
  Index bytes = 0;
  for (const graph::ValueId input : part.graph.inputs()) {
    if (source_of(part.originals[input]).origin.stored) continue;
    const graph::Value& value = part.graph.value(input);
    datasets.push_back({part.originals[input]});
    bytes += element_count(value.shape) * value.type.bytes();
  }
  if (datasets.empty() || bytes > Store::allowance) return;
  try {
    compute(std::move(datasets));
  } catch (const InputError&) {
    // What can't be read, such as an unwritten chunk, may lie in a part that the outputs don't need.
    return;
  }
}

void LazyGraph::compute(std::vector<graph::Output> outputs) {
  const IsKnown is_known = [&](graph::ValueId value) { return sources_.contains(value); };
  const IsKnown is_spilled = [&](graph::ValueId value) {
    return graph().origin(value) && source_of(value).origin.stored->place() == Place::disk;
  };
  Part part = part_of(graph(), outputs, is_known);
  store_.begin(needs_all_memory(part));
  for (const graph::ValueId value : history_.run_and_keep(part, {uses_, is_known, is_spilled, store_.room()}))
    outputs.push_back({value});
  const auto fused = builder_.fusion.replacements(graph(), outputs, is_known, builder_.messages);
  if (!fused.empty() || outputs.size() > part.graph.outputs().size())
    part = part_of(graph(), outputs, is_known, fused);
  std::vector<std::shared_ptr<Stored>> computed;
  try {
    computed = run(part);
  } catch (const std::exception& error) {
    if (!ops::asks_for_search(error)) throw;
    part.graph = ops::searching_all_samples(part.graph);
    computed = run(part);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    sources_[outputs[i].value].origin.stored = computed[i];
    uses_.set_known(outputs[i].value, true);
    new_bytes_ += computed[i]->bytes();
  }
  drop_released();
}

std::vector<std::shared_ptr<Stored>> LazyGraph::run(const Part& part) {
  std::vector<Origin*> origins;
  std::vector<std::shared_ptr<std::byte>> on_device;
  for (const graph::ValueId input : part.graph.inputs()) {
    Origin* const origin = origins.emplace_back(&source_of(part.originals[input]).origin);
    if (origin->stored) origin->stored->touch();
  }
  for (const Origin* origin : origins) {
    const std::shared_ptr<Stored>& stored = origin->stored;
    if (stored && stored->place() == Place::host && store_.make_room(Place::device, stored->bytes()))
      stored->move_to(Place::device);
    if (stored && stored->place() == Place::device) on_device.push_back(stored->memory());
  }
  if (on_device.size() == origins.size()) {
    const std::optional<WholeCalls> calls = WholeCalls::of(part.graph, store_.working_memory());
    if (auto computed = calls ? calls->run(on_device, store_) : std::nullopt) return std::move(*computed);
  }
  store_.shared_device().forget_kernels_over(Store::allowance);
  std::vector<std::shared_ptr<Stored>> computed = compute_in_slabs(part.graph, origins, store_, options_);
  store_.recycle_buffers();
  std::set<const job::Inputs*> checked;
  for (const graph::ValueId input : part.graph.inputs()) {
    Source& source = source_of(part.originals[input]);
    if (!source.files || !checked.insert(source.files.get()).second) continue;
    if (const auto changed = source.files->changed_file()) {
      source.origin.stored.reset();
      throw InputError(fmt::format("the input {} has changed since it was opened; open it again", *changed));
    }
  }
  return computed;
}

bool LazyGraph::needs_all_memory(const Part& part) {
  // An item needs work space too, and room for its elements as they are stored.
  constexpr Index margin = 8;
  Index bytes = 0;
  for (const graph::Call& call : part.graph.calls()) {
    const graph::Grid& grid = call.node->grid();
    const Shape tile = grid.smallest_tile();
    Index item = 0;
    for (const auto* arrays : {&grid.operands, &grid.results}) {
      for (const graph::Binding& array : *arrays) item += array.bytes(tile);
    }
    bytes = std::max(bytes, item);
  }
  for (const graph::ValueId input : part.graph.inputs()) {
    const Origin& origin = source_of(part.originals[input]).origin;
    if (origin.file && !origin.stored) bytes = std::max(bytes, origin.file->datasets[0]->decode_bytes() / 2);
  }
  return bytes > options_.memory / 2 / margin;
}

Remainder LazyGraph::remainder(const std::vector<std::pair<std::string, language::Array>>& results,
                               bool starts_over) {
  std::vector<graph::Output> outputs;
  for (const auto& [suffix, array] : results)
    outputs.push_back({builder_.computed(builder_.as_seen(array, 0)), suffix});
  Remainder left;
  job::ScriptFacts& script = left.task.script.emplace();
  const std::string digest = digest_of(graph(), outputs, builder_.plain_forms, [&](graph::ValueId input) {
    Source& source = source_of(input);
    if (!source.files) return digest_of(*source.origin.stored);
    if (std::ranges::count(left.files, source.files) == 0) left.files.push_back(source.files);
    script.bytes_read += std::exchange(source.origin.bytes_read, 0);
    script.gaps += source.origin.gaps;
    return source.origin.file.value().datasets[0]->array().identity();
  });
  const IsKnown is_known = [&](graph::ValueId value) { return !starts_over && sources_.contains(value); };
  const Part part = part_of(graph(), outputs, is_known,
                            builder_.fusion.replacements(graph(), outputs, is_known, builder_.messages));

  // The job reads the datasets itself, and so counts their gaps.
  for (auto& [value, source] : sources_) {
    if (source.files) source.origin.stored.reset();
  }
  store_.begin(needs_all_memory(part));
  for (const graph::ValueId input : part.graph.inputs()) {
    const Origin& origin = source_of(part.originals[input]).origin;
    if (origin.file) {
      left.inputs.push_back(*origin.file);
      script.gaps -= origin.gaps;
      continue;
    }
    std::shared_ptr<Stored>& stored = left.stored.emplace_back(origin.stored);
    if (stream::Device::is_gpu() && stored->place() == Place::device)
      stored = stored->copied_to(store_.place_for(stored->bytes(), Place::host));
    left.inputs.push_back(stored->as_input());
  }
  left.memory = store_.held_bytes() > Store::allowance ? store_.working_memory() : options_.memory;

  left.task.graph = language::runnable(part.graph);
  for (std::size_t i = 0; i < results.size(); ++i)
    left.task.graph.set_units(left.task.graph.outputs()[i].value,
                              language::units_to_write(results[i].second));
  left.task.settings = digest;
  left.task.warnings = builder_.messages.warnings();
  return left;
}

job::Task Remainder::operator()(job::Inputs& of_job) const {
  for (const auto& some : files) of_job.answer_for(*some);
  for (const job::Input& input : inputs) of_job.stream(input);
  return task;
}

}  // namespace crunch::session
