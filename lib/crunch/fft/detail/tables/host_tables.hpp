#pragma once

// The contents of a plan's tables, for callers that place them in device memory of their own.

#include <vector>

#include "crunch/fft/detail/plans/radices.hpp"
#include "crunch/fft/detail/tables/unit_root.hpp"

namespace crunch {

/// `MixedPlan::table` and `MixedPlan::places`.
template <class R>
[[nodiscard]] std::vector<Complex<R>> mixed_table(const Radices& radices);
[[nodiscard]] std::vector<int> mixed_places(const Radices& radices);

/// Point j of the chirp of n points is the 2n-th root of unity to this power.
CRUNCH_INLINE Index chirp_power(Index j, Index n) {
  // j * j passes 2^31 from n = 46341. The chirp has period 2n, so reduce before going to floating point.
  return j * j % (2 * n);
}

/// Writes point j of the two `ChirpTables::filters`, before their transform. `low` and `high` are the
/// points j and h - j of the chirp.
template <class R>
CRUNCH_INLINE void set_filters(Complex<R>* filters, Index j, Index h, const c128& low, const c128& high,
                               const c128& shift) {
  const double scale = 0.5 / static_cast<double>(h);
  filters[j] = scalar_cast<Complex<R>>(conj(low + high) * scale);
  filters[h + j] = scalar_cast<Complex<R>>(conj(low - high) * scale * shift);
}

}  // namespace crunch
