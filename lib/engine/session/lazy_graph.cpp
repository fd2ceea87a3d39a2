#include "engine/session/lazy_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/stop.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/assignment.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/program.hpp"
#include "engine/language/units.hpp"
#include "engine/ops/scans/nan_searches.hpp"
#include "engine/session/at_once.hpp"
#include "engine/session/batched_calls.hpp"
#include "engine/session/buffers.hpp"
#include "engine/session/digest.hpp"
#include "engine/session/graph_session.hpp"

namespace crunch::session {
namespace {

void add_bases(const language::Object& object, std::vector<graph::ValueId>& bases) {
  if (object.is_array()) bases.push_back(object.array.base);
  for (const language::Object& item : object.items) add_bases(item, bases);
}

}  // namespace

job::Task Remainder::operator()(job::Inputs& of_job) const {
  for (const auto& some : files) of_job.answer_for(*some);
  for (const job::Input& input : inputs) of_job.stream(input);
  return task;
}

LazyGraph::LazyGraph(Store& store, const job::JobOptions& options, bool is_double)
    : store_(store), options_(options), builder_(is_double), uses_(builder_.graph()) {
  builder_.join_files = [this](std::size_t stack, int axis) {
    return join_files(static_cast<graph::ValueId>(stack), axis);
  };
  builder_.join_rounds = [this](const std::vector<language::Array>& parts, int axis) {
    return loops_.joined(parts, axis);
  };
  builder_.row_in_memory = [this](graph::ValueId value) { return copied_row(value); };
  builder_.answerer = this;
  builder_.room = options.memory / 8;
}

LazyGraph::Source& LazyGraph::source_of(graph::ValueId value) {
  const auto found = sources_.find(value);
  if (found == sources_.end()) throw std::logic_error(graph().value(value).name + " is no longer there");
  return found->second;
}

language::Object LazyGraph::add_dataset(const std::shared_ptr<job::Inputs>& files, std::size_t number) {
  return language::as_dense(add_input(files, number), files->streamed()[number].value);
}

language::Array LazyGraph::add_input(const std::shared_ptr<job::Inputs>& files, std::size_t number) {
  const job::Input& input = files->streamed()[number];
  const graph::ValueId id = graph().value_count();
  language::Array seen = language::add_input(builder_, input.value);
  sources_[id] = {{input}, files, number};
  return seen;
}

/// The builder makes the result its next value.
graph::Value LazyGraph::join_files(graph::ValueId stack, int axis) {
  const Source& source = source_of(stack);
  graph::Value joined = source.files->open_joined(source.number, axis);
  const std::vector<job::Input>& all = source.files->streamed();
  sources_[graph().value_count()] = {{all.back()}, source.files, all.size() - 1};
  // The builder gives the same input whenever these files are joined again.
  sources_[graph().value_count()].is_lasting = true;
  return joined;
}

std::optional<LazyWindow> LazyGraph::copied_row(graph::ValueId value) const {
  constexpr Index most_bytes = 8 << 20;
  // Whether a computed value is known depends on what the script has asked for, and must not change bits.
  const auto found = sources_.find(value);
  if (found == sources_.end() || found->second.files || graph().origin(value)) return std::nullopt;
  const Stored& stored = *found->second.origin.stored;
  const Type type = stored.value().type;
  if (stored.is_borrowed() || !type.is_floating() || stored.bytes() > most_bytes) return std::nullopt;
  const auto read_as = [&]<class R>(R /*zero*/) {
    std::vector<R> row(stored.bytes() / type.bytes());
    stored.copy_out(0, reinterpret_cast<std::byte*>(row.data()), stored.bytes());
    return lazy_window_of({row.begin(), row.end()});
  };
  return type.is_double ? read_as(f64{}) : read_as(f32{});
}

language::Array LazyGraph::add_stored(std::shared_ptr<Stored> stored) {
  language::Array array = builder_.input(stored->value());
  sources_[array.base].origin.stored = std::move(stored);
  return array;
}

const Stored& LazyGraph::elements_for_host(Source& source) {
  const Stored& stored = *source.origin.stored;
  if (!stored.is_on_gpu()) return stored;
  if (!source.on_host) source.on_host = stored.copied_to(store_.place_for(stored.bytes(), Place::host));
  return *source.on_host;
}

language::Array LazyGraph::add_copy(const Buffer& on_host) {
  constexpr Index small_bytes = 64 << 10;
  // What NumPy has broadcast is stored once.
  const Buffer array = without_broadcast(on_host);
  if (array.shape != on_host.shape) return language::broadcast_to(add_copy(array), on_host.shape);

  const Index bytes = element_count(language::require_possible(array.shape)) * array.type.bytes();
  // A loop may bring the same bins, mask or flat field for each frame. They are then stored and sorted once.
  const bool is_dense = array.strides == dense_strides(array.shape);
  std::string contents;
  if (bytes > 0 && (bytes <= small_bytes || is_dense)) {
    contents = (bytes <= small_bytes ? bytes_of(array) : sample_of(array))
                   .append(to_string(array.shape))
                   .append(array.type.name());
    if (const auto known = shared_copies_.find(contents); known != shared_copies_.end()) {
      if (bytes <= small_bytes || has_elements(elements_for_host(sources_[known->second.base]), array))
        return known->second;
      contents.clear();
    }
  }
  store_.begin();
  std::shared_ptr<Stored> stored = store_.make({"an array", array.shape, array.type}, Place::host);
  copy_into(*stored, array);
  language::Array input = add_stored(std::move(stored));
  if (!contents.empty()) shared_copies_[sources_[input.base].contents = contents] = input;
  return input;
}

language::Array LazyGraph::add_borrowed(const Buffer& on_device) {
  const auto [memory, shape, view] = underlying(on_device);
  language::Array array = add_stored(std::make_shared<Stored>(
      store_, graph::Value{"an array", language::require_possible(shape), on_device.type}, memory));
  array.view = view;
  return array;
}

language::Array LazyGraph::assigned(const language::Array& array, const language::Object& key,
                                    const language::Object& value) {
  // An array with assigned parts depends on the patches that can still be seen. Listing many of them at each
  // assignment would be slow, so in between it depends on the array before it and on all that is new.
  constexpr std::size_t few = 16;
  const graph::ValueId first_new = graph().value_count();
  language::Array result = language::assigned(array, key, value);
  if (!builder_.patchwork.holds(result.base) || uses_.is_linked(result.base)) return result;
  std::size_t waiting = assignments_until_listing_[array.base];
  std::vector<graph::ValueId> behind{array.base};
  if (waiting > few) {
    add_bases(key, behind);
    add_bases(value, behind);
    for (graph::ValueId id = first_new; id < result.base; ++id) behind.push_back(id);
    --waiting;
  } else {
    behind = builder_.patchwork.values_behind(result.base);
    waiting = behind.size();
  }
  assignments_until_listing_[result.base] = waiting;
  uses_.link(result.base, std::move(behind));
  return result;
}

language::Object LazyGraph::recorded(Loops::Call call) {
  constexpr Index most_bytes_of_coefficients = 16 << 10;
  const auto operand = [&](int i) -> const language::Object& { return call.arguments[i].second; };
  const auto array = [&](int i) { return builder_.array_of(operand(i)); };
  call.line = builder_.line;
  language::Object result =
      call.function != nullptr ? language::call_function(builder_, *call.function, call.arguments)
      : call.symbol == "[]"    ? language::subscripted(array(0), operand(1))
      : call.symbol == "@"     ? language::matrix_product(array(0), array(1))
                               : language::operate(builder_, call.symbol, operand(0), operand(1));
  // A filter takes its coefficients for settings, and the next round must find them to be the same value.
  for (const auto& [keyword, argument] : call.arguments) {
    const auto found = argument.is_array() ? sources_.find(argument.array.base) : sources_.end();
    if (found != sources_.end() && !found->second.contents.empty() && takes_coefficients(call) &&
        found->second.origin.stored->bytes() <= most_bytes_of_coefficients)
      found->second.is_lasting = true;
  }
  const auto noted = std::make_shared<const Loops::Call>(std::move(call));
  loops_.note(noted, result);
  totals_.note(noted, result);
  return result;
}

void LazyGraph::hold(graph::ValueId value) {
  if (builder_.patchwork.holds(value) && !uses_.is_linked(value))
    uses_.link(value, builder_.patchwork.values_behind(value));
  uses_.hold(value);
  ++holds_[value];
}

void LazyGraph::release(graph::ValueId value) {
  for (const graph::ValueId asked : std::exchange(asked_, {})) release(asked);
  uses_.release(value);
  if (--holds_[value] == 0) holds_.erase(value);
  drop_released();
}

void LazyGraph::drop_released() {
  for (const graph::ValueId value : uses_.take_released()) {
    if (!uses_.is_ancestor(value)) history_.forget(value);
    const auto found = sources_.find(value);
    if (found == sources_.end() || uses_.wants(value) > 0) continue;
    Source& source = found->second;
    if (source.files) source.origin.stored.reset();
    if (graph().origin(value) || (!uses_.is_ancestor(value) && !source.is_lasting)) {
      shared_copies_.erase(source.contents);
      sources_.erase(found);
      uses_.set_known(value, false);
    }
  }
}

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

language::Array LazyGraph::turn_into_input(graph::ValueId known) {
  const std::shared_ptr<std::byte> memory = source_of(known).origin.stored->memory();
  sources_.erase(known);
  uses_.set_known(known, false);
  return add_stored(std::make_shared<Stored>(store_, graph().value(known), memory));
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

}  // namespace crunch::session
