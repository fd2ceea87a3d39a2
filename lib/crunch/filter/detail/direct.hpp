#pragma once

// Outputs as sums of products. Only the outputs that are kept are computed, only samples and no inserted
// zeros are multiplied, and no tap is padding: a NaN reaches just the outputs whose taps meet it.

#include "crunch/filter/detail/convolver.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch::detail {

/// Every `up`-th tap of a filter, from one on.
template <class Tap>
struct TapPhase {
  const Real<Tap>* first;
  Index stride;
  int count;

  CRUNCH_INLINE Tap operator[](int t) const {
    return read_only(reinterpret_cast<const Tap*>(first + t * stride));
  }
};

template <class Tap>
struct TapRows {
  const Real<Tap>* reals;
  Index stride;
  int count;
  Divisor up;

  [[nodiscard]] CRUNCH_INLINE TapPhase<Tap> phase(const FilterAt& at, int first) const {
    return {reals + at[at_taps] + first * stride, up.value() * stride,
            up.divide(count - first + up.value() - 1).quotient};
  }
};

}  // namespace crunch::detail
