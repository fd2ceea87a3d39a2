#pragma once

#include <cstdint>
#include <string>

#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// `out = source`, and then `out[o, places[p], i] = values[o, p, i]` for each p in turn, so that the last of
/// repeated places wins. The arrays are dense, and of any type.
struct ScatterShape {
  Index element_bytes = 4;
  Index outer = 1;
  Index inner = 1;
  /// Of the places, fewer than 2^32.
  Index count = 0;
  /// `source` and `out` have only `held` places of their middle axis, from `first` on. Any other place is
  /// passed over.
  Index first = 0;
  Index held = 0;
  /// Whether the middle axis of `values` has length 1, and is broadcast.
  bool has_one_value = false;
};

class Scatter {
 public:
  explicit Scatter(const Machine& machine = this_machine()) : machine_(machine) {}

  /// What `reserve` allocates for calls with so many places `held`.
  [[nodiscard]] Index bytes(Index held) const;
  void reserve(const ExecutionSpace& space, Index held);

  void operator()(const ExecutionSpace& space, const ScatterShape& shape, const void* source,
                  const Index* places, const void* values, void* out) const;

  [[nodiscard]] static std::string describe() { return "scatter"; }

 private:
  Machine machine_;
  /// On a GPU: what `find_last_writers` gives.
  Buffer<std::uint32_t> writers_;
};

}  // namespace crunch
