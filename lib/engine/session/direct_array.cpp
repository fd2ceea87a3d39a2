#include "engine/session/direct_array.hpp"

#include <algorithm>

#include "engine/session/graph_session.hpp"
#include "engine/session/turn.hpp"

namespace crunch::session {
namespace {

/// Calls `visit(item)` for each array in `item`, in order.
template <class AnyItem, class Visit>
void for_each_array(AnyItem& item, const Visit& visit) {
  if (item.sort == Item::Sort::array) visit(item);
  for (auto& part : item.items) for_each_array(part, visit);
}

}  // namespace

struct DirectArray::Call {
  std::string path;
  DirectPlans::Arguments arguments;
  int line = 0;
  /// Each is a DirectArray.
  std::vector<Handle> operands;
  std::vector<std::weak_ptr<DirectArray>> results{};
};

Handle DirectArray::borrowing(std::shared_ptr<GraphSession> session, const Buffer& on_device) {
  auto about = std::make_shared<DirectPlan::Result>();
  about->value = {"an array", language::require_possible(on_device.shape), on_device.type};
  auto array = std::make_shared<DirectArray>(std::move(session), std::move(about));
  array->is_borrowed_ = true;
  array->elements_ = on_device.data;
  return array;
}

std::optional<Item> DirectArray::results_of(GraphSession& session, const std::string& path,
                                            const DirectPlans::Arguments& arguments) {
  std::vector<Handle> operands;
  bool are_borrowed = true;
  for (const auto& [keyword, argument] : arguments) {
    for_each_array(argument, [&](const Item& item) {
      const auto* const array = dynamic_cast<const DirectArray*>(item.array.get());
      are_borrowed = are_borrowed && array != nullptr && array->belongs_to(session) && array->is_borrowed_ &&
                     array->elements_;
      if (are_borrowed && std::ranges::count(operands, item.array) == 0) operands.push_back(item.array);
    });
  }
  if (!are_borrowed || operands.empty()) return std::nullopt;
  const std::shared_ptr<const DirectPlan> plan = session.direct_plans_.plan_for(path, arguments, operands);
  if (!plan) return std::nullopt;

  const auto call = std::make_shared<Call>(Call{path, arguments, session.line_, std::move(operands)});
  Item results = plan->form;
  for_each_array(results, [&](Item& item) {
    const std::shared_ptr<const DirectPlan::Result> about(plan, &plan->results[call->results.size()]);
    const auto array = std::make_shared<DirectArray>(session.shared_from_this(), about);
    array->call_ = call;
    call->results.push_back(array);
    item.array = array;
  });
  return results;
}

DirectArray::~DirectArray() {
  between_turns([session = std::move(session_), elements = std::move(elements_), is_borrowed = is_borrowed_] {
    // Its owner may use it again at once, on a stream of its own.
    SharedDevice* const shared = SharedDevice::running();
    if (is_borrowed && elements && shared != nullptr) shared->drop_after_kernels(elements);
  });
}

std::vector<std::string> DirectArray::axis_names() const {
  std::vector<std::string> names(shape().size());
  std::ranges::transform(about_->value.axes, names.begin(), &Axis::name);
  return names;
}

std::shared_ptr<std::byte> DirectArray::elements_to_lend() {
  if (!call_ || !about_->calls) return elements_;
  std::vector<std::shared_ptr<std::byte>> inputs;
  for (const int operand : about_->operands) {
    if (!inputs.emplace_back(static_cast<DirectArray&>(*call_->operands[operand]).elements_)) return nullptr;
  }
  session_->store_.begin();
  try {
    const auto outputs = about_->calls->run(inputs, session_->store_);
    if (!outputs) return nullptr;
    elements_ = outputs->at(0)->memory();
  } catch (const std::runtime_error&) {
    // The graph meets the same failure, and knows what to do about it and which line to name.
    return nullptr;
  }
  call_.reset();
  return elements_;
}

const Handle& DirectArray::in_graph() {
  if (call_) enter_with_call();
  if (in_graph_) return in_graph_;
  language::Array array =
      session_->graph().add_stored(std::make_shared<Stored>(session_->store_, about_->value, elements_));
  if (!is_borrowed_) {
    array.units = about_->units;
    array.arrangement = about_->arrangement;
  }
  in_graph_ = session_->handle_for(array);
  return in_graph_;
}

/// The call's other results enter too, so that they can be computed together.
void DirectArray::enter_with_call() {
  const std::shared_ptr<Call> call = call_;
  const Item results = session_->call_in_graph(call->path, call->arguments, call->line);
  auto next = call->results.begin();
  for_each_array(results, [&](const Item& item) {
    const std::shared_ptr<DirectArray> result = (next++)->lock();
    if (result && std::exchange(result->call_, nullptr)) result->in_graph_ = item.array;
  });
}

}  // namespace crunch::session
