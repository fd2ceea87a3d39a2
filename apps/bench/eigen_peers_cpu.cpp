#include "crunch/eigen/detail/lapack.hpp"
#include "crunch/eigen/lstsq.hpp"
#include "crunch/team/threads.hpp"
#include "eigen_peers.hpp"

namespace crunch::bench {

template <class T, class... RealWork>
using Gelsy = void(const int* rows, const int* n, const int* columns, T* a, const int* pitch, T* b,
                   const int* b_pitch, int* pivots, const Real<T>* rcond, int* rank, T* work,
                   const int* elements, RealWork..., int* info);

extern "C" {
Gelsy<f32> sgelsy_;
Gelsy<f64> dgelsy_;
Gelsy<c64, f32*> cgelsy_;
Gelsy<c128, f64*> zgelsy_;
}

namespace {

/// Calls `call(a, item, work)` for each item. The items are spread over the threads.
template <class T, class Call>
std::vector<PeerCall> lapack_loop(const char* name, const PeerMatrices& job, Index work_elements,
                                  const Call& call) {
  const int threads = host_threads();
  const Index parts = std::min(job.batch, Index{8} * threads);
  const Buffer<T> work = allocate<T>(ExecutionSpace(), "bench::lapack", threads * work_elements);
  return {{name, [=] {
             eigen::lapack::use_one_thread();
             for_each_on_host(parts, threads, [&](Index part, int thread) {
               for (Index i = part * job.batch / parts; i < (part + 1) * job.batch / parts; ++i)
                 call(static_cast<T*>(job.a) + i * job.rows * job.columns, i,
                      work.data() + thread * work_elements);
             });
           }}};
}

}  // namespace

std::vector<PeerCall> peer_eigh(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int n = static_cast<int>(job.rows);
    const eigen::lapack::HermitianDriver<T> driver(n, true);
    return lapack_loop<T>("LAPACK syevd", job, driver.work_elements() + n, [=](T* a, Index item, T* work) {
      driver(a, n, static_cast<Real<T>*>(job.out) + item * n, work);
    });
  });
}

std::vector<PeerCall> peer_svd(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int rows = static_cast<int>(job.rows);
    const int n = static_cast<int>(job.columns);
    const eigen::lapack::SvdDriver<T> driver(rows, n, true);
    const Index factors = (job.rows + n) * n;
    return lapack_loop<T>("LAPACK gesdd", job, factors + driver.work_elements() + n,
                          [=](T* a, Index item, T* work) {
                            driver(a, rows, static_cast<Real<T>*>(job.out) + item * n, work,
                                   work + job.rows * n, n, work + factors);
                          });
  });
}

// Of LAPACK's drivers that find the rank, gelsy is the fastest.
std::vector<PeerCall> peer_lstsq(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int rows = static_cast<int>(job.rows);
    const int n = static_cast<int>(job.columns);
    const int elements = 70 * (n + 1);
    const auto rcond = static_cast<Real<T>>(usual_rcond(rows, n, job.type.is_double));
    return lapack_loop<T>("LAPACK gelsy", job, elements + 2 * n, [=](T* a, Index item, T* work) {
      const int one = 1;
      int rank = 0;
      int info = 0;
      auto* const pivots = reinterpret_cast<int*>(work + elements);
      std::fill_n(pivots, n, 0);
      const auto call = [&](auto routine, auto... real_work) {
        routine(&rows, &n, &one, a, &rows, static_cast<T*>(job.out) + item * rows, &rows, pivots, &rcond,
                &rank, work, &elements, real_work..., &info);
      };
      if constexpr (std::is_same_v<T, f32>) call(sgelsy_);
      if constexpr (std::is_same_v<T, f64>) call(dgelsy_);
      if constexpr (std::is_same_v<T, c64>) call(cgelsy_, &work[elements + n].re);
      if constexpr (std::is_same_v<T, c128>) call(zgelsy_, &work[elements + n].re);
    });
  });
}

}  // namespace crunch::bench
