#pragma once

#include <string>

#include "crunch/core/strided.hpp"
#include "crunch/selection/digit_search.hpp"

namespace crunch {

/// The most terms of an item that is in memory at once. `DigitSearch` takes more.
inline constexpr Index max_select_terms = (Index{1} << 31) - 1;

/// Finds the values that a sort would put at given places, without sorting: what quantiles are made from.
class Select {
 public:
  explicit Select(const SelectOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates. Only long items need any.
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  /// Queues the selection from `x`, `[..., terms]`, of the options' type at any strides. `ranks` is
  /// `[..., queries]`, with a dense last axis. `out` is dense, `[..., queries, 2]`, and gets the value at
  /// each rank and the next one. The last value is its own next.
  void operator()(const ExecutionSpace& space, const Strided<const void>& x,
                  const Strided<const Index>& ranks, void* out) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// The most items for which many teams share each, since one team for each would leave the machine idle.
  [[nodiscard]] Index most_shared_items() const;

  SelectOptions options_;
  Machine machine_;
  DigitSearch search_;
  Buffer<DigitSearch::Progress> progress_;
};

}  // namespace crunch
