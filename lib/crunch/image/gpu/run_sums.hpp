#pragma once

// Weighted sums of floats, in double. A conversion to double occupies a GPU's double-precision units as long
// as four multiplications do. So the elements under a run of outputs slide through registers, and each is
// widened once, by integer arithmetic.

#include <cstring>

#include "crunch/image/detail/methods.hpp"

namespace crunch::detail {

/// Exactly `value / run_weight_scale`, for a finite value: its exponent and digits go to their places in a
/// double, whose exponent has a larger bias. That holds for subnormal values too.
CRUNCH_INLINE double shrunk(float value) {
  constexpr std::uint64_t sign_and_value = 0x8fff'ffff'ffff'ffff;
  std::int32_t bits;
  memcpy(&bits, &value, sizeof(bits));
  const std::uint64_t wide = static_cast<std::uint64_t>(std::int64_t{bits} * (1 << 29)) & sign_and_value;
  double result;
  memcpy(&result, &wide, sizeof(result));
  return result;
}

struct RunSums {
  using Coding = Reals<float>;
  static constexpr int run = run_of(TileMethod::run_sums);
  static constexpr int depth = 1;

  struct State {
    double sums[run];
    /// Zero times each element, and so NaN if one of them isn't finite.
    float probe;
  };

  template <class Cells>
  CRUNCH_INLINE static void compute(const TilePass& pass, const Term* terms, const Cells& cells) {
    const int step = pass.step.value();
    State state{};
    CRUNCH_ROLLED
    for (int t = 0, length = 0; t < pass.singles; t += length) {
      length = read_only(&terms[t].second);
      add_run(terms + t, length, cells.from + read_only(&terms[t].offset), step, state);
    }
    if (state.probe != 0) return compute_plainly(pass, terms, cells);
    if (pass.divisor != 1) {
      const double scale = 1 / pass.divisor;
      CRUNCH_UNROLL
      for (double& sum : state.sums) sum *= scale;
    }
    CRUNCH_UNROLL
    for (int k = 0; k < run; ++k) cells.put(k * step, 0, state.sums[k]);
  }

  /// Element i of the run lies in `held[i % run]`, so a loop of `run` terms ends where it began.
  CRUNCH_INLINE static void add_run(const Term* terms, int length, const float* element, int step,
                                    State& state) {
    double held[run];
    const auto hold_next = [&](int place) CRUNCH_INLINED {
      const float value = *element;
      element += step;
      held[place] = shrunk(value);
      state.probe = mul_add(value, 0.0F, state.probe);
    };
    const auto add_term = [&](int t) CRUNCH_INLINED {
      const double weight = read_only(&terms[t].weight);
      hold_next((t + run - 1) % run);
      CRUNCH_UNROLL
      for (int k = 0; k < run; ++k) state.sums[k] = mul_add(held[(t + k) % run], weight, state.sums[k]);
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

  /// The same bits by true conversions, which keep a NaN or an infinity.
  template <class Cells>
  CRUNCH_INLINE static void compute_plainly(const TilePass& pass, const Term* terms, const Cells& cells) {
    CRUNCH_ROLLED
    for (int k = 0; k < run; ++k) {
      const int place = k * pass.step.value();
      double sum = 0;
      CRUNCH_ROLLED
      for (int t = 0; t < pass.singles; ++t)
        sum = mul_add(cells.get(place + terms[t].offset, 0), terms[t].weight * (1 / run_weight_scale), sum);
      cells.put(place, 0, sum * (1 / pass.divisor));
    }
  }
};

}  // namespace crunch::detail
