#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "crunch/stream/inputs.hpp"

namespace crunch::ops {

/// A taper: a named one, periodic as in `scipy.signal.get_window`, or the dataset at an address.
class Window {
 public:
  Window(const std::string& name_or_address, stream::Inputs& inputs);

  /// Nothing for a named one, which has any.
  [[nodiscard]] std::optional<Index> length() const;

  /// Throws InputError if a dataset has another length. `tapered` says what has this one.
  [[nodiscard]] std::vector<double> values(Index length, const std::string& tapered) const;

  /// A dataset is among the job's inputs, under a name that doesn't depend on its spelling.
  [[nodiscard]] std::string settings() const { return dataset_ ? "dataset" : name_; }

 private:
  std::string name_;
  std::optional<stream::Input> dataset_;
};

/// A named window for any length. Throws InputError for another name.
[[nodiscard]] std::function<std::vector<double>(Index)> named_window(const std::string& name);

}  // namespace crunch::ops
