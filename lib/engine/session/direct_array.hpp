#pragma once

#include "engine/session/direct_plans.hpp"

// A library is often called in a loop, on arrays that are on the device already:
//
//     spectra = torch.from_dlpack(h5crunch.fft.fft(batch))
//
// To put such a call into the graph, plan it and take it out again would take as long as its kernel runs. So
// borrowed arrays stay outside the graph, and so do the results of a call on them that has a DirectPlan. A
// result that is lent is computed by that plan. Any other use makes the array enter the graph, as if it had
// been there all along.
namespace crunch::session {

class GraphSession;

/// What goes beyond a Value's functions needs the Turn.
class DirectArray final : public Value {
 public:
  /// Of an array that is dense, and aligned as an allocation is.
  [[nodiscard]] static Handle borrowing(std::shared_ptr<GraphSession> session, const Buffer& on_device);

  /// The results of a call, unless the graph must record it.
  [[nodiscard]] static std::optional<Item> results_of(GraphSession& session, const std::string& path,
                                                      const DirectPlans::Arguments& arguments);

  DirectArray(std::shared_ptr<GraphSession> session, std::shared_ptr<const DirectPlan::Result> about)
      : session_(std::move(session)), about_(std::move(about)) {}
  DirectArray(const DirectArray&) = delete;
  DirectArray& operator=(const DirectArray&) = delete;
  ~DirectArray() override;

  [[nodiscard]] const Shape& shape() const override { return about_->value.shape; }
  [[nodiscard]] Type type() const override { return about_->value.type; }
  [[nodiscard]] bool is_half() const override { return false; }
  [[nodiscard]] std::vector<std::string> axis_names() const override;
  [[nodiscard]] std::string units() const override { return about_->units; }

  [[nodiscard]] bool belongs_to(const GraphSession& session) const { return session_.get() == &session; }

  /// Its elements, for a receiver that may write to them. Null if only the graph can give them.
  [[nodiscard]] std::shared_ptr<std::byte> elements_to_lend();

  /// The array of the graph that it is from now on.
  [[nodiscard]] const Handle& in_graph();

 private:
  struct Call;

  void enter_with_call();

  std::shared_ptr<GraphSession> session_;
  std::shared_ptr<const DirectPlan::Result> about_;
  bool is_borrowed_ = false;
  /// Null once it has either of the others.
  std::shared_ptr<Call> call_;
  std::shared_ptr<std::byte> elements_;
  Handle in_graph_;
};

}  // namespace crunch::session
