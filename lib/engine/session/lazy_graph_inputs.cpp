// How datasets and arrays enter a LazyGraph.

#include <algorithm>

#include "base/sys/file.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/program.hpp"
#include "engine/session/buffers.hpp"
#include "engine/session/lazy_graph.hpp"

namespace crunch::session {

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

language::Array LazyGraph::turn_into_input(graph::ValueId known) {
  const std::shared_ptr<std::byte> memory = source_of(known).origin.stored->memory();
  sources_.erase(known);
  uses_.set_known(known, false);
  return add_stored(std::make_shared<Stored>(store_, graph().value(known), memory));
}

void LazyGraph::copy_datasets_of(const std::string& file) {
  const auto is_file = [&](const std::string& other) { return sys::is_same_file(other, file); };
  std::vector<graph::ValueId> inputs;
  for (const auto& [value, source] : sources_) {
    if (source.files && std::ranges::any_of(source.files->files(), is_file)) inputs.push_back(value);
  }
  for (const graph::ValueId input : inputs) {
    keep(input);
    Source& source = source_of(input);
    source.files.reset();
    source.origin.file.reset();
  }
}

}  // namespace crunch::session
