#pragma once

#include "engine/ops/operands.hpp"
#include "engine/ops/signals/named_window.hpp"

namespace crunch::ops {

/// A taper: a named one, periodic as in `scipy.signal.get_window`, or a row of weights.
class Window {
 public:
  explicit Window(const NamedWindow& named) : name_(named.text()), named_(named) {}
  explicit Window(const std::string& name) : Window(NamedWindow(name)) {}

  /// Throws InputError unless `table` is one real row.
  Window(const Value& table, std::function<graph::Values(const Region&)> values);

  /// Weights that a program gives.
  explicit Window(const LazyWindow& weights);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Nothing for a named one, which has any.
  [[nodiscard]] std::optional<Index> length() const;

  /// Throws InputError if a table has another length, or a weight that is not finite. `tapered` says what has
  /// this length.
  [[nodiscard]] LazyWindow weights(Index length, const std::string& tapered) const;

  /// The same, but a named one is symmetric, as the design of a filter wants it.
  [[nodiscard]] LazyWindow symmetric_weights(Index length, const std::string& tapered) const {
    return named_ ? named_->symmetric(length) : weights(length, tapered);
  }

  /// Whether its weights are sure to have a positive sum.
  [[nodiscard]] bool has_gain() const { return named_ && !named_->has_parameter(); }

  [[nodiscard]] const std::string& settings() const { return named_ ? name_ : digest_; }

 private:
  std::string name_;
  std::optional<NamedWindow> named_;
  std::optional<graph::ItemArray> table_;
  /// A dataset needs none: it is among the job's inputs, under a name that doesn't depend on its spelling.
  std::string digest_ = "dataset";
};

[[nodiscard]] std::vector<double> all_weights(const LazyWindow& window);

}  // namespace crunch::ops
