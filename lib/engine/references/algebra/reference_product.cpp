#include "engine/references/algebra/reference_product.hpp"

#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Serial_Impl.hpp>
#include <Kokkos_Core.hpp>

namespace crunch::reference {
namespace {

using Scalar = Kokkos::complex<double>;

template <class To, class From>
auto view_of(const Strided<From>& matrix) {
  return Kokkos::View<To**, Kokkos::LayoutStride, Kokkos::HostSpace::device_type, Kokkos::MemoryUnmanaged>(
      reinterpret_cast<To*>(matrix.data),
      Kokkos::LayoutStride(matrix.shape[0], matrix.strides[0], matrix.shape[1], matrix.strides[1]));
}

}  // namespace

// This routine launches nothing, so several threads may check an item each.
void add_product(const Strided<const c128>& a, const Strided<const c128>& b, const Strided<c128>& c) {
  using AsStored = KokkosBatched::Trans::NoTranspose;
  using Gemm = KokkosBatched::SerialGemm<AsStored, AsStored, KokkosBatched::Algo::Gemm::Unblocked>;
  Gemm::invoke(Scalar(1), view_of<const Scalar>(a), view_of<const Scalar>(b), Scalar(1), view_of<Scalar>(c));
}

}  // namespace crunch::reference
