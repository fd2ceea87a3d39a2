#pragma once

#include <algorithm>

#include "engine/session/graph_session.hpp"
#include "engine/session/turn.hpp"

namespace crunch::session {

/// An array of the graph that the script has a name for. It holds its value, and so all that this comes from.
class GraphSession::HeldArray final : public Value {
 public:
  HeldArray(std::shared_ptr<GraphSession> session, const language::Object& object)
      : session_(std::move(session)), shape_(object.array.shape()), type_(object.array.type) {
    refer_to(object);
  }
  HeldArray(const HeldArray&) = delete;
  HeldArray& operator=(const HeldArray&) = delete;

  ~HeldArray() override {
    between_turns([session = std::move(session_), held = std::move(held_)] {
      for (const graph::ValueId value : held) session->graph_->release(value);
      if (session->graph_->is_empty()) session->graph_.reset();
    });
  }

  [[nodiscard]] const Shape& shape() const override { return shape_; }
  [[nodiscard]] Type type() const override { return type_; }
  [[nodiscard]] bool is_half() const override { return is_half_; }
  void mark_as_half() { is_half_ = true; }

  [[nodiscard]] std::string units() const override {
    const Turn turn;
    return object_.array.units;
  }

  [[nodiscard]] std::vector<std::string> axis_names() const override {
    const Turn turn;
    std::vector<std::string> names;
    for (const Axis& axis : session_->graph().builder().axes_of(object_.array)) names.push_back(axis.name);
    return names;
  }

  [[nodiscard]] bool belongs_to(const GraphSession& session) const { return session_.get() == &session; }
  [[nodiscard]] const language::Object& object() const { return object_; }

  void refer_to(const language::Object& object) {
    LazyGraph& graph = session_->graph();
    object_ = object;
    graph.hold(object.array.base);
    for (const graph::ValueId value : std::exchange(held_, {object.array.base})) graph.release(value);
  }

  /// The same, for any use but the next step of a running total.
  [[nodiscard]] const language::Object& finished() {
    if (const auto at_once = session_->graph().totals().ended(object_.array)) refer_to(*at_once);
    return object_;
  }

  /// The value that has its elements. A view needs one of its own, which it holds from now on.
  [[nodiscard]] graph::ValueId computed() {
    LazyGraph& graph = session_->graph();
    const graph::ValueId value = graph.builder().computed(graph.builder().array_of(finished()));
    if (std::ranges::count(held_, value) == 0) graph.hold(held_.emplace_back(value));
    return value;
  }

 private:
  std::shared_ptr<GraphSession> session_;
  Shape shape_;
  Type type_;
  bool is_half_ = false;
  language::Object object_;
  std::vector<graph::ValueId> held_;
};

inline void require_no_half(const Value& value) {
  if (value.is_half())
    throw InputError("h5crunch computes nothing in float16; convert the input with .astype(np.float32)");
}

}  // namespace crunch::session
