#include "crunch/check/reference_product.hpp"

#include <KokkosBlas2_gemv.hpp>
#include <Kokkos_Core.hpp>

namespace crunch::check {
namespace {

using Scalar = Kokkos::complex<double>;

// A strided layout keeps KokkosKernels to its own code. For the others it may call the system's BLAS,
// which every run would then have to load.
template <class Data>
using View =
    Kokkos::View<Data, Kokkos::LayoutStride, Kokkos::HostSpace::device_type, Kokkos::MemoryUnmanaged>;

}  // namespace

void add_product(const Strided<const c128>& a, const Strided<const c128>& x, const Strided<c128>& y) {
  const View<const Scalar**> matrix(reinterpret_cast<const Scalar*>(a.data),
                                    Kokkos::LayoutStride(a.shape[0], a.strides[0], a.shape[1], a.strides[1]));
  const View<const Scalar*> vector(reinterpret_cast<const Scalar*>(x.data),
                                   Kokkos::LayoutStride(x.shape[0], x.strides[0]));
  const View<Scalar*> sums(reinterpret_cast<Scalar*>(y.data), Kokkos::LayoutStride(y.shape[0], y.strides[0]));
  KokkosBlas::gemv("N", Scalar(1), matrix, vector, Scalar(1), sums);
  Kokkos::DefaultHostExecutionSpace().fence();
}

}  // namespace crunch::check
