#include "crunch/check/reference_product.hpp"

#include <KokkosBlas3_gemm.hpp>
#include <Kokkos_Core.hpp>

namespace crunch::check {
namespace {

using Scalar = Kokkos::complex<double>;

// A strided layout keeps KokkosKernels to its own code. For the others it may call the system's BLAS,
// which every run would then have to load.
template <class To, class From>
auto view_of(const Strided<From>& matrix) {
  return Kokkos::View<To**, Kokkos::LayoutStride, Kokkos::HostSpace::device_type, Kokkos::MemoryUnmanaged>(
      reinterpret_cast<To*>(matrix.data),
      Kokkos::LayoutStride(matrix.shape[0], matrix.strides[0], matrix.shape[1], matrix.strides[1]));
}

}  // namespace

void add_product(const Strided<const c128>& a, const Strided<const c128>& b, const Strided<c128>& c) {
  KokkosBlas::gemm("N", "N", Scalar(1), view_of<const Scalar>(a), view_of<const Scalar>(b), Scalar(1),
                   view_of<Scalar>(c));
  Kokkos::DefaultHostExecutionSpace().fence();
}

}  // namespace crunch::check
