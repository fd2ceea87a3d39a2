#pragma once

#include "crunch/filter/detail/levels.hpp"

namespace crunch::detail {

/// Follows overlap-save, and sums those outputs directly that the transform of their block has spoilt. Which
/// they are depends on that block's samples alone.
template <class T>
class Mender {
 public:
  Mender(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
      : options_(options), plan_(plan), machine_(machine) {}

  [[nodiscard]] Index bytes(const FilterSizes& sizes) const {
    return sizes.recordings * (ceil_div(sizes.outputs, plan_.block) + 1) * Index{sizeof(BlockLevels)};
  }
  void reserve(const ExecutionSpace& space, const FilterSizes& sizes);

  /// Clears the levels of the call's blocks, which lie in the order of `FilterCall::parts`.
  [[nodiscard]] Survey begin(const ExecutionSpace& space, const FilterCall<T>& call) const;
  void mend(const ExecutionSpace& space, const FilterCall<T>& call) const;

 private:
  FilterOptions options_;
  FilterPlan plan_;
  Machine machine_;
  Buffer<Level> levels_;
};

}  // namespace crunch::detail
