#pragma once

#include "crunch/cosine/options.hpp"
#include "engine/ops/operands.hpp"

namespace crunch::ops {

/// Along one `axis` of a real `x`, which has `options.length` places.
[[nodiscard]] NodePointer make_cosine_transform(const Value& x, int axis, const CosineOptions& options);

/// The Fourier transform along one `axis` of a complex `x` in double, by `SummedFft`.
[[nodiscard]] NodePointer make_summed_fft(const Value& x, int axis);

}  // namespace crunch::ops
