#pragma once

#include <span>

#include "engine/references/sample.hpp"

namespace crunch::reference {

/// How one axis is transformed. Input index j stands for the point `j - input_origin`, and output index k
/// for the frequency `k - output_origin`.
struct AxisSum {
  int axis = 0;
  Index length = 1;
  /// The input indices that take part: [first, end).
  Index first = 0;
  Index end = 0;
  Index input_origin = 0;
  Index output_origin = 0;
  /// The input is half of a Hermitian spectrum, and the result real.
  bool is_halved = false;
  std::span<const double> window{};
};

struct TransformSum {
  std::vector<AxisSum> axes{};
  bool is_inverse = false;
  double scale = 1;
  /// 0 if the result is the bins themselves, otherwise the power of their magnitude that it is.
  int magnitude_power = 0;
  bool is_double = false;
};

/// Sums the definition of the transform for each value of `out`, or for a spread of them if that is a lot of
/// work. The error is relative to the size of a typical value.
[[nodiscard]] Deviation check_transform(const ItemArray& in, const ItemArray& out, const TransformSum& sum);

}  // namespace crunch::reference
