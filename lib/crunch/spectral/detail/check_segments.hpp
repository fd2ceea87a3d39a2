#pragma once

#include "crunch/core/operand_check.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/spectral/options.hpp"

namespace crunch::detail {

/// For a launcher that writes a spectrum for each of the first segments of `x`.
template <class T, class Bin>
void check_segments(const char* call, const SpectralOptions& options, const Strided<const T>& x,
                    const Strided<Bin>& out) {
  const OperandCheck check(call, out.shape, 2);
  const Index segments = check.extent(out.shape, 2);
  check("x", x, {std::max(check.extent(x.shape, 1), segments > 0 ? options.samples_in(segments) : 0)});
  check("out", out, {segments, options.bins(is_complex<T>)});
}

}  // namespace crunch::detail
