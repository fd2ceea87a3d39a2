#pragma once

#include "crunch/fft/lazy_window.hpp"
#include "crunch/ops/operands.hpp"

namespace crunch::ops {

/// A taper: a named one, periodic as in `scipy.signal.get_window`, or a row of weights.
class Window {
 public:
  [[nodiscard]] static bool is_name(const std::string& name);

  explicit Window(std::string name) : name_(std::move(name)) {}

  /// Throws InputError unless `table` is one real row.
  Window(const Value& table, std::function<graph::Values(const Region&)> values);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Nothing for a named one, which has any.
  [[nodiscard]] std::optional<Index> length() const;

  /// Throws InputError if a table has another length, or a weight that is not finite. `tapered` says what has
  /// this length.
  [[nodiscard]] LazyWindow weights(Index length, const std::string& tapered) const;

  /// A table is among the job's inputs, under a name that doesn't depend on its spelling.
  [[nodiscard]] std::string settings() const { return table_ ? "dataset" : name_; }

 private:
  std::string name_;
  std::optional<graph::ItemArray> table_;
};

/// A named window is a - b cos(x) + c cos(2x).
[[nodiscard]] std::array<double, 3> cosine_terms_of(const std::string& name);

[[nodiscard]] std::vector<double> all_weights(const LazyWindow& window);

}  // namespace crunch::ops
