#pragma once

// Weighted sums of floats, in double. A GPU converts to double at a quarter of the rate at which it
// multiplies there. So the elements under a run of outputs slide through registers, and each is converted
// once.

#include "crunch/image/detail/methods.hpp"

namespace crunch::detail {

struct RunSums {
  using Coding = Reals<float>;
  static constexpr int run = run_of(TileMethod::run_sums);
  static constexpr int depth = 1;

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    const int step = pass.step.value();
    double sums[run]{};
    CRUNCH_ROLLED
    for (int t = 0, length = 0; t < pass.singles; t += length) {
      length = read_only(&terms[t].second);
      add_run(terms + t, length, cells.from + read_only(&terms[t].offset), step, sums);
    }
    if (pass.divisor != 1) {
      const double scale = 1 / pass.divisor;
      CRUNCH_UNROLL
      for (double& sum : sums) sum *= scale;
    }
    CRUNCH_UNROLL
    for (int k = 0; k < run; ++k) cells.put(k * step, 0, sums[k]);
  }

  /// Element i of the run lies in `held[i % run]`, so a loop of `run` terms ends where it began.
  CRUNCH_INLINE static void add_run(const Term* terms, int length, const float* element, int step,
                                    double (&sums)[run]) {
    double held[run];
    const auto hold_next = [&](int place) CRUNCH_INLINED {
      held[place] = *element;
      element += step;
    };
    const auto add_term = [&](int t) CRUNCH_INLINED {
      const double weight = read_only(&terms[t].weight);
      hold_next((t + run - 1) % run);
      CRUNCH_UNROLL
      for (int k = 0; k < run; ++k) sums[k] = mul_add(held[(t + k) % run], weight, sums[k]);
    };
    CRUNCH_UNROLL
    for (int k = 0; k + 1 < run; ++k) hold_next(k);
    CRUNCH_ROLLED
    for (; length >= run; length -= run, terms += run) {
      CRUNCH_UNROLL
      for (int t = 0; t < run; ++t) add_term(t);
    }
    CRUNCH_UNROLL
    for (int t = 0; t + 1 < run; ++t) {
      if (t >= length) break;
      add_term(t);
    }
  }
};

}  // namespace crunch::detail
