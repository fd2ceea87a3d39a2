#pragma once

#include "crunch/core/strided.hpp"

namespace crunch::reference {

/// `c += a b` on the host, by KokkosKernels. Kokkos must have been started.
void add_product(const Strided<const c128>& a, const Strided<const c128>& b, const Strided<c128>& c);

}  // namespace crunch::reference
