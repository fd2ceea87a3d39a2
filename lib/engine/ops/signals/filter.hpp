#pragma once

#include "engine/ops/signals/filter_design.hpp"

namespace crunch::ops {

/// Which part of the full convolution is kept. The last three are `scipy.signal.oaconvolve`'s modes.
enum class FilterMode {
  /// As `lfilter`: one output for each sample, from that sample and earlier ones.
  causal,
  /// As `resample_poly`: the same, but with the middle of the taps on the sample.
  same,
  full,
  valid
};

/// `up - 1` zeros are put behind each sample, the part that `mode` names is computed, and every `down`-th
/// element of that is kept.
struct FilterSettings {
  Index axis = -1;
  FilterMode mode = FilterMode::causal;
  Index up = 1;
  Index down = 1;
  /// Whether a NaN also reaches the outputs in which it meets the zeros that SciPy adds to one row of taps:
  /// in `resample_poly` for the mode `same`, and else in `upfirdn`.
  bool has_zero_taps = false;
};

/// `taps` is one row, or else has its taps along the same axis as `x` has time, counted from the last. Their
/// other axes broadcast. It works in the type that holds both, but real taps stay real.
[[nodiscard]] NodePointer make_filter(const Value& x, const Value& taps, const FilterSettings& settings,
                                      Messages& messages);

/// With taps that the node holds itself. It works in the type of `x`.
[[nodiscard]] NodePointer make_filter(const Value& x, std::vector<double> taps,
                                      const FilterSettings& settings, Messages& messages);

}  // namespace crunch::ops
