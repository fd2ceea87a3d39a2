#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Team_Impl.hpp>
#include <KokkosBatched_Gemv_Decl.hpp>
#include <KokkosBatched_Gemv_Team_Impl.hpp>

#include "crunch/team/space.hpp"
#include "peers.hpp"

namespace crunch::bench {
namespace {

using KokkosBatched::Algo;
using KokkosBatched::Trans;

template <class Data>
using Operand = Kokkos::View<Data, Kokkos::LayoutRight, MemorySpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

template <class R, class Op>
struct TeamGemv {
  Operand<R***> a;
  Operand<R**> x;
  Operand<R**> y;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
#if KOKKOS_VERSION < 30700
    const int item = team.league_rank();
#else
    // This routine now wants a batch, so it gets one of a single item.
    const Kokkos::pair item{team.league_rank(), team.league_rank() + 1};
#endif
    KokkosBatched::TeamGemv<Team, Op, Algo::Gemv::Unblocked>::invoke(
        team, R{1}, Kokkos::subview(a, item, Kokkos::ALL, Kokkos::ALL), Kokkos::subview(x, item, Kokkos::ALL),
        R{0}, Kokkos::subview(y, item, Kokkos::ALL));
  }
};

/// One matrix of a batch. TeamGemm asks for `stride_0`, which a View no longer has.
template <class R>
struct Item {
  const Operand<R***>& batch;
  int index;

  [[nodiscard]] KOKKOS_FUNCTION R* data() const { return &batch(index, 0, 0); }
  [[nodiscard]] KOKKOS_FUNCTION int extent(int axis) const { return batch.extent_int(axis + 1); }
  [[nodiscard]] KOKKOS_FUNCTION int stride(int axis) const { return axis == 0 ? extent(1) : 1; }
  [[nodiscard]] KOKKOS_FUNCTION int stride_0() const { return stride(0); }
  [[nodiscard]] KOKKOS_FUNCTION int stride_1() const { return stride(1); }
};

template <class R>
struct TeamGram {
  Operand<R***> a;
  Operand<R***> c;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Item<R> matrix{a, team.league_rank()};
    KokkosBatched::TeamGemm<Team, Trans::Transpose, Trans::NoTranspose, Algo::Gemm::Blocked>::invoke(
        team, R{1}, matrix, matrix, R{0}, Item<R>{c, team.league_rank()});
  }
};

/// A thread for each of `outputs`, within reason.
template <class Functor>
PeerCall launcher(Index batch, Index outputs, const Functor& functor) {
  const int threads = on_gpu ? static_cast<int>(std::clamp<Index>(round_up(outputs, 32), 32, 256)) : 1;
  return {"KokkosKernels", [=] {
            Kokkos::parallel_for("bench::kokkoskernels",
                                 Kokkos::TeamPolicy<>(static_cast<int>(batch), threads), functor);
          }};
}

template <class R>
Operand<R***> matrices(void* data, Index batch, Index rows, Index columns) {
  return Operand<R***>(static_cast<R*>(data), batch, rows, columns);
}

template <class R, class Op>
PeerCall gemv(const Shape& shape, Index outputs, void* a, void* x, void* y) {
  return launcher(shape[0], outputs,
                  TeamGemv<R, Op>{matrices<R>(a, shape[0], shape[1], shape[2]),
                                  Operand<R**>(static_cast<R*>(x), shape[0], shape[1] + shape[2] - outputs),
                                  Operand<R**>(static_cast<R*>(y), shape[0], outputs)});
}

template <class R>
PeerCall gemv(const Shape& shape, bool transposed, void* a, void* x, void* y) {
  return transposed ? gemv<R, Trans::Transpose>(shape, shape[2], a, x, y)
                    : gemv<R, Trans::NoTranspose>(shape, shape[1], a, x, y);
}

template <class R>
PeerCall gram(const Shape& shape, void* a, void* c) {
  return launcher(shape[0], shape[2] * shape[2] / 4,
                  TeamGram<R>{matrices<R>(a, shape[0], shape[1], shape[2]),
                              matrices<R>(c, shape[0], shape[2], shape[2])});
}

}  // namespace

PeerCall kokkoskernels_gemv(Type type, const Shape& shape, bool transposed, void* a, void* x, void* y) {
  return type.is_double ? gemv<double>(shape, transposed, a, x, y) : gemv<float>(shape, transposed, a, x, y);
}

PeerCall kokkoskernels_gram(Type type, const Shape& shape, void* a, void* c) {
  return type.is_double ? gram<double>(shape, a, c) : gram<float>(shape, a, c);
}

}  // namespace crunch::bench
