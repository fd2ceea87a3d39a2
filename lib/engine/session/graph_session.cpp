#include "engine/session/graph_session.hpp"

#include <algorithm>
#include <set>

#include "engine/language/modules.hpp"
#include "engine/session/direct_array.hpp"
#include "engine/session/guarded_steps.hpp"
#include "engine/session/held_array.hpp"
#include "engine/session/items.hpp"

namespace crunch::session {
namespace {

bool is_stored_as_half(const job::Input& input) {
  const h5::Readable& array = input.datasets[0]->array();
  return input.datasets.size() == 1 && array.element() == Element{Number::floating, 2} &&
         array.unpacking().scale == 1 && array.unpacking().offset == 0;
}

/// Whether a function only takes elements of its first argument.
bool only_moves(const std::string& function) {
  static const std::set<std::string> names{"array",   "broadcast_to", "diagonal", "expand_dims",
                                           "flip",    "moveaxis",     "reshape",  "sliding_window_view",
                                           "squeeze", "swapaxes",     "transpose"};
  return names.contains(function);
}

Buffer buffer_for(const graph::Value& value, std::shared_ptr<std::byte> data) {
  return {std::move(data), value.type, value.shape, dense_strides(value.shape)};
}

}  // namespace

GraphSession::GraphSession(SessionOptions options)
    : options_(std::move(options)),
      store_(options_.job.memory, options_.job.threads, options_.file_prefix),
      direct_plans_(
          [this] {
            const std::shared_ptr<LazyGraph> graph = new_graph();
            return std::shared_ptr<language::Builder>(graph, &graph->builder());
          },
          store_.working_memory()) {}

std::unique_ptr<LazyGraph> GraphSession::new_graph() {
  auto graph = std::make_unique<LazyGraph>(store_, options_.job, options_.is_double);
  graph->watch = watch_;
  language::Builder& builder = graph->builder();
  builder.layout = options_.layout;
  builder.is_by_position = options_.job.inputs.read.by_position;
  builder.wraps_integers = true;
  builder.spreads_nan_as_scipy = true;
  builder.widens_integers_to_double = options_.job.inputs.is_double.value_or(false);
  return graph;
}

LazyGraph& GraphSession::graph() {
  if (!graph_) graph_ = new_graph();
  graph_->builder().line = line_;
  return *graph_;
}

Handle GraphSession::handle_for(const language::Object& object) {
  return std::make_shared<HeldArray>(shared_from_this(), object);
}

GraphSession::HeldArray& GraphSession::own(const Handle& handle) {
  auto* const direct = dynamic_cast<DirectArray*>(handle.get());
  auto* const array = dynamic_cast<HeldArray*>((direct != nullptr ? direct->in_graph() : handle).get());
  if (array == nullptr || !array->belongs_to(*this))
    throw Error(Error::Cause::input, "this array belongs to another session");
  return *array;
}

Item GraphSession::item_for(const language::Object& object) {
  return item_of(object, [&](const language::Object& array) { return handle_for(array); });
}

language::Object GraphSession::object_for(const Item& item) {
  return object_of(item, [&](const Handle& handle) {
    require_no_half(*handle);
    return own(handle).finished();
  });
}

language::Object GraphSession::source_for(const Item& item) {
  return item.array ? own(item.array).finished() : object_for(item);
}

Item GraphSession::view_of(const Item& source, const language::Object& view) {
  Item item = item_for(view);
  if (source.array && source.array->is_half()) own(item.array).mark_as_half();
  return item;
}

Handle GraphSession::last_input_of(const std::shared_ptr<job::Inputs>& files, bool has_precision) {
  Handle input = handle_for(graph().add_dataset(files, files->streamed().size() - 1));
  if (!has_precision && is_stored_as_half(files->streamed().back())) own(input).mark_as_half();
  return input;
}

void GraphSession::let_go_of(const std::string& file) {
  computing({}, [&] {
    if (graph_) graph_->copy_datasets_of(file);
  });
}

Handle GraphSession::copy_from_host(const Buffer& array) {
  return recording([&] { return handle_for(graph().add_copy(array)); });
}

language::Object GraphSession::recorded(Loops::Call call,
                                        const std::vector<std::pair<std::string, Item>>& arguments,
                                        bool takes_half) {
  for (const auto& [keyword, item] : arguments) {
    if (item.array && !(takes_half && call.arguments.empty())) require_no_half(*item.array);
    call.arguments.emplace_back(keyword, item.array ? own(item.array).object() : object_for(item));
  }
  const std::optional<std::size_t> total = graph().totals().continued_by(call);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Handle& handle = arguments[i].second.array;
    const bool is_used_twice = total && arguments[0].second.array == arguments[1].second.array;
    if (handle && (i != total || is_used_twice))
      call.arguments[i].second.array.base = own(handle).finished().array.base;
  }
  return graph().recorded(std::move(call));
}

