#include "engine/session/lazy_graph.hpp"

#include "engine/language/array_manipulation.hpp"
#include "engine/language/assignment.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/session/batched_calls.hpp"

namespace crunch::session {
namespace {

void add_bases(const language::Object& object, std::vector<graph::ValueId>& bases) {
  if (object.is_array()) bases.push_back(object.array.base);
  for (const language::Object& item : object.items) add_bases(item, bases);
}

}  // namespace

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

}  // namespace crunch::session
