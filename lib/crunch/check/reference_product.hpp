#pragma once

#include "crunch/core/strided.hpp"

namespace crunch::check {

/// `y += a x` on the host, by KokkosKernels. Kokkos must have been started.
void add_product(const Strided<const c128>& a, const Strided<const c128>& x, const Strided<c128>& y);

}  // namespace crunch::check