Item GraphSession::call_in_graph(const std::string& path, const DirectPlans::Arguments& arguments) {
  const language::Definition& function = language::function_at(path);
  const bool is_half =
      !arguments.empty() && arguments[0].second.array && arguments[0].second.array->is_half();
  const bool stays_half = is_half && only_moves(function.name());
  const bool takes_half = stays_half || (is_half && function.name() == "astype");
  const language::Object result = recorded({.function = &function}, arguments, takes_half);
  return stays_half ? view_of(arguments[0].second, result) : item_for(result);
}

Item GraphSession::call_in_graph(const std::string& path, const DirectPlans::Arguments& arguments, int line) {
  const int now = line_.exchange(line);
  Item results = call_in_graph(path, arguments);
  graph().builder().line = line_ = now;
  return results;
}

Item GraphSession::call(const std::string& path, const std::vector<std::pair<std::string, Item>>& arguments) {
  return recording([&] {
    std::optional<Item> results = DirectArray::results_of(*this, path, arguments);
    return results ? std::move(*results) : call_in_graph(path, arguments);
  });
}

Item GraphSession::operate(const std::string& symbol, const Item& a, const Item& b) {
  return recording([&] {
    const DirectPlans::Arguments operands{{"", a}, {"", b}};
    // The other operators come in chains, which only the graph can fuse.
    std::optional<Item> product =
        symbol == "@" ? DirectArray::results_of(*this, "numpy.matmul", operands) : std::nullopt;
    return product ? std::move(*product) : item_for(recorded({.symbol = symbol}, operands, false));
  });
}

Item GraphSession::subscript(const Item& array, const Item& key) {
  return recording([&] {
    return view_of(array, graph().recorded({.symbol = "[]",
                                            .arguments = {{"", source_for(array)}, {"", object_for(key)}}}));
  });
}

Item GraphSession::assign(const Item& array, const Item& key, const Item& value) {
  return recording([&] {
    return item_for(
        graph().assigned(graph().builder().array_of(object_for(array)), object_for(key), object_for(value)));
  });
}

Item GraphSession::continued(const Item& rounds, Index count, const Item& sources) {
  return recording([&] {
    for (const Item& source : sources.items) require_even_parts(source_for(source).array);
    return item_for(graph().loops().continued(object_for(rounds).items, count));
  });
}

Index GraphSession::questions() {
  const Turn turn;
  return graph_ ? graph_->loops().forgotten() : 0;
}

std::vector<std::shared_ptr<Stored>> GraphSession::elements_of(const std::vector<Handle>& values) {
  std::vector<graph::ValueId> ids;
  for (const Handle& value : values) ids.push_back(own(value).computed());
  return graph().elements_of(ids);
}

void GraphSession::keep(const std::vector<Handle>& values, std::stop_token stop) {
  computing(stop, [&] { std::ignore = elements_of(values); });
}

std::vector<Buffer> GraphSession::copy_to_host(const std::vector<Handle>& values, std::stop_token stop) {
  return computing(stop, [&] {
    std::vector<Buffer> copies;
    for (const std::shared_ptr<Stored>& stored : elements_of(values)) {
      const std::shared_ptr<std::byte[]> memory(new std::byte[stored->bytes()]);
      stored->copy_out(0, memory.get(), stored->bytes());
      copies.push_back(buffer_for(stored->value(), {memory, memory.get()}));
    }
    if (SharedDevice* const shared = SharedDevice::running()) shared->drop_what_is_due();
    return copies;
  });
}

void GraphSession::note_host_call(const std::string& name) {
  const Turn turn;
  if (std::ranges::count(host_calls_, name) == 0) host_calls_.push_back(name);
}

bool GraphSession::has(const std::string& path) const try {
  std::ignore = language::function_at(path);
  return true;
} catch (const InputError&) {
  return false;
}

std::vector<Function> GraphSession::functions() const {
  std::vector<Function> all;
  for (const auto& [name, function] : language::definitions())
    all.push_back({name, function.signature, function.help});
  return all;
}

Remainder GraphSession::remainder(const Results& results, const job::JobOptions& job) {
  if (results.empty()) throw InputError("there are no results to write");
  std::vector<std::pair<std::string, language::Array>> arrays;
  for (const auto& [name, handle] : results)
    arrays.emplace_back(name.empty() ? "" : "/" + name, graph().builder().array_of(own(handle).finished()));
  // --verify checks each step against its operands, so it must see them all.
  Remainder left = graph().remainder(arrays, job.verify);
  left.task.writes_group = !results[0].first.empty();
  left.task.script.value().host_calls = host_calls_;
  if (SharedDevice::running() != nullptr) stream::Device::release_buffers();
  SharedDevice::close();
  return left;
}

}  // namespace crunch::session
